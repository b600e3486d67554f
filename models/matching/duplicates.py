"""The entities that one graph or table has several times."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from scipy.special import expit

from models.arrays import Flags, Floats, Ints
from models.graph.network import Network
from models.graph.vocabulary import Role
from models.matching import NO_DECISIONS, Decisions
from models.matching.comparison import Comparer, Comparison, pair_dots
from models.matching.known import Known, known_within
from models.matching.pairs import NO_PAIRS, NodePairs, join_pairs
from models.matching.records import Records, as_records, members_of
from models.matching.results import Match
from models.text.vectors import search, tf_idf

CANDIDATES = 10
MAX_BLOCK = 400
"""Entities that are chained by similar pairs are all compared with each other, up to this many at a time."""

# Chosen on the sets of `benchmarks.matching --parts duplicates`, and on unions of the pairs of graphs of `instances`.
THRESHOLDS = np.linspace(0.55, 0.85, 31)
USUAL_THRESHOLD = 0.7
"""Where the threshold lies when a graph has too few similar pairs to show a gap."""
BANDWIDTH = 0.06
SOFTNESS = 0.07
"""The rise in similarity that multiplies the odds of a pair by e."""
SHARED_IDENTIFIER = 0.05
OTHER_IDENTIFIER = -0.1
"""For a pair in which each has a code, such as a telephone number or a range of pages, that the other lacks."""
MIN_TEXT = 0.2
"""Pairs whose texts have a lower cosine are not compared."""

_STATED = 2.0
"""The similarity of a pair that the graph says is the same, above any that is measured."""


def find_duplicates(network: Network, of_class: str | None = None, decisions: Decisions = NO_DECISIONS) -> list[Match]:
    """Group the entities that are the same, and match each to its group's representative.

    The representative is the member with the most values. No group holds both entities of a rejected pair.
    """
    network = as_records(network)
    wanted = members_of(network, of_class)
    members = np.flatnonzero(wanted)
    if len(members) < 2:
        return []
    scorer = _Scorer(network, wanted, known_within(network, decisions))
    queries, results = search(scorer.texts[members], scorer.texts[members].tocsc(), CANDIDATES)
    near = _ordered(NodePairs(members[queries], members[results]), scorer.stated)
    similarities = scorer.similarities(near)
    blocks = list(_blocks(near, similarities, THRESHOLDS[0], len(network.iris)))
    if not blocks:
        return []

    within = [block[np.array(np.triu_indices(len(block), 1))] for block in blocks]
    compared = scorer.similarities(NodePairs(*np.hstack(within)))
    condensed = np.split(compared, np.cumsum([pairs.shape[1] for pairs in within])[:-1])
    trees = [linkage(_STATED - block_similarities, "average") for block_similarities in condensed]
    # Entities that joined no block still show how similar distinct ones are.
    best = np.zeros(len(network.iris))
    for nodes in near:
        np.maximum.at(best, nodes, similarities)
    alone = best[np.setdiff1d(members, np.concatenate(blocks))]
    threshold = choose_threshold(np.concatenate([alone, *(_STATED - tree[:, 2] for tree in trees)]))

    matches = []
    for block, block_similarities, tree in zip(blocks, condensed, trees, strict=True):
        groups, square = fcluster(tree, _STATED - threshold, "distance"), squareform(block_similarities)
        for group in np.flatnonzero(np.bincount(groups) > 1):
            places = np.flatnonzero(groups == group)
            matches += _matches(network, block[places], square[np.ix_(places, places)], threshold)
    return matches


def duplicate_probabilities(text: Floats, comparison: Comparison) -> Floats:
    """Return the probability that each pair is the same thing, whatever other partners its nodes have."""
    similarities = _similarity(text, comparison)
    probabilities: Floats = expit((similarities - choose_threshold(similarities)) / SOFTNESS)
    return probabilities


def choose_threshold(similarities: Floats) -> float:
    """Return the similarity that parts duplicates from distinct entities: the one with the fewest pairs near it."""
    density = np.exp(-0.5 * ((similarities[:, None] - THRESHOLDS) / BANDWIDTH) ** 2).sum(axis=0)
    reluctance = ((THRESHOLDS - USUAL_THRESHOLD) / 0.1) ** 2
    return float(THRESHOLDS[np.argmin(density + reluctance)])


def _similarity(text: Floats, comparison: Comparison) -> Floats:
    found = comparison.summary
    mean = (text + found["field_agreement"] + found["contained_most"]) / 3
    shared = found["identifiers_found"]
    mean += SHARED_IDENTIFIER * shared + OTHER_IDENTIFIER * found["identifiers_missing"] * (1 - shared / 2)
    return np.where(comparison.is_contradicted, 0, mean)


class _Scorer:
    """The similarity of pairs of entities of one graph, with what the graph and the user say about them."""

    def __init__(self, network: Network, wanted: Flags, known: Known) -> None:
        records = Records(network, with_links=True)
        (self.texts,) = tf_idf(records.text)
        self._comparer = Comparer((records, records), (wanted, wanted), NO_PAIRS)
        self.stated = _ordered(known.same.where(wanted[known.same.left] & wanted[known.same.right]))
        self._rejected = known.different
        # An entity that is linked to another, as a sequel or a part is, is not that other.
        self._linked = _ordered(NodePairs(*network.adjacency(network.with_role(Role.BOOKKEEPING)).nonzero()))
        self._types = _types_of(network)

    def similarities(self, pairs: NodePairs) -> Floats:
        text = pair_dots(self.texts, self.texts, *pairs)
        is_typed = self._types.getnnz(axis=1) > 0
        types_agree = ~is_typed[pairs.left] | ~is_typed[pairs.right] | (pair_dots(self._types, self._types, *pairs) > 0)
        is_compared = (text >= MIN_TEXT) & types_agree & ~pairs.among(self._linked)
        similarities = np.zeros(len(text))
        similarities[is_compared] = _similarity(text[is_compared], self._comparer.compare(pairs.where(is_compared)))
        similarities[pairs.among(self.stated)] = _STATED
        similarities[pairs.among(self._rejected)] = -_STATED * MAX_BLOCK**2  # outweighs all that two groups share
        return similarities


def _types_of(network: Network) -> sparse.csr_matrix:
    type_edges = network.edges[np.isin(network.edges[:, 1], network.with_role(Role.TYPE))]
    cells = type_edges[:, 0], type_edges[:, 2]
    return sparse.csr_matrix((np.ones(len(type_edges), np.float32), cells), (len(network.iris),) * 2)


def _ordered(*parts: NodePairs) -> NodePairs:
    """The distinct pairs of different nodes, each with its lower node on the left."""
    pairs = join_pairs(*(NodePairs(np.minimum(*part), np.maximum(*part)) for part in parts))
    return pairs.where(pairs.left != pairs.right)


def _blocks(pairs: NodePairs, similarities: Floats, threshold: float, node_count: int) -> Iterator[Ints]:
    """The sets of nodes that are chained by pairs of at least this similarity. Large ones split at a higher one."""
    linked = pairs.where(similarities >= threshold)
    graph = sparse.csr_matrix((np.ones(len(linked.left), bool), tuple(linked)), (node_count, node_count))
    _, components = connected_components(graph, directed=False)
    sizes = np.bincount(components)
    is_large = sizes[components] > MAX_BLOCK
    nodes = np.flatnonzero((sizes[components] > 1) & (~is_large | (threshold > THRESHOLDS[-1])))
    nodes = nodes[np.argsort(components[nodes], kind="stable")]
    for component in np.split(nodes, np.flatnonzero(np.diff(components[nodes])) + 1):
        if len(component):
            yield from np.array_split(component, -(-len(component) // MAX_BLOCK))
    if is_large.any() and threshold <= THRESHOLDS[-1]:
        is_inside = is_large[pairs.left]
        yield from _blocks(pairs.where(is_inside), similarities[is_inside], threshold + 0.05, node_count)


def _matches(network: Network, group: Ints, similarities: Floats, threshold: float) -> list[Match]:
    """Match each member to the representative. Its confidence follows from its mean similarity to the others."""
    iris = [network.iris[node] for node in group]
    representative = min(iris, key=lambda iri: (-sum(map(len, network.outgoing.get(iri, {}).values())), iri))
    means = np.maximum(similarities.sum(axis=1) / (len(group) - 1), threshold)
    confidences = expit((means - threshold) / SOFTNESS).round(4).tolist()
    return [
        Match(iri, representative, confidence, "instance", True, network.label(iri), network.label(representative))
        for iri, confidence in zip(iris, confidences, strict=True)
        if iri != representative
    ]
