"""What all typers share in training: held-out scores, and confidence calibrated on them."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from models.arrays import Flags, Floats, Ints, ranks_within
from models.types.calibration import Calibration, softmax
from models.types.classes import Classes
from models.types.model import Examples, Typer, row_checksums
from models.types.scoring import Columns, Scorer
from models.types.training_set import TrainingSet

REMEMBERED_LABELS = 6
CALIBRATION_SAMPLE = 4000
LARGE_SAMPLE = 5000
"""Up to this many examples get five folds, since each one left out is a loss and a fit is cheap. More get two."""

# Chosen on DBpedia's dev split, with all training examples and with five of each class.
SOFTENING = 0.7
"""Hedging works on probabilities flatter than the final ones, so that runners-up have a say in it."""
UNFORESEEABLE = 0.25
"""The share of errors that no score warns of, such as those where the asserted type is the wrong one."""

FitScorer = Callable[[sparse.csr_matrix, Ints, int], Scorer]
"""A function that fits a classifier to rows, their labels and the number of labels."""


class Fold(NamedTuple):
    """Some of the examples, and a classifier that was trained without them."""

    tested: Ints
    scorer: Scorer


def fit_typer(
    training_set: TrainingSet, columns: Columns, matrix: sparse.csr_matrix, fit: FitScorer, hedging: float = 0
) -> tuple[Typer, list[Fold]]:
    """Fit a classifier and calibrate it by cross-validation. Return the typer and the folds.

    `matrix` has a row for each example. It may then have a made-up example of each label, which is never held out.
    """
    classes, labels = training_set.classes, training_set.labels
    all_labels = np.append(labels, np.arange(matrix.shape[0] - len(labels)))
    folds, held_out = [], np.zeros((len(labels), classes.label_count), np.float32)
    for tested in _split(labels):
        trained = np.delete(np.arange(len(all_labels)), tested)
        folds.append(Fold(tested, fit(matrix[trained], all_labels[trained], classes.label_count)))
        held_out[tested] = folds[-1].scorer.scores(matrix[tested])
    examples = _remember(training_set.keys, matrix[: len(labels)], held_out)
    confusion = np.zeros((classes.label_count,) * 2, np.int16)
    np.add.at(confusion, (labels, examples.labels[:, 0]), 1)
    typer = Typer(
        classes=classes,
        columns=columns,
        scorer=fit(matrix, all_labels, classes.label_count),
        examples=examples,
        calibration=_calibrate(held_out, labels, classes, hedging),
        confusion=confusion,
        accuracy=float(np.mean(examples.labels[:, 0] == labels)),
    )
    return typer, folds


def train_svm(matrix: sparse.csr_matrix, is_member: Flags, weights: Floats, cost: float) -> tuple[Floats, float]:
    """Return the coefficients and the intercept of a linear SVM. It stops early, which costs no accuracy."""
    svm = LinearSVC(C=cost, dual=True, tol=0.1, max_iter=30, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.fit(matrix, is_member, weights)
    return svm.coef_[0], float(svm.intercept_[0])


def label_indicators(labels: Ints, label_count: int) -> sparse.csr_matrix:
    """Return the matrix that sums rows by their label."""
    ones = np.ones(len(labels), np.float32)
    return sparse.csr_matrix((ones, (labels, np.arange(len(labels)))), (label_count, len(labels)))


def _split(labels: Ints) -> list[Ints]:
    """The examples of each fold. Each label is spread evenly over the folds."""
    fold_count = 2 if len(labels) > LARGE_SAMPLE else 5
    order = np.argsort(labels, kind="stable")
    folds = np.empty(len(labels), np.int64)
    folds[order] = (ranks_within(labels[order], order) + labels[order]) % fold_count
    return [np.flatnonzero(folds == fold) for fold in np.unique(folds)]


def _remember(keys: Ints, matrix: sparse.csr_matrix, held_out: Floats) -> Examples:
    best_labels = np.argsort(-held_out, axis=1)[:, :REMEMBERED_LABELS]
    best_scores = np.take_along_axis(held_out, best_labels, axis=1)
    mean_of_rest = (held_out.sum(axis=1) - best_scores.sum(axis=1)) / max(held_out.shape[1] - REMEMBERED_LABELS, 1)
    return Examples(
        keys=keys,
        labels=best_labels.astype(np.int16),
        scores=np.column_stack([best_scores, mean_of_rest]).astype(np.float32),
        checksums=row_checksums(matrix),
    )


def _calibrate(scores: Floats, labels: Ints, classes: Classes, hedging: float) -> Calibration:
    """Calibrate on held-out scores, so that the mean confidence in the best label is how often that is true.

    Graphs often assert a superclass where a finer class would fit. The fewer examples a label has,
    the less they show where that line runs, so the more `hedging` leans to its superclasses.
    """
    label_count = classes.label_count
    sample = slice(None, None, 1 + len(scores) // CALIBRATION_SAMPLE)
    # Half an error more for each label: a clean record on a handful of examples proves little.
    trials = len(labels) + label_count / 2
    exact_accuracy = np.sum(scores.argmax(axis=1) == labels) / trials
    sharpness = _scale_to_reach(exact_accuracy, lambda scale: softmax(scale * scores[sample]).max(axis=1))
    hedges = hedging / np.sqrt(np.bincount(labels, minlength=label_count))
    calibration = Calibration(sharpness=SOFTENING * sharpness, hedges=hedges)

    log_odds = calibration.log_odds(scores, classes)
    best = log_odds.argmax(axis=1)
    implies = np.eye(label_count, dtype=bool) | classes.labels_above.toarray().astype(bool)
    accuracy = float(implies[labels, best].sum() / trials)
    calibration = replace(calibration, noise=UNFORESEEABLE * (1 - accuracy))
    implies_best = implies.T[best[sample]]

    def confidences(power: float) -> Floats:
        probabilities = replace(calibration, power=power).temper(log_odds[sample])
        return np.asarray((probabilities * implies_best).sum(axis=1))

    return replace(calibration, power=_scale_to_reach(accuracy, confidences))


def _scale_to_reach(accuracy: float, confidences: Callable[[float], Floats]) -> float:
    """The scale at which the mean confidence equals `accuracy`, or the bound that comes nearest."""

    def gap(log_scale: float) -> float:
        return float(confidences(float(np.exp(log_scale))).mean() - accuracy)

    low, high = -6.0, 6.0
    if gap(low) >= 0:
        return float(np.exp(low))
    if gap(high) <= 0:
        return float(np.exp(high))
    return float(np.exp(optimize.brentq(gap, low, high, xtol=0.01)))
