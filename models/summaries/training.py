"""Fitting a ranker to people's summaries, and scoring summaries against theirs."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import optimize, sparse
from sklearn.linear_model import Ridge

from models.arrays import Flags, Floats, Ints
from models.forest import fit_forest
from models.graph.facts import Facts
from models.summaries.ranker import IDENTITY, Features, Ranker, to_matrix

Gold = Sequence[Sequence[Collection[str]]]
"""For each entity, people's summaries as N-Triples lines."""

FOLDS = 5

# Chosen on ESBM 1.2, by cross-validation within each of its graphs and by training on one to score the other.
RIDGE_PENALTY = 4.0
GENERALIST_PENALTY = 0.15
TREES = 120
TREE_DEPTH = 5
LEARNING_RATE = 0.06


def f_measure(summary: Collection[str], gold: Sequence[Collection[str]]) -> float:
    """The mean F of a summary against each of people's summaries."""
    chosen = set(summary)
    scores = [2 * len(chosen.intersection(theirs)) / max(len(chosen) + len(theirs), 1) for theirs in gold]
    return float(np.mean(scores))


def pick_rates(facts: Facts, gold: Gold) -> Floats:
    """For each row, the share of its entity's summaries that have it."""
    rates = np.zeros(len(facts.entity))
    for row, entity in enumerate(facts.entity):
        triple = facts.triple(row)
        rates[row] = np.mean([triple in summary for summary in gold[entity]])
    return rates


def fit_ranker(facts: Facts, features: Features, rates: Floats, is_example: Flags) -> Ranker:
    """Fit a ranker to the pick rates of the entities for which `is_example` is true."""
    rows = np.flatnonzero(is_example[facts.entity])
    _, entity = np.unique(facts.entity[rows], return_inverse=True)
    targets = rates[rows]
    keys, matrix = _one_hot(features.identities[rows])

    # The trees must see the ridge's score as it is for entities that the ridge has not met.
    identity = np.zeros(len(facts.entity))
    for fold in range(FOLDS):
        held_out = entity % FOLDS == fold
        weights = _fit_ridge(matrix[~held_out], targets[~held_out])
        identity[rows[held_out]] = matrix[held_out] @ weights[:-1] + weights[-1]

    columns = {**features.columns, IDENTITY: identity}
    general_ids, forest_ids = list(features.general), list(columns)
    forest_rows = to_matrix(columns, forest_ids, np.float32)[rows]
    return Ranker(
        general_ids=general_ids,
        general_weights=_fit_generalist(to_matrix(features.general, general_ids)[rows], targets, entity),
        keys=keys,
        weights=_fit_ridge(matrix, targets),
        forest_ids=forest_ids,
        forest=fit_forest(forest_rows, targets, TREES, TREE_DEPTH, LEARNING_RATE),
    )


def _one_hot(identities: Ints) -> tuple[Ints, sparse.csr_matrix]:
    """The distinct keys, and a matrix with a column for each. The key 0 is padding."""
    keys, columns = np.unique(identities, return_inverse=True)
    row_starts = np.arange(len(identities) + 1) * identities.shape[1]
    entries = (identities != 0).ravel().astype(float)
    return keys, sparse.csr_matrix((entries, columns.ravel(), row_starts), (len(identities), len(keys)))


def _fit_ridge(matrix: sparse.csr_matrix, targets: Floats) -> Floats:
    ridge = Ridge(RIDGE_PENALTY, solver="sparse_cg").fit(matrix, targets)
    return np.append(ridge.coef_, ridge.intercept_).astype(np.float32)


def _fit_generalist(matrix: Floats, rates: Floats, entity: Ints) -> Floats:
    """A softmax over each entity's facts, so that only differences within a description teach anything."""
    picks, entities = np.bincount(entity, rates)[entity], entity.max() + 1

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(matrix @ weights)
        probabilities = odds / np.bincount(entity, odds)[entity]
        loss = -rates @ np.log(probabilities) / entities + GENERALIST_PENALTY * weights @ weights
        return loss, matrix.T @ (picks * probabilities - rates) / entities + 2 * GENERALIST_PENALTY * weights

    fitted: Floats = optimize.minimize(loss_and_gradient, np.zeros(matrix.shape[1]), jac=True, method="L-BFGS-B").x
    return fitted
