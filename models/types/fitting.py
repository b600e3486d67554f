"""What all typers share in training: held-out scores, and confidence calibrated on them."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning

from models.arrays import Floats, Ints, ranks_within
from models.types.calibration import Calibration, softmax
from models.types.classes import Classes
from models.types.model import Columns, Examples, Scorer, Typer

REMEMBERED = 6
CALIBRATION_SAMPLE = 4000
SOFTENING = 0.7
"""Hedging works on chances flatter than the final ones, so that runners-up have a say in it."""
UNFORESEEABLE = 0.25
"""The share of errors that no score warns of, such as those where the asserted type is the wrong one."""
Fit = Callable[[sparse.csr_matrix, Ints, int], Scorer]
"""From rows, their labels and the number of labels."""


def linear_scorer(weights: sparse.spmatrix | Floats, bias: Floats) -> Scorer:
    """`weights` has a row for each column."""
    matrix = sparse.csr_matrix(weights, dtype=np.float32)
    return Scorer(matrix.data, matrix.indices, matrix.indptr, bias.astype(np.float32))


def fit_typer(
    classes: Classes,
    columns: Columns,
    matrix: sparse.csr_matrix,
    keys: Ints,
    labels: Ints,
    fit: Fit,
    hedging: float = 0,
) -> Typer:
    """Rows of `matrix` beyond `keys` are made-up examples, which are never held out."""
    count = len(classes.prior_shift)
    order = np.argsort(labels[: len(keys)], kind="stable")
    folds = np.full(len(labels), -1)
    # Small samples get more folds: each example left out is a larger loss there, and a fit is cheap.
    fold_count = 2 if len(keys) > 5000 else 5
    folds[order] = (ranks_within(labels[order], order) + labels[order]) % fold_count
    held_out = np.zeros((len(keys), count), np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for tested in (folds == fold for fold in range(fold_count)):
            held_out[tested[: len(keys)]] = fit(matrix[~tested], labels[~tested], count).scores(matrix[tested])
        scorer = fit(matrix, labels, count)
    labels = labels[: len(keys)]
    top = np.argsort(-held_out, axis=1)[:, :REMEMBERED]
    best = np.take_along_axis(held_out, top, axis=1)
    rest = (held_out.sum(axis=1) - best.sum(axis=1)) / max(count - REMEMBERED, 1)
    examples = Examples(keys, top.astype(np.int16), np.column_stack([best, rest]).astype(np.float32))
    calibration = _calibrate(held_out, labels, classes, hedging)
    return Typer(classes, columns, scorer, examples, calibration, float(np.mean(top[:, 0] == labels)))


def _calibrate(scores: Floats, labels: Ints, classes: Classes, hedging: float) -> Calibration:
    """From held-out scores. The mean confidence in the best label comes to equal how often that is true.

    Graphs often assert a superclass where a finer class would fit. The fewer examples a label has,
    the less they show where that line runs, so the more `hedging` leans to its superclasses.
    """
    count, step = scores.shape[1], 1 + len(scores) // CALIBRATION_SAMPLE
    # Half an error more for each label: a clean record on a handful of examples proves little.
    trials = len(labels) + count / 2
    sharpness = _scale_to_reach(
        np.sum(scores.argmax(axis=1) == labels) / trials, lambda scale: softmax(scale * scores[::step]).max(axis=1)
    )
    calibration = Calibration(SOFTENING * sharpness, hedging / np.sqrt(np.bincount(labels, minlength=count)))
    log_odds = calibration.log_odds(scores, classes)
    best = log_odds.argmax(axis=1)
    implies = np.eye(count, dtype=bool) | classes.labels_above.toarray().astype(bool)
    accuracy = float(implies[labels, best].sum() / trials)
    calibration = replace(calibration, noise=UNFORESEEABLE * (1 - accuracy))
    backs_best = implies.T[best[::step]]
    power = _scale_to_reach(
        accuracy, lambda scale: (replace(calibration, power=scale).temper(log_odds[::step]) * backs_best).sum(axis=1)
    )
    return replace(calibration, power=power)


def _scale_to_reach(accuracy: float, confidences: Callable[[float], Floats]) -> float:
    def gap(log_scale: float) -> float:
        return float(confidences(float(np.exp(log_scale))).mean() - accuracy)

    low, high = -6.0, 6.0
    if gap(low) >= 0:
        return float(np.exp(low))
    return float(np.exp(high if gap(high) <= 0 else optimize.brentq(gap, low, high, xtol=0.01)))
