"""The default typer: a linear SVM for each class, on TF-IDF blocks."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from models.arrays import Ints
from models.types.features import Block, Features, abstract_features, collect, stack_features, text_features
from models.types.fitting import fit_typer, label_indicators, train_svm
from models.types.model import Typer
from models.types.novelty_fitting import Sample, fit_detector
from models.types.scoring import Columns, Scorer, linear_scorer
from models.types.training_set import TrainingSet

# Chosen on DBpedia's dev split, and by cross-validation on Zhishi.me's training file.
BLOCK_WEIGHTS = {
    Block.PREDICATES: 0.8,
    Block.VALUES: 0.5,
    Block.NEIGHBOUR_TYPES: 0.5,
    Block.NAME: 0.55,
    Block.ABSTRACT: 1.1,
    Block.FIRST_SENTENCE: 0.5,
    Block.DEFINITION: 0.7,
    Block.OTHER_TEXT: 0.7,
    Block.CATEGORIES: 1.0,
    Block.PAGE_LINKS: 0.7,
    Block.HEAD: 0.4,
    Block.PREDICATE_WORDS: 0.35,
    Block.PREDICATE_PAIRS: 0.35,
}
IDF_POWER = 0.7
SVM_COST = 0.7
HEDGING = 0.6
BALANCE = 0.6
"""0 weighs all examples alike, and 1 all classes."""

# These bound the time of a fit and the size of the model.
MAX_COLUMNS = 200_000
NEGLIGIBLE_WEIGHT = 0.02
RIVALS = 1500
"""Each class is trained against this many of the examples most like its own, and as many random ones."""


def fit(training_set: TrainingSet) -> Typer:
    """Fit the typer. Each class's own name is one more example of it, which helps most when there are few."""
    names = training_set.class_names
    definitions = [f"is a {name}." for name in names]
    made_up = collect(len(names), text_features(Block.NAME, names), *abstract_features(definitions))
    features = stack_features([training_set.read_features(), made_up])
    keys, frequencies = common_features(features)
    idf = (np.log(features.entities / frequencies) + 1) ** IDF_POWER
    block_weights = np.array([BLOCK_WEIGHTS[block] for block in Block], np.float32)
    columns = Columns(keys, idf.astype(np.float32), block_weights)
    matrix = columns.matrix(features)
    typer, folds = fit_typer(training_set, columns, matrix, partial(fit_svm, balance=BALANCE), HEDGING)
    typed = Sample(matrix[: len(training_set.keys)], training_set.keys)
    untyped = Sample(columns.matrix(training_set.read_untyped_features()), training_set.untyped_keys)
    return replace(typer, novelty=fit_detector(columns, typed, training_set.labels, untyped, typer.scorer, folds))


def common_features(features: Features) -> tuple[Ints, Ints]:
    """Return the keys that two or more entities have, up to the `MAX_COLUMNS` commonest, and how many have each."""
    order = np.lexsort((features.owners, features.keys))
    keys, owners = features.keys[order], features.owners[order]
    is_first_in_entity = (np.diff(keys, prepend=0) != 0) | (np.diff(owners, prepend=-1) != 0)
    keys, frequencies = np.unique(keys[is_first_in_entity], return_counts=True)
    kept = np.sort(np.argsort(-frequencies, kind="stable")[: min(np.sum(frequencies > 1), MAX_COLUMNS)])
    return keys[kept], frequencies[kept]


def fit_svm(matrix: sparse.csr_matrix, labels: Ints, label_count: int, balance: float = 0) -> Scorer:
    """Fit one SVM for each label. Only examples near a class can be its support vectors, so it skips most others."""
    centres = label_indicators(labels, label_count) @ matrix
    random = np.random.default_rng(0)
    doubles = matrix.astype(np.float64)
    importance = (len(labels) / label_count / np.bincount(labels)[labels]) ** balance
    weights, bias = [], np.full(label_count, -1.0)
    for label in range(label_count):
        is_member = labels == label
        if not (is_member.any() and matrix.shape[1]):
            weights.append(sparse.csr_matrix((1, matrix.shape[1])))
            continue
        is_used = is_member | (random.random(len(labels)) * len(labels) < RIVALS)
        if not is_used.all():
            similarity = np.where(is_member, 0, matrix @ centres[label].toarray().ravel())
            is_used[np.argsort(-similarity)[: RIVALS + 2 * is_member.sum()]] = True
        coefficients, bias[label] = train_svm(doubles[is_used], is_member[is_used], importance[is_used], SVM_COST)
        weights.append(sparse.csr_matrix(np.where(np.abs(coefficients) > NEGLIGIBLE_WEIGHT, coefficients, 0)))
    return linear_scorer(sparse.vstack(weights).T, bias)
