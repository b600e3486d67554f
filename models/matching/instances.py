"""The same entities in two graphs."""

import numpy as np

from models.arrays import Flags, Ints
from models.graph.network import Network
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from models.matching import Method, topics
from models.matching.profiles import MAX_BORROWED_FROM, count_values, values_of, with_parts
from models.matching.propagation import NO_PAIRS, Pairs, Side, propagate
from models.matching.results import Match, known_pairs, report
from models.text.vectors import tf_idf, unit_rows

STRUCTURE_SHARE = 0.5, 0.3
"""For named entities; and for records, whose texts already hold their neighbours'."""
LEAST_SCORE, CLEAR_MARGIN = 0.12, 0.15
SHARE_OF_TYPICAL = 0.3, 0.7
"""What a pair needs of a clear pair's score: if the graphs have the same entities, and if they have few in common."""
SHARE_FOR_MANY, AS_GOOD = 0.45, 0.9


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
    method: Method = "propagation",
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
    if method == "topics":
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
    accepted = pairs.assigned | _further_partners(pairs) if many else pairs.assigned
    least = _least_score(pairs, pairs.assigned & (wanted[0][pairs.left] > 0), many)
    return report(networks, pairs, accepted & (pairs.score >= least), given, wanted, ("", "instance"))


def _least_score(pairs: Pairs, chosen: Flags, many: bool) -> float:
    """No one threshold suits all graphs, so it follows the pairs that leave no doubt.

    Many weak pairs mean that many entities have no partner, and then a weak pair is more likely to be two of those.
    """
    clear = pairs.score[chosen & (pairs.margin > CLEAR_MARGIN)]
    if not len(clear):
        return 0.5
    typical, (lenient, strict) = float(np.median(clear)), SHARE_OF_TYPICAL
    weak = float(np.mean(pairs.score[chosen] < strict * typical))
    return max(LEAST_SCORE, typical * (SHARE_FOR_MANY if many else min(lenient + weak, strict)))


def _further_partners(pairs: Pairs) -> Flags:
    """Each node of the second graph takes its best partner; one of the first, only if it rivals that partner's best."""
    best = [np.zeros(nodes.max(initial=0) + 1) for nodes in (pairs.left, pairs.right)]
    for scores, nodes in zip(best, (pairs.left, pairs.right), strict=True):
        np.maximum.at(scores, nodes, pairs.score)
    ours, theirs = best[0][pairs.left], best[1][pairs.right]
    further: Flags = (pairs.score == theirs) | ((pairs.score == ours) & (pairs.score >= AS_GOOD * theirs))
    return further
