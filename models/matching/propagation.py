"""One engine for instances, classes and properties: start from texts, then let matched neighbours speak."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Flags, Floats, Ints, combine, owners_of
from models.matching.assignment import assign, best_of_node
from models.matching.pairs import NO_PAIRS, NodePairs, join_pairs
from models.text.vectors import dots, inverse_frequencies, search

UNMATCHED = 0
"""The kind of the nodes that take no part."""

CANDIDATES = 12
"""How many candidates a node of the first graph looks for."""
CANDIDATES_BACK = 4
MAX_SHARERS = 200
"""A link that more nodes have still counts in a pair's score, but proposes no candidates."""

# Chosen on the sets of `benchmarks.matching --parts instances,ontologies`.
MIN_ROUNDS = 5
MAX_ROUNDS = 30
MIN_GROWTH = 1.01
"""After `MIN_ROUNDS`, rounds follow while trust still grows by this factor, as it does when few names are shared."""
SETTLED_FROM = 0.25
"""The margin beyond which a pair's nodes stop looking for other partners."""
TRUSTED_SCORES = 0.1, 0.43
"""A pair vouches for its neighbours not at all up to the first score, and fully from the second."""
TRUSTED_MARGINS = 0.0, 0.1
BARE_RELATION = 0.1
"""What having a relation counts for, whatever it leads to, beside a link to a fully trusted pair."""
UNSEEN_LINKS = 0.5
"""The links that every node is taken to have beyond those seen, in units of one that only two nodes share.

Without them, two nodes with nothing but a common class would have the same structure.
"""

Matrices = tuple[sparse.csr_matrix, sparse.csr_matrix]


@dataclass(frozen=True)
class Side:
    """One of the two graphs, with numbered nodes."""

    texts: sparse.csr_matrix
    """A unit row for each node."""
    kinds: Ints
    """A node is matched only with nodes of its own kind."""
    edges: Ints
    """Rows of a node, the key of a relation, and a neighbour. Each edge is there in both directions."""

    @cached_property
    def relations(self) -> tuple[Ints, Ints]:
        """The distinct keys of the relations, and each edge's place among them."""
        keys, places = np.unique(self.edges[:, 1], return_inverse=True)
        return keys, places


def in_both_directions(subjects: Ints, relations: Ints, objects: Ints) -> Ints:
    """Return the `edges` of a side. The inverse of a relation has the complement of its key."""
    return np.vstack(
        [np.column_stack([subjects, relations, objects]), np.column_stack([objects, ~relations, subjects])]
    )


class ScoredPairs(NamedTuple):
    """Candidate pairs, sorted by their left node."""

    nodes: NodePairs
    text: Floats
    """The cosine of their texts."""
    structure: Floats
    """The cosine of their links to trusted pairs."""
    score: Floats
    is_assigned: Flags
    margin: Floats
    """The score's lead over the best pair of either node that was not assigned."""

    @classmethod
    def of(cls, nodes: NodePairs, text: Floats, structure: Floats, score: Floats) -> "ScoredPairs":
        is_assigned = assign(nodes, score)
        unassigned = np.where(is_assigned, 0.0, score)
        rival = np.maximum(best_of_node(nodes.left, unassigned, 0), best_of_node(nodes.right, unassigned, 0))
        return cls(nodes, text, structure, score, is_assigned, margin=score - rival)

    def where(self, is_kept: Flags) -> "ScoredPairs":
        return ScoredPairs(
            nodes=self.nodes.where(is_kept),
            text=self.text[is_kept],
            structure=self.structure[is_kept],
            score=self.score[is_kept],
            is_assigned=self.is_assigned[is_kept],
            margin=self.margin[is_kept],
        )


