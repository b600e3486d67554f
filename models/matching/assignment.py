"""Choosing among scored pairs, so that each node has at most one partner."""

import numpy as np

from models.arrays import Flags, Floats, Ints, kernel
from models.matching.pairs import NodePairs


def assign(pairs: NodePairs, scores: Floats) -> Flags:
    """Choose pairs one to one, the best first."""
    return _take_greedily(pairs.left, pairs.right, np.argsort(-scores, kind="stable"))


@kernel
def _take_greedily(left: Ints, right: Ints, order: Ints) -> Flags:
    is_chosen = np.zeros(len(left), np.bool_)
    if not len(left):
        return is_chosen
    left_taken, right_taken = np.zeros(left.max() + 1, np.bool_), np.zeros(right.max() + 1, np.bool_)
    for pair in order:
        if not (left_taken[left[pair]] or right_taken[right[pair]]):
            is_chosen[pair] = left_taken[left[pair]] = right_taken[right[pair]] = True
    return is_chosen


def best_of_node(nodes: Ints, scores: Floats, floor: float) -> Floats:
    """Return, for each pair, the best score among the pairs of its node, or `floor` if that is higher."""
    best = np.full(nodes.max(initial=0) + 1, floor, np.float64)
    np.maximum.at(best, nodes, scores)
    return best[nodes]


def margins(pairs: NodePairs, scores: Floats, floor: float) -> tuple[Floats, Floats]:
    """Return each pair's lead over the best other pair of each of its nodes: the smaller lead, then the larger.

    A node with no other pair has a rival with the score `floor`.
    """
    leads = []
    for nodes in pairs:
        order = np.lexsort((-scores, nodes))
        is_best = np.zeros(len(nodes), bool)
        is_best[order[np.diff(nodes[order], prepend=-1) != 0]] = True
        runner_up = best_of_node(nodes, np.where(is_best, floor, scores), floor)
        leads.append(scores - np.where(is_best, runner_up, best_of_node(nodes, scores, floor)))
    return np.minimum(*leads), np.maximum(*leads)
