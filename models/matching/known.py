"""What is known before matching starts: what the graphs state, and what a user has decided."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from models.graph.network import Network
from models.graph.terms import is_iri
from models.graph.vocabulary import expand
from models.matching import NO_DECISIONS, Decisions, IriPair
from models.matching.pairs import Networks, NodePairs

_LOCAL_NAMES = "_:", "urn:kgbrief:table/"
"""Blank nodes, and the rows of two tables that have one file name, are not the same for being called the same."""
_EQUIVALENCES = [
    expand(name) for name in ("owl:sameAs", "owl:equivalentClass", "owl:equivalentProperty", "skos:exactMatch")
]
_DIFFERENT_FROM = [expand("owl:differentFrom")]
_LOOSE_MAPPINGS = [expand(f"skos:{kind}Match") for kind in ("close", "broad", "narrow", "related")]
_MAPPINGS = [*_EQUIVALENCES, *_DIFFERENT_FROM, *_LOOSE_MAPPINGS, expand("rdfs:seeAlso")]


class Known(NamedTuple):
    """The pairs that need no judging."""

    same: NodePairs
    different: NodePairs


def known_between(networks: Networks, decisions: Decisions = NO_DECISIONS) -> Known:
    """Return what is known of the nodes of two graphs. A user's decision overrules what the graphs state."""
    first, second = networks
    stated = _stated(first, _EQUIVALENCES) | _stated(second, _EQUIVALENCES)
    # Two entities that are the same as a third, in some other graph, are the same as each other.
    pointing_at = defaultdict[str, list[str]](list)
    for iri, other in stated:
        if other not in first.outgoing and other not in second.outgoing:
            pointing_at[other].append(iri)
    stated |= {(iris[0], iris[1]) for iris in pointing_at.values() if len(iris) == 2}
    same = {
        (ours, theirs)
        for ours, theirs in _both_ways(stated)
        if ours != theirs and ours in first.outgoing and theirs in second.outgoing
    }
    paired = {iri for pair in same for iri in pair} | mapped_to(first) | mapped_to(second)
    shared = (first.numbers.keys() & second.numbers.keys()) - paired
    same |= {(iri, iri) for iri in shared if not iri.startswith(_LOCAL_NAMES)}
    return _overruled(networks, same, _stated(first, _DIFFERENT_FROM) | _stated(second, _DIFFERENT_FROM), decisions)


def mapped_to(network: Network) -> set[str]:
    """Return the IRIs that a graph maps its own to, and does not describe. They are another graph's entities."""
    return {other for _, other in _stated(network, _MAPPINGS) if other not in network.outgoing}


def known_within(network: Network, decisions: Decisions) -> Known:
    """Return what is known of the nodes of one graph. Each pair is there in both orders."""
    same = _both_ways(_stated(network, _EQUIVALENCES))
    return _overruled((network, network), same, _stated(network, _DIFFERENT_FROM), decisions)


def decided(networks: Networks, decisions: Decisions) -> Known:
    """Return only what a user has decided."""
    return _overruled(networks, set(), set(), decisions)


def _overruled(networks: Networks, same: set[IriPair], different: set[IriPair], decisions: Decisions) -> Known:
    accepted, rejected = _both_ways(decisions.accepted), _both_ways(decisions.rejected)
    different = (_both_ways(different) - accepted) | rejected
    return Known(_numbered(networks, (same | accepted) - different), _numbered(networks, different))


def _stated(network: Network, predicates: list[str]) -> set[IriPair]:
    used = [predicate for predicate in predicates if predicate in network.numbers]
    return {
        (iri, other)
        for predicate in used
        for iri, links in network.outgoing.items()
        for other in links.get(predicate, ())
        if is_iri(iri) and is_iri(other)
    }


def _both_ways(pairs: Iterable[IriPair]) -> set[IriPair]:
    return {ordered for one, other in pairs for ordered in ((one, other), (other, one))}


def _numbered(networks: Networks, pairs: set[IriPair]) -> NodePairs:
    ours, theirs = networks[0].numbers, networks[1].numbers
    rows = sorted((ours[left], theirs[right]) for left, right in pairs if left in ours and right in theirs)
    return NodePairs(*np.array(rows, np.int64).reshape(-1, 2).T)
