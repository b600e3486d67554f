"""Fitting a `NoveltyDetector` to a typer's examples and a sample of the graph's untyped entities.

Untyped entities of known classes are as familiar as held-out examples. So where a low familiarity is much commoner
among the untyped than among the examples, the excess belongs to classes that were never asserted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, owners_of
from models.types import novelty
from models.types.features import BLOCK_SLOTS, Block, block_of
from models.types.fitting import Fold, label_indicators, train_svm
from models.types.novelty import NoveltyDetector
from models.types.scoring import Columns, Scorer, linear_scorer, row_lengths

MIN_UNTYPED = 20
"""Fewer untyped entities than this teach no discriminator."""
FOLDS = 4
MAX_STRATA = 3
MIN_STRATUM = 100
NEGLIGIBLE_WEIGHT = 0.005

# Chosen on the same data as the constants of `novelty`.
DISCRIMINATOR_COST = 0.2
QUANTILES = np.array([0, 0.01, 0.03, 0.07, 0.11, 0.16])
"""The shares of the examples at which the range of familiarity is cut. Above the last, all entities are known."""
NEAR_FROM = 3
"""Above this one of `QUANTILES`, all entities are near a known class."""
ALIEN_BELOW = 0.6
"""An entity that is this much less familiar than every example belongs to no known class."""

_PREDICATE_BLOCKS = Block.PREDICATES, Block.PREDICATE_WORDS, Block.PREDICATE_PAIRS


class Sample(NamedTuple):
    matrix: sparse.csr_matrix
    keys: Ints


def fit_detector(
    columns: Columns, typed: Sample, labels: Ints, untyped: Sample, scorer: Scorer, folds: Sequence[Fold]
) -> NoveltyDetector:
    """Fit a detector. `scorer` was trained on all the examples, and each of `folds` on a part of them."""
    label_count = len(scorer.bias)
    untyped_scores = scorer.scores(untyped.matrix)
    views, discriminators = [typed.matrix], Scorer()
    if len(untyped.keys):
        # Entities are often untyped because little is known of them. That must not pass for another class.
        donors = _donors(labels, untyped_scores.argmax(axis=1))
        views.append(_reduce(typed.matrix, untyped.matrix[donors], columns))
    if len(untyped.keys) >= MIN_UNTYPED:
        discriminators = _fit_discriminators(Sample(sparse.vstack(views, "csr"), np.tile(typed.keys, 2)), untyped)

    scores = np.zeros((len(views), len(labels), label_count), np.float32)
    cosines = np.zeros_like(scores)
    for fold in folds:
        trained = np.delete(np.arange(len(labels)), fold.tested)
        unit_centres = _centres(typed.matrix[trained], labels[trained], np.ones(label_count))
        for number, view in enumerate(views):
            scores[number, fold.tested] = fold.scorer.scores(view[fold.tested])
            cosines[number, fold.tested] = novelty.closeness(unit_centres, view[fold.tested])
    own_cosines = cosines[0, np.arange(len(labels)), labels]
    scales = 1 / np.maximum(np.bincount(labels, own_cosines) / np.bincount(labels), 0.01)
    centres = _centres(typed.matrix, labels, scales)

    fits = novelty.fit_of(np.vstack(list(scores)), np.vstack(list(cosines)) * scales)
    typedness = np.concatenate([novelty.typedness(discriminators, view, typed.keys) for view in views])
    familiarity = fits + novelty.TYPED_WEIGHT * typedness
    untyped_familiarity = novelty.fit_of(untyped_scores, novelty.closeness(centres, untyped.matrix))
    untyped_familiarity += novelty.TYPED_WEIGHT * novelty.typedness(discriminators, untyped.matrix, untyped.keys)

    lengths = np.concatenate([row_lengths(view) for view in views])
    bounds = _stratum_bounds(lengths)
    strata, untyped_strata = np.searchsorted(bounds, lengths), np.searchsorted(bounds, row_lengths(untyped.matrix))
    curves = [
        _curves(familiarity[strata == stratum], untyped_familiarity[untyped_strata == stratum])
        for stratum in range(len(bounds) + 1)
    ]
    return NoveltyDetector(
        centres=centres,
        discriminators=discriminators,
        stratum_bounds=bounds,
        good_fits=np.array(
            [np.quantile(fits[strata == stratum], novelty.GOOD_FIT_QUANTILE) for stratum in range(len(curves))]
        ),
        knots=np.array([curve.knots for curve in curves]),
        known=np.array([curve.known for curve in curves]),
        near=np.array([curve.near for curve in curves]),
    )


def _donors(labels: Ints, untyped_labels: Ints) -> Ints:
    """For each example, a random untyped entity: one that the classifier gives the same label, if there is any."""
    random = np.random.default_rng(0)
    donors = random.integers(len(untyped_labels), size=len(labels))
    for label in np.unique(untyped_labels):
        is_member = labels == label
        donors[is_member] = random.choice(np.flatnonzero(untyped_labels == label), is_member.sum())
    return donors


def _reduce(matrix: sparse.csr_matrix, donors: sparse.csr_matrix, columns: Columns) -> sparse.csr_matrix:
    """Each row with only the predicates, and the other blocks of features, that its donor has too."""
    blocks = block_of(columns.keys)
    has_block = np.zeros((donors.shape[0], BLOCK_SLOTS), bool)
    has_block[owners_of(donors.indptr), blocks[donors.indices]] = True
    has_block[:, _PREDICATE_BLOCKS] = False
    others = matrix.copy()
    others.data[~has_block[owners_of(matrix.indptr), blocks[matrix.indices]]] = 0
    predicates = matrix.multiply(donors.sign()) @ sparse.diags(np.isin(blocks, _PREDICATE_BLOCKS).astype(np.float32))
    reduced = (others + predicates).tocsr()
    reduced.eliminate_zeros()
    return columns.with_block_lengths(reduced, reduced.data)


def _fit_discriminators(typed: Sample, untyped: Sample) -> Scorer:
    matrix = sparse.vstack([typed.matrix, untyped.matrix], "csr", np.float64)
    is_typed = np.arange(matrix.shape[0]) < len(typed.keys)
    balanced = len(is_typed) / 2 / np.where(is_typed, len(typed.keys), len(untyped.keys))
    folds = np.append(typed.keys, untyped.keys) % FOLDS
    weights, bias = np.zeros((matrix.shape[1], FOLDS)), np.zeros(FOLDS)
    for fold in range(FOLDS):
        is_used = folds != fold
        if matrix.shape[1] and len(np.unique(is_typed[is_used])) == 2:
            weights[:, fold], bias[fold] = train_svm(
                matrix[is_used], is_typed[is_used], balanced[is_used], DISCRIMINATOR_COST
            )
    return linear_scorer(np.where(np.abs(weights) > NEGLIGIBLE_WEIGHT, weights, 0), bias)


def _centres(matrix: sparse.csr_matrix, labels: Ints, lengths: Floats) -> Scorer:
    """The centre of each label, at the given length."""
    sums = label_indicators(labels, len(lengths)) @ matrix
    centres = sparse.diags(1 / np.maximum(row_lengths(sums), 1e-9)) @ sums
    centres.data[centres.data < NEGLIGIBLE_WEIGHT] = 0
    centres.eliminate_zeros()
    return linear_scorer((sparse.diags(lengths) @ centres).T, np.zeros(len(lengths)))


def _stratum_bounds(lengths: Floats) -> Floats:
    """Lengths that cut the rows into strata of about equal size. Rows with the same blocks stay together."""
    ordered = np.sort(lengths.round(3))
    bounds, start = [], 0
    for stratum in range(1, MAX_STRATA):
        end = int(np.searchsorted(ordered, ordered[stratum * len(ordered) // MAX_STRATA]))
        if min(end - start, len(ordered) - end) >= MIN_STRATUM:
            bounds.append((ordered[end - 1] + ordered[end]) / 2)
            start = end
    return np.array(bounds, np.float64)


class _Curves(NamedTuple):
    knots: Floats
    known: Floats
    near: Floats


def _curves(examples: Floats, untyped: Floats) -> _Curves:
    """The probabilities along the range of familiarity, from those of a stratum's examples and untyped entities."""
    cuts = np.quantile(examples, QUANTILES)
    counts = np.bincount(np.searchsorted(cuts, untyped, side="right"), minlength=len(cuts) + 1)
    shares = np.diff([0, *QUANTILES, 1])
    shares[0] = 1 / (len(examples) + 1)

    def probabilities(last_doubted: int) -> Floats:
        # All untyped entities above that cut are taken as covered, which says how many to expect in each bin.
        expected = shares * (counts[last_doubted + 1 :].sum() + 1) / shares[last_doubted + 1 :].sum()
        by_chance = np.sqrt(expected + expected**2 / (shares * len(examples)))
        covered = np.minimum((expected + by_chance) / np.maximum(counts, 1e-9), 1)
        covered[last_doubted + 1 :] = 1
        return np.append(0, np.minimum.accumulate(covered[::-1])[::-1])

    knots = np.array([cuts[0] - ALIEN_BELOW, cuts[0], *(cuts[:-1] + cuts[1:]) / 2, cuts[-1]])
    return _Curves(knots, known=probabilities(len(cuts) - 1), near=probabilities(NEAR_FROM))
