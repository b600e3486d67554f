"""Pairs of numbered nodes, one of each graph."""

from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Ints
from models.graph.network import Network

Networks = tuple[Network, Network]


class NodePairs(NamedTuple):
    """Nodes of the first graph, each with a node of the second."""

    left: Ints
    right: Ints

    @property
    def codes(self) -> Ints:
        """A number for each pair, which sorts as the pairs do."""
        return self.left.astype(np.int64) << 32 | self.right

    def where(self, is_kept: Flags) -> "NodePairs":
        return NodePairs(self.left[is_kept], self.right[is_kept])

    def among(self, others: "NodePairs") -> Flags:
        """Mark the pairs that are one of `others`."""
        return np.isin(self.codes, others.codes)

    def touching(self, others: "NodePairs") -> Flags:
        """Mark the pairs that share a node with one of `others`."""
        return np.isin(self.left, others.left) | np.isin(self.right, others.right)


NO_PAIRS = NodePairs(np.zeros(0, np.int64), np.zeros(0, np.int64))


def join_pairs(*parts: NodePairs) -> NodePairs:
    """Return the distinct pairs of all the parts, in sorted order."""
    # Sorting is far faster than `np.unique`, which hashes, once the codes outgrow the cache.
    codes = np.sort(np.concatenate([part.codes for part in (NO_PAIRS, *parts)]))
    codes = codes[np.diff(codes, prepend=-1) != 0]
    return NodePairs(codes >> 32, codes & 0xFFFFFFFF)
