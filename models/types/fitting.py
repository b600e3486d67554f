"""What all typers share in training: held-out scores, and confidence calibrated on them."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning

from models.arrays import Floats, Ints, ranks_within
from models.types.classes import Classes
from models.types.model import Columns, Examples, Scorer, Typer, softmax

REMEMBERED = 6
Fit = Callable[[sparse.csr_matrix, Ints, int], Scorer]
"""From rows, their labels and the number of labels."""


def linear_scorer(weights: sparse.spmatrix | Floats, bias: Floats) -> Scorer:
    """`weights` has a row for each column."""
    matrix = sparse.csr_matrix(weights, dtype=np.float32)
    return Scorer(matrix.data, matrix.indices, matrix.indptr, bias.astype(np.float32))


def fit_typer(
    classes: Classes, columns: Columns, matrix: sparse.csr_matrix, keys: Ints, labels: Ints, fit: Fit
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
    return Typer(classes, columns, scorer, examples, _sharpness(held_out, labels), float(np.mean(top[:, 0] == labels)))


def _sharpness(scores: Floats, labels: Ints) -> float:
    """The scale at which the mean confidence equals the accuracy, counted as if one more had been wrong."""
    accuracy = np.sum(scores.argmax(axis=1) == labels) / (len(labels) + 1)
    sample = scores[:: 1 + len(scores) // 4000]

    def gap(log_scale: float) -> float:
        return float(abs(softmax(np.exp(log_scale) * sample).max(axis=1).mean() - accuracy))

    grid = np.linspace(-5, 5, 11)
    near = min(grid, key=gap)
    return float(np.exp(optimize.minimize_scalar(gap, bounds=(near - 1, near + 1), options={"xatol": 0.01}).x))