def find_candidates(kinds: tuple[Ints, Ints], vectors: Matrices, settled: NodePairs = NO_PAIRS) -> NodePairs:
    """Search from both sides for the nodes with the most similar vectors. `settled` nodes do not search."""
    found = []
    for kind in np.unique(kinds[0][kinds[0] != UNMATCHED]):
        ours, theirs = np.flatnonzero(kinds[0] == kind), np.flatnonzero(kinds[1] == kind)
        asking = ours[~np.isin(ours, settled.left)]
        queries, results = search(vectors[0][asking], vectors[1][theirs].tocsc(), CANDIDATES)
        found.append(NodePairs(asking[queries], theirs[results]))
        asking = theirs[~np.isin(theirs, settled.right)]
        queries, results = search(vectors[1][asking], vectors[0][ours].tocsc(), CANDIDATES_BACK)
        found.append(NodePairs(ours[results], asking[queries]))
    return join_pairs(*found)


def propagate(
    first: Side, second: Side, known: NodePairs, structure_share: float, proposed: NodePairs = NO_PAIRS
) -> ScoredPairs:
    """Score the candidates of all nodes but those of the `known` pairs. The `proposed` pairs are candidates too.

    Each round trusts the pairs that stand out from their rivals, and raises the pairs that are linked to those.
    """

    def still_open(pairs: NodePairs) -> NodePairs:
        return pairs.where(~pairs.touching(known))

    kinds = first.kinds, second.kinds
    texts = _shared_columns(first.texts, second.texts)
    by_text = still_open(join_pairs(find_candidates(kinds, texts), proposed))
    first_cosines = dots(*texts, *by_text)
    pairs = ScoredPairs.of(by_text, first_cosines, np.zeros(len(first_cosines)), first_cosines)
    if not (len(first.edges) and len(second.edges)):
        return pairs
    earlier_trust = 0.0
    for rounds_done in range(MAX_ROUNDS):
        trust = np.interp(pairs.margin, TRUSTED_MARGINS, (0, 1)) * np.interp(pairs.score, TRUSTED_SCORES, (0, 1))
        trust[~pairs.is_assigned] = 0
        if rounds_done >= MIN_ROUNDS and trust.sum() <= MIN_GROWTH * earlier_trust:
            break
        earlier_trust = trust.sum()
        trusted = pairs.nodes.where(trust > 0)
        anchors = NodePairs(np.append(trusted.left, known.left), np.append(trusted.right, known.right))
        links = _link_vectors(first, second, anchors, np.append(trust[trust > 0], np.ones(len(known.left))))
        attainable = _attainable_structure(links, anchors)
        links = _shared_columns(*links)

        settled = pairs.nodes.where(pairs.is_assigned & (pairs.margin > SETTLED_FROM))
        by_links = still_open(find_candidates(kinds, _shared_columns(*links, MAX_SHARERS), settled))
        nodes = join_pairs(by_text, by_links, settled)
        text = np.full(len(nodes.left), np.nan)
        text[np.searchsorted(nodes.codes, by_text.codes)] = first_cosines
        text[np.isnan(text)] = dots(*texts, *nodes.where(np.isnan(text)))
        structure = dots(*links, *nodes)
        pairs = ScoredPairs.of(nodes, text, structure, score=text + structure_share * (structure - attainable * text))
    return pairs


def _attainable_structure(links: Matrices, anchors: NodePairs) -> float:
    """The structural similarity that a well linked pair could reach. Without links, texts keep their weight."""
    if not len(anchors.left):
        return 0.0
    ours, theirs = (vectors.power(2).sum(axis=1).A1[nodes] for vectors, nodes in zip(links, anchors, strict=True))
    return float(np.sqrt(np.percentile(ours * theirs, 75)))


def _shared_columns(ours: sparse.csr_matrix, theirs: sparse.csr_matrix, max_sharers: float = np.inf) -> Matrices:
    """Only the columns that both use. The others add nothing to a product, and push its tables out of the cache."""
    uses = ours.getnnz(axis=0), theirs.getnnz(axis=0)
    kept = np.flatnonzero((np.minimum(*uses) > 0) & (np.maximum(*uses) <= max_sharers))
    return ours[:, kept], theirs[:, kept]


