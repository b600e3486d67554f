"""Sleeman et al.'s typer: the class whose mean topic vector an entity's diverges from least."""

import numpy as np
from scipy import sparse

from models.arrays import Ints
from models.types.fitting import fit_typer
from models.types.model import Typer
from models.types.scoring import Columns, Scorer, linear_scorer
from models.types.training_set import TrainingSet

SMOOTHING = 1e-4


def fit(training_set: TrainingSet) -> Typer:
    """Fit the typer. Its rows are topic vectors, so it has no columns of features."""
    thetas = sparse.csr_matrix(training_set.read_topics())
    typer, _ = fit_typer(training_set, Columns(), thetas, _fit_means)
    return typer


def _fit_means(thetas: sparse.csr_matrix, labels: Ints, label_count: int) -> Scorer:
    """Up to the entity's own entropy, minus the KL divergence is θ times the log of the class's mean."""
    sums = np.full((label_count, thetas.shape[1]), SMOOTHING)
    np.add.at(sums, labels, thetas.toarray())
    means = sums / sums.sum(axis=1, keepdims=True)
    return linear_scorer(np.log(means).T, np.zeros(label_count))
