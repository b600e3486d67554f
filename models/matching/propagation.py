"""One engine for instances, classes and properties: start from texts, then let matched neighbours speak."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Flags, Floats, Ints, combine, kernel
from models.text.vectors import dots, search, tf_idf
from models.text.words import BUCKETS

CANDIDATES, ROUNDS = 12, 8
LINK_BUCKETS = 4 * BUCKETS


@dataclass(frozen=True)
class Side:
    """One graph. Nodes are numbered; `texts` has a unit row for each node."""

    texts: sparse.csr_matrix
    kinds: Ints
    """Only nodes of one kind are matched, and never those of kind 0."""
    edges: Ints
    """Rows of a node, the key of a relation, and a neighbour; each edge is there in both directions."""


class Pairs(NamedTuple):
    left: Ints
    right: Ints
    text: Floats
    structure: Floats
    score: Floats
    assigned: Flags
    margin: Floats
    """Over the best rival of either node."""


@kernel
def _assign(left: Ints, right: Ints, order: Ints, left_size: int, right_size: int) -> Flags:
    taken_left, taken_right = np.zeros(left_size, np.bool_), np.zeros(right_size, np.bool_)
    assigned = np.zeros(len(left), np.bool_)
    for pair in order:
        if not (taken_left[left[pair]] or taken_right[right[pair]]):
            assigned[pair] = taken_left[left[pair]] = taken_right[right[pair]] = True
    return assigned


def to_pairs(left: Ints, right: Ints, text: Floats, structure: Floats, score: Floats) -> Pairs:
    """One to one, best first."""
    sizes = int(left.max(initial=0)) + 1, int(right.max(initial=0)) + 1
    assigned = _assign(left, right, np.argsort(-score, kind="stable"), *sizes)
    rivals = np.zeros(sizes[0]), np.zeros(sizes[1])
    for nodes, best in zip((left, right), rivals, strict=True):
        np.maximum.at(best, nodes[~assigned], score[~assigned])
    return Pairs(left, right, text, structure, score, assigned, score - np.maximum(rivals[0][left], rivals[1][right]))


def candidates(first: Side, second: Side, a: sparse.csr_matrix, b: sparse.csr_matrix) -> Ints:
    """Codes of pairs, searched for from both sides."""
    codes = [np.zeros(0, np.int64)]
    for kind in np.unique(first.kinds[first.kinds > 0]):
        ours, theirs = np.flatnonzero(first.kinds == kind), np.flatnonzero(second.kinds == kind)
        left, right = search(a[ours], b[theirs].tocsc(), CANDIDATES)
        back_right, back_left = search(b[theirs], a[ours].tocsc(), CANDIDATES // 3)
        codes.append(ours[np.append(left, back_left)] * len(second.kinds) + theirs[np.append(right, back_right)])
    return np.concatenate(codes)


def propagate(first: Side, second: Side, given: tuple[Ints, Ints], structure_share: float) -> Pairs:
    """`given` pairs are known to be the same. Each round trusts the pairs that stand out from their rivals."""
    width = len(second.kinds)
    by_text = np.unique(candidates(first, second, first.texts, second.texts))
    codes, links = by_text, None
    for _ in range(ROUNDS):
        left, right = np.divmod(codes, width)
        is_free = ~np.isin(left, given[0]) & ~np.isin(right, given[1])
        left, right = left[is_free], right[is_free]
        text = dots(first.texts, second.texts, left, right)
        structure = dots(*links, left, right) if links else np.zeros(len(left))
        pairs = to_pairs(left, right, text, structure, text + structure_share * (structure - text) if links else text)
        trust = np.where(pairs.assigned, np.clip(pairs.margin * 10, 0, 1) * np.clip(pairs.score * 3, 0, 1), 0)
        anchors = np.append(left[trust > 0], given[0]), np.append(right[trust > 0], given[1])
        links = _link_vectors(first, second, anchors, np.append(trust[trust > 0], np.ones(len(given[0]))))
        codes = np.union1d(by_text, candidates(first, second, *links))
    return pairs


def _link_vectors(
    first: Side, second: Side, anchors: tuple[Ints, Ints], trust: Floats
) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Each node by the matched pairs that it is linked to, and by how. IDF favours links that few nodes have."""
    pair_of = [np.full(len(side.kinds), -1) for side in (first, second)]
    for numbers, nodes in zip(pair_of, anchors, strict=True):
        numbers[nodes] = np.arange(len(nodes))
    relations = first.edges[:, 1], _translated(first, second, pair_of)
    matrices = []
    for side, numbers, relation in zip((first, second), pair_of, relations, strict=True):
        nodes, pair = side.edges[:, 0], numbers[side.edges[:, 2]]
        known = pair >= 0
        keys = np.concatenate(
            [
                combine(pair[known], relation[known], 0),
                combine(pair[known], pair[known], 1),
                combine(relation, relation, 2),
            ]
        )
        values = np.concatenate([trust[pair[known]], trust[pair[known]], np.full(len(nodes), 0.1)])
        rows = np.concatenate([nodes[known], nodes[known], nodes])
        matrices.append(
            sparse.csr_matrix((values, (rows, (keys >> 20) % LINK_BUCKETS)), (len(side.kinds), LINK_BUCKETS))
        )
    a, b = tf_idf(*matrices)
    return a, b


def _translated(first: Side, second: Side, pair_of: list[Ints]) -> Ints:
    """The second graph's relations in the first's terms: each as the one that most often joins the same pairs."""
    joined = []
    for side, numbers in zip((first, second), pair_of, strict=True):
        ends = numbers[side.edges[:, 0]], numbers[side.edges[:, 2]]
        known = (ends[0] >= 0) & (ends[1] >= 0)
        joined.append((combine(ends[0][known], ends[1][known], 0), side.edges[known, 1]))
    _, ours, theirs = np.intersect1d(joined[0][0], joined[1][0], return_indices=True)
    met, counts = np.unique(np.column_stack([joined[1][1][theirs], joined[0][1][ours]]), axis=0, return_counts=True)
    shared = set(np.unique(first.edges[:, 1]).tolist())
    table = {their: our for their, our in met[np.argsort(counts, kind="stable")].tolist() if their not in shared}
    distinct, places = np.unique(second.edges[:, 1], return_inverse=True)
    translated: Ints = np.array([table.get(each, each) for each in distinct.tolist()], np.int64)[places]
    return translated