def _link_vectors(first: Side, second: Side, anchors: NodePairs, trust: Floats) -> Matrices:
    """Each node by the anchors that it is linked to, and by how. IDF favours the links that few nodes have."""
    our_anchors, their_anchors = _anchor_numbers(first, anchors.left), _anchor_numbers(second, anchors.right)
    their_relations = _translate_relations(first, second, our_anchors, their_anchors)
    width = max(1 << 17, 4 * (len(first.edges) + len(second.edges)))
    matrices = (
        _count_links(first, first.edges[:, 1], our_anchors, trust, width),
        _count_links(second, their_relations, their_anchors, trust, width),
    )
    idf = inverse_frequencies(*matrices)
    unseen = UNSEEN_LINKS * np.log1p((len(first.kinds) + len(second.kinds)) / 2)
    for matrix in matrices:
        matrix.data = (np.sqrt(matrix.data) * idf[matrix.indices]).astype(np.float32)
        rows = owners_of(matrix.indptr)
        matrix.data /= np.sqrt(np.bincount(rows, matrix.data**2) + unseen**2)[rows]
    return matrices


def _anchor_numbers(side: Side, anchored: Ints) -> Ints:
    """For each node, the number of the anchor that it is part of, or -1."""
    numbers = np.full(len(side.kinds), -1)
    numbers[anchored] = np.arange(len(anchored))
    return numbers


def _count_links(side: Side, relations: Ints, anchor_of: Ints, trust: Floats, width: int) -> sparse.csr_matrix:
    """Hashed features of each edge: its anchor with its relation, its anchor alone, and its relation alone."""
    nodes, anchors = side.edges[:, 0], anchor_of[side.edges[:, 2]]
    is_anchored = anchors >= 0
    anchors = anchors[is_anchored]
    keys = [combine(anchors, relations[is_anchored], 0), combine(anchors, anchors, 1), combine(relations, relations, 2)]
    values = np.concatenate([trust[anchors], trust[anchors], np.full(len(nodes), BARE_RELATION)])
    rows = np.concatenate([nodes[is_anchored], nodes[is_anchored], nodes])
    return sparse.csr_matrix((values, (rows, (np.concatenate(keys) >> 20) % width)), (len(side.kinds), width))


def _translate_relations(first: Side, second: Side, our_anchors: Ints, their_anchors: Ints) -> Ints:
    """The relation of each of the second graph's edges, as the first's that most often joins the same anchors."""
    our_ends, our_relations = _edges_between_anchors(first, our_anchors)
    their_ends, their_relations = _edges_between_anchors(second, their_anchors)
    _, our_edges, their_edges = np.intersect1d(our_ends, their_ends, return_indices=True)
    our_keys, _ = first.relations
    their_keys, their_places = second.relations
    parallel, counts = np.unique(
        their_relations[their_edges] * len(our_keys) + our_relations[our_edges], return_counts=True
    )
    theirs, ours = np.divmod(parallel[np.argsort(counts, kind="stable")], len(our_keys))
    translations = their_keys.copy()
    translations[theirs] = our_keys[ours]  # the last, and so the most frequent, stays
    translated: Ints = np.where(np.isin(their_keys, our_keys), their_keys, translations)[their_places]
    return translated


def _edges_between_anchors(side: Side, anchor_of: Ints) -> tuple[Ints, Ints]:
    """For each edge that joins two anchors: a key for that pair of anchors, and the number of its relation."""
    starts, ends = anchor_of[side.edges[:, 0]], anchor_of[side.edges[:, 2]]
    joins_anchors = (starts >= 0) & (ends >= 0)
    _, relations = side.relations
    return combine(starts[joins_anchors], ends[joins_anchors], 0), relations[joins_anchors]
