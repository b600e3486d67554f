from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from models.types.classes import Classes
from models.types.fitting import fit_typer
from models.types.linear import fit_svm
from models.types.scoring import Columns, linear_scorer
from models.types.training_set import TrainingSet

FLAT = Classes(["Person", "Poet", "River"], [[], [], []], np.zeros(3))
NESTED = Classes(["Person", "Poet", "River"], [[], [0], []], np.zeros(3))


def training_set(classes, labels):
    return TrainingSet(classes, classes.iris, np.arange(len(labels)), labels, None, None, "svm")


def calibrated(classes, scores, labels, hedging=0.0):
    """The probabilities of a typer whose features are its scores."""
    identity = linear_scorer(np.eye(3), np.zeros(3))
    typer, _ = fit_typer(
        training_set(classes, labels), Columns(), sparse.csr_matrix(scores), lambda *_: identity, hedging
    )
    return lambda rows: typer.estimate(sparse.csr_matrix(rows), np.full(len(rows), -1)).probabilities


def test_confidence_matches_accuracy():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=4000)
    scores = np.eye(3)[labels] + random.normal(0, 0.7, (4000, 3))
    probabilities = calibrated(FLAT, scores[:2000], labels[:2000])(scores[2000:])
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert probabilities.max(axis=1).mean() == pytest.approx(
        np.mean(probabilities.argmax(axis=1) == labels[2000:]), abs=0.03
    )


def test_a_clean_record_on_few_examples_is_no_certainty():
    few, many = (calibrated(FLAT, np.tile(np.eye(3), (n, 1)), np.tile(range(3), n))(np.eye(3)).max() for n in (3, 300))
    assert few < 0.9 < 0.99 < many


def test_a_near_tie_goes_to_the_superclass_while_examples_are_few():
    def best(examples):
        labels = np.tile(range(3), examples)
        return calibrated(NESTED, np.eye(3)[labels], labels, 0.55)(np.array([[0.9, 1, 0], [0, 1, 0]])).argmax(axis=1)

    assert best(4).tolist() == [0, 1]
    assert best(400).tolist() == [1, 1]


def test_held_out_scores_are_used_only_while_the_features_are_the_same():
    labels = np.tile(range(3), 20)
    rows = np.hstack([np.eye(3)[labels], 3 * np.eye(60)])  # a column for each example lets the SVM learn it by heart
    labels[0] = 2
    typer, _ = fit_typer(training_set(FLAT, labels), Columns(), sparse.csr_matrix(rows), fit_svm)
    edited = np.hstack([[0, 1, 0], np.zeros(60)])

    def best(typer, row, key):
        return typer.estimate(sparse.csr_matrix(row), np.array([key])).probabilities.argmax()

    assert best(typer, rows[0], -1) == 2
    assert best(typer, rows[0], 0) == 0
    assert best(typer, edited, 0) == 1
    without_checksums = replace(typer, examples=replace(typer.examples, checksums=np.zeros(0, np.int64)))
    assert best(without_checksums, edited, 0) == 1
