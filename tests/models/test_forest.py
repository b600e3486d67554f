import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor

from models.forest import fit_forest


def test_the_forest_kernel_agrees_with_scikit_learn():
    rows = np.random.default_rng(0).random((300, 8)).astype(np.float32)
    targets = rows[:, 0] * rows[:, 1] + rows[:, 2]
    forest = fit_forest(rows, targets, 20, 4, 0.1)
    options = {"max_features": 0.25, "min_samples_leaf": 15, "random_state": 0}
    reference = GradientBoostingRegressor(n_estimators=20, max_depth=4, learning_rate=0.1, **options).fit(rows, targets)
    assert forest.predict(rows) == pytest.approx(reference.predict(rows), abs=1e-5)
    assert forest.contributions(rows[0]).sum() + forest.values[:, 1].sum() == pytest.approx(
        forest.predict(rows)[0], abs=1e-5
    )
