"""The same entities in two graphs."""

import numpy as np

from models.arrays import Ints, ranks_within
from models.graph.network import Network
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from models.matching import topics
from models.matching.profiles import MAX_BORROWED_FROM, count_values, values_of, with_parts
from models.matching.propagation import NO_PAIRS, Side, propagate
from models.matching.results import Match, known_pairs, report
from models.text.vectors import tf_idf, unit_rows

STRUCTURE_SHARE = 0.5, 0.3
"""For named entities; and for records, whose texts already hold their neighbours'."""
LEAST_SCORE, SHARE_OF_TYPICAL = 0.12, 0.45


def _members(network: Network, entities: Ints, of_class: str | None) -> Ints:
    wanted = np.zeros(len(network.iris), np.int64)
    if of_class is None:
        wanted[entities] = 1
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
    predicates, places = np.unique(edges[:, 1], return_inverse=True)
    keys = np.array([key_of(network.iris[each]) for each in predicates], np.int64)[places]
    return np.vstack(
        [np.column_stack([edges[:, 0], keys, edges[:, 2]]), np.column_stack([edges[:, 2], ~keys, edges[:, 0]])]
    )


def match_instances(
    networks: tuple[Network, Network],
    classes: tuple[str | None, str | None],
    by_topics: bool = False,
    many: bool = False,
) -> list[Match]:
    entities = [network.entities() for network in networks]
    wanted = _members(networks[0], entities[0], classes[0]), _members(networks[1], entities[1], classes[1])
    values = list(map(values_of, networks))
    is_named = [
        np.array([bool(network.literals(iri, (Role.LABEL,))) for iri in network.iris]) * 1 for network in networks
    ]
    profiles = tf_idf(*map(with_parts, networks, map(count_values, values), is_named))
    sides = []
    for network, texts, members, others in zip(networks, profiles, wanted, entities, strict=True):
        kinds = members.copy()
        kinds[others[members[others] == 0]] = 2  # matched only so that they can speak for their neighbours
        sides.append(Side(unit_rows(texts), kinds, both_ways(network, network.edges)))
    given = known_pairs(*networks)
    if by_topics:
        with_neighbours = [
            [
                word
                for each in (node, *adjacency[node].indices[:MAX_BORROWED_FROM])
                for value in its[each]
                for word in value.words
            ]
            for network, its in zip(networks, values, strict=True)
            for adjacency in [network.adjacency(network.with_role(Role.TYPE))]
            for node in range(len(its))
        ]
        pairs = topics.topic_pairs(sides[0], sides[1], with_neighbours)
        return report(
            networks, pairs, pairs.assigned & (pairs.score > topics.ACCEPTED_FROM), NO_PAIRS, wanted, ("", "instance")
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
