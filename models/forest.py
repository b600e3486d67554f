"""Boosted regression trees as plain arrays: scikit-learn fits them, and a kernel applies them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints, kernel


@kernel
def _predict(rows: Floats, features: Ints, thresholds: Floats, values: Floats, depth: int) -> Floats:
    """Sum the trees for each row. A block of rows descends a level at a time, so no branch is mispredicted."""
    totals = np.zeros(len(rows), np.float32)
    nodes = np.empty(64, np.uint32)
    for first in range(0, len(rows), len(nodes)):
        block = rows[first : first + len(nodes)]
        for tree in range(len(features)):
            feature, threshold, value = features[tree], thresholds[tree], values[tree]
            nodes[:] = 1
            for _ in range(depth):
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = 2 * node + (block[row, np.uint32(feature[node])] > threshold[node])
            for row in range(len(block)):
                totals[first + row] += value[nodes[row]]
    return totals


@dataclass(frozen=True)
class Forest:
    """Regression trees whose predictions are summed.

    Each row of the arrays is a full binary tree: node 1 is the root, and node n has children 2n and 2n + 1.
    """

    features: Ints
    thresholds: Floats
    values: Floats

    @property
    def depth(self) -> int:
        return int(self.values.shape[1]).bit_length() - 2

    def predict(self, rows: Floats) -> Floats:
        return _predict(np.ascontiguousarray(rows, np.float32), self.features, self.thresholds, self.values, self.depth)

    def contributions(self, row: Floats) -> Floats:
        """How much each feature moved the prediction, summed along the row's path through each tree."""
        trees, nodes, moved = np.arange(len(self.values)), np.ones(len(self.values), int), np.zeros(len(row))
        for _ in range(self.depth):
            asked = self.features[trees, nodes]
            children = 2 * nodes + (row[asked] > self.thresholds[trees, nodes])
            np.add.at(moved, asked, self.values[trees, children] - self.values[trees, nodes])
            nodes = children
        return moved


def fit_forest(rows: Floats, targets: Floats, trees: int, depth: int, rate: float) -> Forest:
    """Fit gradient-boosted trees. The same data always gives the same forest."""
    from sklearn.ensemble import GradientBoostingRegressor  # slow to import, and only training needs it

    fitted = GradientBoostingRegressor(
        n_estimators=trees, max_depth=depth, learning_rate=rate, max_features=0.25, min_samples_leaf=15, random_state=0
    ).fit(rows, targets)
    shape = trees, 2 ** (depth + 1)
    features = np.zeros(shape, np.int32)
    thresholds = np.full(shape, np.inf, np.float32)
    values = np.zeros(shape, np.float32)
    for number, (estimator,) in enumerate(fitted.estimators_):
        tree, sources = estimator.tree_, {1: 0}
        for node in range(1, shape[1]):
            source = sources[node]
            values[number, node] = rate * tree.value[source].item()
            if tree.children_left[source] < 0:  # a leaf goes on as its own children
                sources[2 * node] = sources[2 * node + 1] = source
            else:
                features[number, node], thresholds[number, node] = tree.feature[source], tree.threshold[source]
                sources[2 * node], sources[2 * node + 1] = tree.children_left[source], tree.children_right[source]
    values[0] += fitted.init_.constant_.item()
    return Forest(features, thresholds, values)


def join_forests(forests: Sequence[Forest]) -> Forest:
    """One forest that predicts the sum."""
    return Forest(
        features=np.vstack([forest.features for forest in forests]),
        thresholds=np.vstack([forest.thresholds for forest in forests]),
        values=np.vstack([forest.values for forest in forests]),
    )
