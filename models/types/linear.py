"""The default typer: a linear SVM for each class, on TF-IDF blocks."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from models.arrays import Ints
from models.types.features import Block, Features, abstract_features, collect, stack, text_features
from models.types.fitting import fit_typer, linear_scorer
from models.types.lesson import Lesson
from models.types.model import Columns, Scorer, Typer

MAX_COLUMNS = 200_000
COST, NEGLIGIBLE = 0.7, 0.02
BLOCK_WEIGHTS = {
    Block.PREDICATES: 0.8,
    Block.VALUES: 0.5,
    Block.NEIGHBOUR_TYPES: 0.5,
    Block.NAME: 0.55,
    Block.ABSTRACT: 1.1,
    Block.FIRST_SENTENCE: 0.5,
    Block.DEFINITION: 0.7,
    Block.OTHER_TEXT: 0.7,
    Block.PAGE_LINKS: 0.7,
    Block.HEAD: 0.4,
    Block.PREDICATE_WORDS: 0.35,
    Block.PREDICATE_PAIRS: 0.35,
}
IDF_POWER, HEDGING = 0.7, 0.6
BALANCE = 0.6
"""0 weighs all examples alike, and 1 all classes."""
RIVALS = 1500
"""For each class, how many of the examples most like its own it is trained against, besides a random few."""


def frequencies(features: Features) -> tuple[Ints, Ints]:
    """The features that at least two entities have, and how many do; at most the `MAX_COLUMNS` commonest."""
    order = np.lexsort((features.owners, features.keys))
    keys, owners = features.keys[order], features.owners[order]
    keys, counts = np.unique(
        keys[(np.diff(keys, prepend=0) != 0) | (np.diff(owners, prepend=-1) != 0)], return_counts=True
    )
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(np.sum(counts > 1), MAX_COLUMNS)])
    return keys[kept], counts[kept]


def fit(lesson: Lesson) -> Typer:
    """Each class's own name is one more example of it, which tells most when there are few."""
    classes, class_names, keys, labels, read_features, *_ = lesson
    definitions = [f"is a {name}." for name in class_names]
    made_up = collect(len(class_names), text_features(Block.NAME, class_names), *abstract_features(definitions))
    features = stack([read_features(), made_up])
    column_keys, counts = frequencies(features)
    block_weights = np.array([BLOCK_WEIGHTS.get(block, 1.0) for block in Block], np.float32)
    weights = (np.log(features.entities / counts) + 1) ** IDF_POWER
    columns = Columns(column_keys, weights.astype(np.float32), block_weights)
    labels = np.append(labels, np.arange(len(class_names)))
    return fit_typer(
        classes, columns, columns.matrix(features), keys, labels, partial(fit_svm, balance=BALANCE), HEDGING
    )


def fit_svm(matrix: sparse.csr_matrix, labels: Ints, count: int, balance: float = 0) -> Scorer:
    """Only examples near a class can be its support vectors, so it need not meet the rest."""
    members = sparse.csr_matrix(
        (np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))), (count, len(labels))
    )
    centres, chance = members @ matrix, np.random.default_rng(0)
    wide = matrix.astype(np.float64)
    importance = (len(labels) / count / np.bincount(labels)[labels]) ** balance
    weights, bias = [], np.full(count, -1.0)
    for label in range(count):
        is_member = labels == label
        if not (is_member.any() and matrix.shape[1]):
            weights.append(sparse.csr_matrix((1, matrix.shape[1])))
            continue
        is_met = is_member | (chance.random(len(labels)) * len(labels) < RIVALS)
        if not is_met.all():
            likeness = matrix @ centres[label].toarray().ravel() * ~is_member
            is_met[np.argsort(-likeness)[: RIVALS + 2 * is_member.sum()]] = True
        svm = LinearSVC(C=COST, dual=True, tol=0.1, max_iter=30, random_state=0)
        svm.fit(wide[is_met], is_member[is_met], importance[is_met])
        weights.append(sparse.csr_matrix(svm.coef_ * (np.abs(svm.coef_) > NEGLIGIBLE)))
        bias[label] = svm.intercept_[0]
    return linear_scorer(sparse.vstack(weights).T, bias)
