"""Every entity's main topics, for finding the entities that are most alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats, Ints, empty_field

MAIN_TOPICS = 8


@dataclass(frozen=True)
class TopicVectors:
    keys: Ints = empty_field(np.int64)
    topics: Ints = field(default_factory=lambda: np.zeros((0, MAIN_TOPICS), np.int16))
    weights: Floats = field(default_factory=lambda: np.zeros((0, MAIN_TOPICS), np.float16))

    def without(self, keys: Sequence[int]) -> "TopicVectors":
        kept = ~np.isin(self.keys, keys)
        return TopicVectors(self.keys[kept], self.topics[kept], self.weights[kept])

    def nearest(self, theta: Floats, limit: int) -> list[tuple[int, float]]:
        """Keys and cosines."""
        weights = self.weights.astype(np.float32)
        cosines = (theta[self.topics] * weights).sum(axis=1) / (np.linalg.norm(weights, axis=1) * np.linalg.norm(theta))
        best = np.lexsort((self.keys, -cosines))[:limit]
        return list(zip(self.keys[best].tolist(), np.minimum(cosines[best], 1).tolist(), strict=True))

    def typical(self, topic: int, limit: int) -> list[int]:
        """The keys of the entities that are most about `topic`."""
        rows = np.flatnonzero(self.topics[:, 0] == topic)
        keys: list[int] = self.keys[rows[np.lexsort((self.keys[rows], -self.weights[rows, 0]))[:limit]]].tolist()
        return keys


def to_vectors(keys: Ints, thetas: Floats) -> TopicVectors:
    padded = np.pad(thetas, ((0, 0), (0, max(MAIN_TOPICS - thetas.shape[1], 0))))
    topics = np.argsort(-padded, axis=1, kind="stable")[:, :MAIN_TOPICS]
    weights = np.take_along_axis(padded, topics, axis=1).astype(np.float16)
    return TopicVectors(keys, np.minimum(topics, thetas.shape[1] - 1).astype(np.int16), weights)


def join(parts: Sequence[TopicVectors]) -> TopicVectors:
    return TopicVectors(
        *(np.concatenate(arrays) for arrays in zip(*(vars(each).values() for each in parts), strict=True))
    )
