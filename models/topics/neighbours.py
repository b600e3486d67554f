"""Every entity's main topics, for finding the entities that are most alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats, Ints, empty_field

MAIN_TOPICS = 8


@dataclass(frozen=True)
class TopicVectors:
    """A row for each entity: its key, its main topics with the heaviest first, and their weights."""

    keys: Ints = empty_field(np.int64)
    topics: Ints = field(default_factory=lambda: np.zeros((0, MAIN_TOPICS), np.int16))
    weights: Floats = field(default_factory=lambda: np.zeros((0, MAIN_TOPICS), np.float16))

    @classmethod
    def from_thetas(cls, keys: Ints, thetas: Floats) -> "TopicVectors":
        """Keep the main topics of each entity. A model with fewer topics is padded with weights of 0."""
        topic_count = thetas.shape[1]
        padded = np.pad(thetas, ((0, 0), (0, max(MAIN_TOPICS - topic_count, 0))))
        topics = np.argsort(-padded, axis=1, kind="stable")[:, :MAIN_TOPICS]
        weights = np.take_along_axis(padded, topics, axis=1).astype(np.float16)
        return cls(keys, np.minimum(topics, topic_count - 1).astype(np.int16), weights)

    @classmethod
    def concatenate(cls, parts: Sequence["TopicVectors"]) -> "TopicVectors":
        return cls(
            keys=np.concatenate([part.keys for part in parts]),
            topics=np.concatenate([part.topics for part in parts]),
            weights=np.concatenate([part.weights for part in parts]),
        )

    def without(self, keys: Sequence[int]) -> "TopicVectors":
        is_kept = ~np.isin(self.keys, keys)
        return TopicVectors(self.keys[is_kept], self.topics[is_kept], self.weights[is_kept])

    def nearest(self, theta: Floats, limit: int) -> list[tuple[int, float]]:
        """Return the keys of the entities whose topics are most like `theta`, with their cosines."""
        weights = self.weights.astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", weights, weights)) * np.linalg.norm(theta)
        cosines = np.einsum("ij,ij->i", theta[self.topics], weights) / lengths
        rows = np.arange(len(cosines))
        if limit < len(cosines):  # only the best and their ties are worth sorting
            rows = rows[cosines >= -np.partition(-cosines, limit)[limit]]
        best = rows[np.lexsort((self.keys[rows], -cosines[rows]))[:limit]]
        return list(zip(self.keys[best].tolist(), np.minimum(cosines[best], 1).tolist(), strict=True))

    def typical(self, topic: int, limit: int) -> list[int]:
        """Return the keys of the entities that are most about `topic`."""
        rows = np.flatnonzero(self.topics[:, 0] == topic)
        heaviest_first = np.lexsort((self.keys[rows], -self.weights[rows, 0]))
        keys: list[int] = self.keys[rows[heaviest_first[:limit]]].tolist()
        return keys
