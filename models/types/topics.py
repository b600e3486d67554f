"""Sleeman et al.'s typer: the class whose mean topic vector an entity's diverges from least."""

import numpy as np
from scipy import sparse

from models.arrays import Ints
from models.types.fitting import fit_typer, linear_scorer
from models.types.lesson import Lesson
from models.types.model import Columns, Scorer, Typer


def fit(lesson: Lesson) -> Typer:
    thetas = sparse.csr_matrix(lesson.read_topics())
    return fit_typer(lesson.classes, Columns(), thetas, lesson.keys, lesson.labels, _fit_means)


def _fit_means(matrix: sparse.csr_matrix, labels: Ints, count: int) -> Scorer:
    """Up to the entity's own entropy, minus the KL divergence is θ times the log of the class's mean."""
    sums = np.full((count, matrix.shape[1]), 1e-4)
    np.add.at(sums, labels, matrix.toarray())
    return linear_scorer(np.log(sums / sums.sum(axis=1, keepdims=True)).T, np.zeros(count))
