"""Fitting a ranker to people's summaries, and scoring summaries against theirs."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import optimize, sparse
from sklearn.linear_model import Ridge

from models.arrays import Flags, Floats, Ints
from models.forest import fit_forest
from models.graph.facts import Facts
from models.summaries.features import Features
from models.summaries.ranked import Ranker, to_rows

Gold = Sequence[Sequence[Collection[str]]]
"""For each entity, people's summaries as N-Triples lines."""

FOLDS = 5
RIDGE, SHRINKAGE = 4.0, 0.15
TREES, DEPTH, RATE = 120, 5, 0.06


def f_measure(summary: Collection[str], theirs: Sequence[Collection[str]]) -> float:
    chosen = set(summary)
    return float(np.mean([2 * len(chosen.intersection(each)) / max(len(chosen) + len(each), 1) for each in theirs]))


def pick_rates(facts: Facts, gold: Gold) -> Floats:
    """For each row, the share of its entity's summaries that have it."""
    picked = (
        np.mean([facts.triple(row) in summary for summary in gold[entity]]) for row, entity in enumerate(facts.entity)
    )
    return np.fromiter(picked, np.float64)


def fit_ranker(facts: Facts, features: Features, rates: Floats, taught: Flags) -> Ranker:
    """Learn from the entities for which `taught` is true."""
    rows = np.flatnonzero(taught[facts.entity])
    entity, targets, identities = (
        np.unique(facts.entity[rows], return_inverse=True)[1],
        rates[rows],
        features.identities[rows],
    )
    keys, columns = np.unique(identities, return_inverse=True)
    row_starts = np.arange(len(rows) + 1) * identities.shape[1]
    matrix = sparse.csr_matrix(((identities != 0).ravel() * 1.0, columns.ravel(), row_starts), (len(rows), len(keys)))

    def fit_ridge(among: Flags) -> Floats:
        ridge = Ridge(RIDGE, solver="sparse_cg").fit(matrix[among], targets[among])
        return np.append(ridge.coef_, ridge.intercept_).astype(np.float32)

    # The trees must see the ridge as it is on entities that it has not met.
    identity = np.zeros(len(facts.entity))
    for held_out in (entity % FOLDS == fold for fold in range(FOLDS)):
        weights = fit_ridge(~held_out)
        identity[rows[held_out]] = matrix[held_out] @ weights[:-1] + weights[-1]
    forest = fit_forest(to_rows(features, identity)[rows], targets, TREES, DEPTH, RATE)
    return Ranker(_fit_generalist(features.general[rows], targets, entity), keys, fit_ridge(entity >= 0), forest)


def _fit_generalist(traits: Floats, rates: Floats, entity: Ints) -> Floats:
    """A softmax over each entity's facts, so that only differences within a description teach anything."""
    picks, entities = np.bincount(entity, rates)[entity], entity.max() + 1

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(traits @ weights)
        chances = odds / np.bincount(entity, odds)[entity]
        value = -rates @ np.log(chances) / entities + SHRINKAGE * weights @ weights
        return value, traits.T @ (picks * chances - rates) / entities + 2 * SHRINKAGE * weights

    fitted: Floats = optimize.minimize(loss, np.zeros(traits.shape[1]), jac=True, method="L-BFGS-B").x
    return fitted
