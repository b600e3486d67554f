"""The same entities in two graphs."""

import numpy as np
from scipy import sparse

from models.arrays import Ints, ranks_within
from models.graph.network import Network
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from models.matching import topics
from models.matching.propagation import Side, propagate
from models.matching.results import Match, known_pairs, report
from models.text.vectors import count_words, tf_idf, unit_rows
from models.text.words import words

STRUCTURE_SHARE = 0.5, 0.3
"""For named entities; and for records, whose texts already hold their neighbours'."""
LEAST_SCORE, SHARE_OF_TYPICAL = 0.12, 0.45
MAX_BORROWED_FROM, INWARD = 30, 0.3


def _bag(network: Network, iri: str) -> list[str]:
    """Numbers also count whole, since a date or telephone number says more than its pieces."""
    texts = network.names(iri) + network.literals(iri, (Role.LABEL, Role.ALIAS), wanted=False)
    pieces = list(map(words, texts))
    return [word for each in pieces for word in each] + [
        "".join(each) for each in pieces if 1 < len(each) < 5 and each[-1].isdigit()
    ]


def _profiles(network: Network, own: sparse.csr_matrix, is_named: Ints) -> sparse.csr_matrix:
    """A node with no label of its own is a record, and borrows the texts of its parts up to two hops away."""
    outward = network.adjacency(network.with_role(Role.TYPE))
    degrees = outward.getnnz(axis=0) + outward.getnnz(axis=1)
    is_small = (1 - is_named) * (degrees <= MAX_BORROWED_FROM) * 1.0
    step = sparse.diags(is_small) @ (outward + INWARD * outward.T @ sparse.diags(is_small))
    step = step @ sparse.diags(1 / np.sqrt(np.maximum(outward.getnnz(axis=0), 1)))
    near = step @ own
    return own + near + 0.7 * step @ near


def _members(network: Network, of_class: str | None) -> Ints:
    wanted = np.zeros(len(network.iris), np.int64)
    if of_class is None:
        wanted[network.entities()] = 1
        return wanted
    below = {network.numbers.get(of_class, -1)}
    subclass, typed = (
        network.edges[np.isin(network.edges[:, 1], network.with_role(role))] for role in (Role.SUPERCLASS, Role.TYPE)
    )
    while more := set(subclass[np.isin(subclass[:, 2], list(below)), 0].tolist()) - below:
        below |= more
    wanted[typed[np.isin(typed[:, 2], list(below)), 0]] = 1
    return wanted


def both_ways(network: Network, edges: Ints) -> Ints:
    keys = np.array([key_of(iri) for iri in network.iris], np.int64)[edges[:, 1]]
    return np.vstack(
        [np.column_stack([edges[:, 0], keys, edges[:, 2]]), np.column_stack([edges[:, 2], ~keys, edges[:, 0]])]
    )


def match_instances(
    networks: tuple[Network, Network],
    classes: tuple[str | None, str | None],
    by_topics: bool = False,
    many: bool = False,
) -> list[Match]:
    wanted = _members(networks[0], classes[0]), _members(networks[1], classes[1])
    bags = [[_bag(network, iri) for iri in network.iris] for network in networks]
    is_named = [
        np.array([bool(network.literals(iri, (Role.LABEL,))) for iri in network.iris]) * 1 for network in networks
    ]
    profiles = tf_idf(*map(_profiles, networks, (count_words(each, grams=True) for each in bags), is_named))
    sides = []
    for network, texts, members in zip(networks, profiles, wanted, strict=True):
        kinds = members.copy()
        others = network.entities()
        kinds[others[members[others] == 0]] = 2  # matched only so that they can speak for their neighbours
        sides.append(Side(unit_rows(texts), kinds, both_ways(network, network.edges)))
    given = known_pairs(*networks)
    if by_topics:
        with_neighbours = [
            bag + [word for other in adjacency[node].indices[:MAX_BORROWED_FROM] for word in its[other]]
            for network, its in zip(networks, bags, strict=True)
            for adjacency in [network.adjacency(network.with_role(Role.TYPE))]
            for node, bag in enumerate(its)
        ]
        pairs = topics.topic_pairs(sides[0], sides[1], with_neighbours)
        return report(
            networks,
            pairs,
            pairs.assigned & (pairs.score > topics.ACCEPTED_FROM),
            (given[0][:0],) * 2,
            wanted,
            ("", "instance"),
        )
    are_records = bool(2 * is_named[0] @ wanted[0] < wanted[0].sum())
    pairs = propagate(sides[0], sides[1], given, 0.0 if many and are_records else STRUCTURE_SHARE[are_records])
    # No one threshold suits all graphs, so it follows the pairs that leave no doubt.
    is_clear = pairs.assigned & (wanted[0][pairs.left] > 0) & (pairs.margin > 0.15)
    least = max(LEAST_SCORE, SHARE_OF_TYPICAL * np.median(pairs.score[is_clear]) if is_clear.any() else 0.5)
    accepted = pairs.assigned
    if many:
        order = np.argsort(pairs.right, kind="stable")
        accepted = accepted.copy()
        accepted[order] |= ranks_within(pairs.right[order], -pairs.score[order]) == 0
    return report(networks, pairs, accepted & (pairs.score >= least), given, wanted, ("", "instance"))
