"""One engine for instances, classes and properties: start from texts, then let matched neighbours speak."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Flags, Floats, Ints, combine, kernel, owners_of
from models.text.vectors import dots, inverse_frequencies, search

CANDIDATES = 12
ROUNDS, MOST_ROUNDS, SPREADING = 5, 30, 1.01
"""Further rounds follow while trust still grows by this factor, as when few names are shared."""
SETTLED_FROM = 0.25
"""The margin beyond which a pair's nodes stop looking for other partners."""
DOUBT = 0.5
"""Unseen links that every node is taken to have, in units of one that only two nodes share.

Without them, two nodes with nothing but a common class would have the same structure.
"""
TRUSTED_FROM = 0.1
"""Below this score a pair vouches for no neighbours, which would only vouch for it in turn."""
MOST_SHARERS = 200
"""A link that more nodes have still counts in a pair's score, but proposes no candidates."""
NO_PAIRS = np.zeros(0, np.int64), np.zeros(0, np.int64)


@dataclass(frozen=True)
class Side:
    """One graph. Nodes are numbered; `texts` has a unit row for each node."""

    texts: sparse.csr_matrix
    kinds: Ints
    """Only nodes of one kind are matched, and never those of kind 0."""
    edges: Ints
    """Rows of a node, the key of a relation, and a neighbour; each edge is there in both directions."""

    @cached_property
    def relations(self) -> tuple[Ints, Ints]:
        """Their distinct keys, and each edge's place among them."""
        keys, places = np.unique(self.edges[:, 1], return_inverse=True)
        return keys, places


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
        np.maximum.at(best, nodes, np.where(assigned, 0.0, score))
    return Pairs(left, right, text, structure, score, assigned, score - np.maximum(rivals[0][left], rivals[1][right]))


def _distinct(codes: Ints) -> Ints:
    """`np.unique` hashes, which is far slower than sorting once the codes outgrow the cache."""
    codes = np.sort(codes)
    is_first: Flags = np.diff(codes, prepend=-1) != 0
    return codes[is_first]


