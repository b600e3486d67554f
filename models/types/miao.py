"""Miao et al. 2016: binary features that each point to one class, and a choice of classifier.

Patterns are the words of the defining sentence; keywords those of titles, aliases, categories and
related entities, with their nearest word vectors; infobox features the predicates.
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
from models.types.fitting import Fit, fit_typer, linear_scorer
from models.types.lesson import Lesson
from models.types.linear import fit_svm, frequencies
from models.types.model import Columns, Scorer, Typer

SELECTED_FROM = 0.85
NEAREST_WORDS, DIMENSIONS, TREES = 20, 50, 40
NOT_IN_THE_PAPER = Block.NEIGHBOUR_TYPES, Block.PREDICATE_WORDS, Block.PREDICATE_PAIRS


def fit(lesson: Lesson) -> Typer:
    classes, _, keys, labels, read_features, _, classifier = lesson
    features = read_features()
    candidates = frequencies(features)[0]
    columns = Columns(candidates[~np.isin(block_of(candidates), NOT_IN_THE_PAPER)])
    is_word = block_of(columns.keys) == Block.ABSTRACT
    fit = CLASSIFIERS[classifier]

    def select_and_fit(matrix: sparse.csr_matrix, taught: Ints, count: int) -> Scorer:
        """Selection belongs to the fit, or held-out examples would have had a say in it."""
        selected = sparse.diags(_select(matrix, taught, count, is_word) * 1.0, dtype=np.float32)
        return fit((matrix @ selected).tocsr(), taught, count)

    return fit_typer(classes, columns, columns.matrix(features), keys, labels, select_and_fit)


def _select(matrix: sparse.csr_matrix, labels: Ints, count: int, is_word: Flags) -> Flags:
    by_class = (
        sparse.csr_matrix((np.ones(len(labels)), (labels, np.arange(len(labels)))), (count, len(labels))) @ matrix
    )
    totals = np.asarray(by_class.sum(axis=0)).ravel()
    selected: Flags = (by_class.max(axis=0).toarray().ravel() >= SELECTED_FROM * totals) & (totals > 1)
    words = np.flatnonzero(is_word & (totals > 4))
    if min(len(words), len(labels)) > DIMENSIONS:
        vectors = normalize(TruncatedSVD(DIMENSIONS, random_state=0).fit_transform(matrix[:, words].T))
        centres = by_class[:, words].multiply(selected[words]) @ vectors
        selected[words[np.argsort(-centres[centres.any(axis=1)] @ vectors.T, axis=1)[:, :NEAREST_WORDS]]] = True
    return selected


def _fit_bayes(matrix: sparse.csr_matrix, labels: Ints, count: int) -> Scorer:
    used = np.flatnonzero(matrix.getnnz(axis=0))
    weights, bias = sparse.lil_matrix((matrix.shape[1], count), dtype=np.float32), np.full(count, -30.0)
    if len(used):
        bayes = MultinomialNB(alpha=0.1).fit(matrix[:, used], labels)
        weights[np.ix_(used, bayes.classes_)], bias[bayes.classes_] = bayes.feature_log_prob_.T, bayes.class_log_prior_
    return linear_scorer(weights, bias)


def _fit_forest(matrix: sparse.csr_matrix, labels: Ints, count: int) -> Scorer:
    used = np.union1d(np.flatnonzero(matrix.getnnz(axis=0)), [0])
    forest = RandomForestClassifier(TREES, random_state=0).fit(matrix[:, used], labels)
    trees = [each.tree_ for each in forest.estimators_]
    roots = starts_of(np.array([tree.node_count for tree in trees]))[:-1]
    nodes = [
        np.where(
            tree.children_left < 0,
            [np.full(tree.node_count, -1), *[forest.classes_[tree.value[:, 0].argmax(axis=1)]] * 2],
            [used[np.maximum(tree.feature, 0)], tree.children_left + root, tree.children_right + root],
        ).T
        for tree, root in zip(trees, roots, strict=True)
    ]
    return Scorer(
        bias=np.zeros(count, np.float32), roots=roots.astype(np.int32), nodes=np.vstack(nodes).astype(np.int32)
    )


CLASSIFIERS: dict[Classifier, Fit] = {"bayes": _fit_bayes, "forest": _fit_forest, "svm": fit_svm}
