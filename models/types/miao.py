"""Miao et al. 2016: binary features that each point to one class, and a choice of classifier.

Patterns are the words of the defining sentence; keywords those of titles, aliases, categories and
related entities, with their nearest word vectors; infobox features the predicates.
Of the paper's four classifiers, the Bayes net is not built.
"""

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize

from models.arrays import Flags, Ints, starts_of
from models.types import Classifier
from models.types.features import Block, block_of
from models.types.fitting import FitScorer, fit_typer, label_indicators
from models.types.linear import common_features, fit_svm
from models.types.model import Typer
from models.types.scoring import LEAF, Columns, Scorer, linear_scorer
from models.types.training_set import TrainingSet

SELECTED_FROM = 0.85
"""The paper's threshold: a feature is kept if this share of the examples that have it are of one class."""
NOT_IN_THE_PAPER = Block.NEIGHBOUR_TYPES, Block.PREDICATE_WORDS, Block.PREDICATE_PAIRS

# Ordinary values, which no data set chose.
NEAREST_WORDS = 20
WORD_DIMENSIONS = 50
MIN_USES_OF_A_WORD = 5
TREES = 40
BAYES_SMOOTHING = 0.1


def fit(training_set: TrainingSet) -> Typer:
    """Fit the typer, with the classifier that the training set names."""
    features = training_set.read_features()
    keys, _ = common_features(features)
    columns = Columns(keys[~np.isin(block_of(keys), NOT_IN_THE_PAPER)])
    is_word = block_of(columns.keys) == Block.ABSTRACT
    fit_classifier = CLASSIFIERS[training_set.classifier]

    # Selection belongs to each fold's fit, or the held-out examples would have a say in it.
    def select_and_fit(matrix: sparse.csr_matrix, labels: Ints, label_count: int) -> Scorer:
        mask = sparse.diags(_select_features(matrix, labels, label_count, is_word).astype(np.float32))
        return fit_classifier((matrix @ mask).tocsr(), labels, label_count)

    typer, _ = fit_typer(training_set, columns, columns.matrix(features), select_and_fit)
    return typer


def _select_features(matrix: sparse.csr_matrix, labels: Ints, label_count: int, is_word: Flags) -> Flags:
    """The columns that point to one class, and the words whose vectors are nearest to each class's keywords."""
    by_class = label_indicators(labels, label_count).astype(np.float64) @ matrix
    totals = np.asarray(by_class.sum(axis=0)).ravel()
    is_selected: Flags = (by_class.max(axis=0).toarray().ravel() >= SELECTED_FROM * totals) & (totals > 1)
    words = np.flatnonzero(is_word & (totals >= MIN_USES_OF_A_WORD))
    if min(len(words), len(labels)) > WORD_DIMENSIONS:
        vectors = normalize(TruncatedSVD(WORD_DIMENSIONS, random_state=0).fit_transform(matrix[:, words].T))
        centres = by_class[:, words].multiply(is_selected[words]) @ vectors
        similarity = centres[centres.any(axis=1)] @ vectors.T
        is_selected[words[np.argsort(-similarity, axis=1)[:, :NEAREST_WORDS]]] = True
    return is_selected


def _fit_bayes(matrix: sparse.csr_matrix, labels: Ints, label_count: int) -> Scorer:
    used = np.flatnonzero(matrix.getnnz(axis=0))
    weights = sparse.lil_matrix((matrix.shape[1], label_count), dtype=np.float32)
    bias = np.full(label_count, -30.0)  # a label with no examples in this fold is ruled out
    if len(used):
        bayes = MultinomialNB(alpha=BAYES_SMOOTHING).fit(matrix[:, used], labels)
        weights[np.ix_(used, bayes.classes_)] = bayes.feature_log_prob_.T
        bias[bayes.classes_] = bayes.class_log_prior_
    return linear_scorer(weights, bias)


def _fit_forest(matrix: sparse.csr_matrix, labels: Ints, label_count: int) -> Scorer:
    used = np.union1d(np.flatnonzero(matrix.getnnz(axis=0)), [0])  # the forest needs at least one column
    forest = RandomForestClassifier(TREES, random_state=0).fit(matrix[:, used], labels)
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = starts_of(np.array([tree.node_count for tree in trees]))[:-1]
    nodes = []
    for tree, root in zip(trees, roots, strict=True):
        is_leaf = tree.children_left < 0
        majority = forest.classes_[tree.value[:, 0].argmax(axis=1)]
        column = np.where(is_leaf, LEAF, used[np.maximum(tree.feature, 0)])
        without = np.where(is_leaf, majority, tree.children_left + root)
        having = np.where(is_leaf, majority, tree.children_right + root)
        nodes.append(np.column_stack([column, without, having]))
    return Scorer(
        bias=np.zeros(label_count, np.float32), roots=roots.astype(np.int32), nodes=np.vstack(nodes).astype(np.int32)
    )


CLASSIFIERS: dict[Classifier, FitScorer] = {"bayes": _fit_bayes, "forest": _fit_forest, "svm": fit_svm}