def candidates(
    first: Side, second: Side, a: sparse.csr_matrix, b: sparse.csr_matrix, settled: tuple[Ints, Ints] = NO_PAIRS
) -> Ints:
    """Sorted codes of pairs, searched for from both sides. `settled` nodes can be found, but do not search."""
    codes = [np.zeros(0, np.int64)]
    for kind in np.unique(first.kinds[first.kinds > 0]):
        ours, theirs = np.flatnonzero(first.kinds == kind), np.flatnonzero(second.kinds == kind)
        asking, asking_back = ours[~np.isin(ours, settled[0])], theirs[~np.isin(theirs, settled[1])]
        left, right = search(a[asking], b[theirs].tocsc(), CANDIDATES)
        back_right, back_left = search(b[asking_back], a[ours].tocsc(), CANDIDATES // 3)
        codes.append(asking[left] * len(second.kinds) + theirs[right])
        codes.append(ours[back_left] * len(second.kinds) + asking_back[back_right])
    return _distinct(np.concatenate(codes))


def propagate(first: Side, second: Side, given: tuple[Ints, Ints], structure_share: float) -> Pairs:
    """`given` pairs are known to be the same. Each round trusts the pairs that stand out from their rivals."""
    width = len(second.kinds)

    def free(codes: Ints) -> Ints:
        return codes[~np.isin(codes // width, given[0]) & ~np.isin(codes % width, given[1])]

    texts = _shared(first.texts, second.texts)
    by_text = free(candidates(first, second, *texts))
    left, right = np.divmod(by_text, width)
    known_text = dots(*texts, left, right)
    pairs = to_pairs(left, right, known_text, np.zeros(len(left)), known_text)
    trusted = 0.0
    for done in range(MOST_ROUNDS):
        trust = np.where(
            pairs.assigned, np.clip(pairs.margin * 10, 0, 1) * np.clip((pairs.score - TRUSTED_FROM) * 3, 0, 1), 0
        )
        if done >= ROUNDS and trust.sum() <= SPREADING * trusted:
            break
        trusted = trust.sum()
        anchors = np.append(left[trust > 0], given[0]), np.append(right[trust > 0], given[1])
        links = _link_vectors(first, second, anchors, np.append(trust[trust > 0], np.ones(len(given[0]))))
        linkedness, links = _linkedness(links, anchors), _shared(*links)
        is_settled = pairs.assigned & (pairs.margin > SETTLED_FROM)
        settled = left[is_settled], right[is_settled]
        by_links = free(candidates(first, second, *_shared(*links, MOST_SHARERS), settled))
        codes = _distinct(np.concatenate([by_text, by_links, settled[0] * width + settled[1]]))
        left, right = np.divmod(codes, width)
        text = np.full(len(codes), -1.0)
        text[np.searchsorted(codes, by_text)] = known_text
        text[text < 0] = dots(*texts, left[text < 0], right[text < 0])
        structure = dots(*links, left, right)
        score = text + structure_share * (structure - linkedness * text)
        pairs = to_pairs(left, right, text, structure, score)
    return pairs


def _linkedness(links: tuple[sparse.csr_matrix, sparse.csr_matrix], anchors: tuple[Ints, Ints]) -> float:
    """The structural likeness that a well linked pair could reach. Without links, texts keep their weight."""
    ours, theirs = (each.power(2).sum(axis=1).A1[nodes] for each, nodes in zip(links, anchors, strict=True))
    return float(np.sqrt(np.percentile(ours * theirs, 75))) if len(ours) else 0.0


def _shared(
    a: sparse.csr_matrix, b: sparse.csr_matrix, most_sharers: float = np.inf
) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Only the columns that both use. The others add nothing to a product, and push its tables out of the cache."""
    counts = a.getnnz(axis=0), b.getnnz(axis=0)
    kept = np.flatnonzero((np.minimum(*counts) > 0) & (np.maximum(*counts) <= most_sharers))
    return a[:, kept], b[:, kept]


def _link_vectors(
    first: Side, second: Side, anchors: tuple[Ints, Ints], trust: Floats
) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Each node by the matched pairs that it is linked to, and by how. IDF favours links that few nodes have."""
    pair_of = [np.full(len(side.kinds), -1) for side in (first, second)]
    for numbers, nodes in zip(pair_of, anchors, strict=True):
        numbers[nodes] = np.arange(len(nodes))
    relations = first.edges[:, 1], _translated(first, second, pair_of)
    matrices, buckets = [], max(1 << 17, 4 * (len(first.edges) + len(second.edges)))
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
        matrices.append(sparse.csr_matrix((values, (rows, (keys >> 20) % buckets)), (len(side.kinds), buckets)))
    weights = inverse_frequencies(*matrices)
    doubt = DOUBT * np.log1p(sum(each.shape[0] for each in matrices) / 2)
    for each in matrices:
        each.data = (np.sqrt(each.data) * weights[each.indices]).astype(np.float32)
        rows = owners_of(each.indptr)
        each.data /= np.sqrt(np.bincount(rows, each.data**2) + doubt**2)[rows]
    return matrices[0], matrices[1]


def _translated(first: Side, second: Side, pair_of: list[Ints]) -> Ints:
    """The second graph's relations in the first's terms: each as the one that most often joins the same pairs."""
    joined = []
    for side, numbers in zip((first, second), pair_of, strict=True):
        ends = numbers[side.edges[:, 0]], numbers[side.edges[:, 2]]
        known = (ends[0] >= 0) & (ends[1] >= 0)
        joined.append((combine(ends[0][known], ends[1][known], 0), side.relations[1][known]))
    _, ours, theirs = np.intersect1d(joined[0][0], joined[1][0], return_indices=True)
    (our_keys, _), (their_keys, places) = first.relations, second.relations
    size = max(len(our_keys), 1)
    met, counts = np.unique(joined[1][1][theirs] * size + joined[0][1][ours], return_counts=True)
    their, our = np.divmod(met[np.argsort(counts, kind="stable")], size)
    table = their_keys.copy()
    table[their] = our_keys[our]  # the last, and so the most frequent, stays
    translated: Ints = np.where(np.isin(their_keys, our_keys), their_keys, table)[places]
    return translated
