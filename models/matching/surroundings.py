"""What two entities' classes, relations and neighbours' names say about them, whether or not the neighbours match.

This is what tells namesakes apart: the album from the town, and the Decatur in Alabama from the one in Georgia.
"""

import numpy as np
from scipy import sparse

from models.arrays import Floats
from models.graph.vocabulary import Role
from models.matching.comparison import pair_dots, scale_columns
from models.matching.pairs import NodePairs
from models.matching.records import Records
from models.text.vectors import inverse_frequencies, tf_idf

MAX_TRAITS = 300

# Chosen on the sets of `benchmarks.matching --parts instances`.
PRIOR_PAIRS = 3.0
"""A trait is taken to have been seen in this many pairs at which it said nothing."""
MAX_LOG_RATIO = 2.0


def compare_surroundings(records: tuple[Records, Records], pairs: NodePairs, trusted: NodePairs) -> dict[str, Floats]:
    """Return the evidence for each pair. The `trusted` pairs show which traits of the two graphs go together."""
    first, second = records
    around = _neighbours_words(first), _neighbours_words(second)
    idf = inverse_frequencies(first.name_words + first.qualifiers, second.name_words + second.qualifiers)
    confirmed = []
    for own, their_around, nodes, partners in ((first, around[1], *pairs), (second, around[0], *pairs[::-1])):
        qualifiers = scale_columns(own.qualifiers, idf)
        totals = np.maximum(qualifiers.sum(axis=1).A1[nodes], 1e-9)
        confirmed.append(pair_dots(qualifiers, their_around, nodes, partners) / totals)
    traits = _traits_of(first), _traits_of(second)
    fit = (_fit(*traits, pairs, trusted) + _fit(*traits[::-1], NodePairs(*pairs[::-1]), NodePairs(*trusted[::-1]))) / 2
    ours, theirs = tf_idf(*around)
    return {
        "qualifier_confirmed": np.maximum(*confirmed),
        "neighbours_names": pair_dots(ours, theirs, *pairs),
        "traits_fit": np.maximum(fit, 0),
        "traits_misfit": np.maximum(-fit, 0),
    }


def _neighbours_words(records: Records) -> sparse.csr_matrix:
    """Whether each node has each word in the name of a neighbour."""
    adjacency = records.network.adjacency(records.network.with_role(Role.TYPE))
    return ((adjacency + adjacency.T) @ (records.name_words + records.qualifiers)).sign().tocsr()


def _traits_of(records: Records) -> sparse.csr_matrix:
    """Each node's classes, its relations in either direction, and the words of its qualifier: the commonest ones."""
    network = records.network
    subjects, predicates, objects = network.edges.T
    is_type = np.isin(predicates, network.with_role(Role.TYPE))
    shape = (len(network.iris),) * 2
    outgoing = sparse.csr_matrix((np.ones(len(subjects)), (subjects, np.where(is_type, objects, predicates))), shape)
    incoming = sparse.csr_matrix((np.ones(len(subjects)), (objects, predicates)), shape)
    traits = sparse.hstack([outgoing, incoming, records.qualifiers], "csr", np.float32).sign()
    used, uses = np.unique(traits.indices, return_counts=True)
    return traits[:, np.sort(used[np.argsort(-uses, kind="stable")[:MAX_TRAITS]])]


def _fit(ours: sparse.csr_matrix, theirs: sparse.csr_matrix, pairs: NodePairs, trusted: NodePairs) -> Floats:
    """The log of how much likelier the right node's traits are given the left node's, on average over the traits."""
    ours, theirs = _as_shares(ours), _as_shares(theirs)
    together = (ours[trusted.left].T @ theirs[trusted.right]).toarray()
    usual = (together.sum(axis=0) + 1) / (together.sum() + together.shape[1])
    given = (together + PRIOR_PAIRS * usual) / (together.sum(axis=1, keepdims=True) + PRIOR_PAIRS)
    log_ratios = np.clip(np.log(given / usual), -MAX_LOG_RATIO, MAX_LOG_RATIO).astype(np.float32)
    partners = theirs[pairs.right].tocoo()
    by_node = ours @ log_ratios
    terms = by_node[pairs.left[partners.row], partners.col] * partners.data
    return np.bincount(partners.row, terms, len(pairs.left)).astype(np.float64)


def _as_shares(traits: sparse.csr_matrix) -> sparse.csr_matrix:
    return (sparse.diags(1 / np.maximum(traits.getnnz(axis=1), 1).astype(np.float32)) @ traits).tocsr()
