"""What is known of an entity, and the little that is known of its neighbours."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from models.graph.terms import Triple

Links = dict[str, list[str]]
"""For each predicate, the terms at its other end. Predicates and terms are sorted and distinct."""

INCOMING_CAP = 100


class Trail(NamedTuple):
    """The way from a record, through helper nodes, to one value."""

    position: int
    """The value's place in its list, from 1, or 0 if it is in none."""
    triples: tuple[Triple, ...]


@dataclass(slots=True)
class Description:
    """The triples of one node. In a record, paths through its helpers stand among the predicates."""

    iri: str
    outgoing: Links
    incoming: Links
    truncated: bool = False
    """Whether some triples were left out."""
    trails: Mapping[tuple[bool, str, str], Trail] = field(default_factory=dict)
    """For each fact that is not one plain triple, by whether it is incoming, its path and its value."""
    uncut_sizes: Mapping[str, int] = field(default_factory=dict)
    """For an incoming predicate that was truncated, how many subjects it has, if that is known."""

    @property
    def size(self) -> int:
        """The number of its facts."""
        own = sum(map(len, self.outgoing.values()))
        return own + sum(map(len, self.incoming.values()))


@dataclass(slots=True)
class Node:
    """A neighbour, class or predicate, as far as a description needs it."""

    key: int
    label: str
    """Its label in the user's language, or empty."""
    types: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    """Its superclasses."""
    hidden: bool = False
    """Whether to leave it out of facts: it would tell a reader nothing, or it was deleted or forgotten."""
    checksum: int = 0
    """Changes when any of the above does."""


def sort_links(links: Links) -> Links:
    """Sort predicates and terms, and drop repeats and predicates with no terms."""
    return {
        predicate: values if len(values) == 1 else sorted(set(values))
        for predicate, values in sorted(links.items())
        if values
    }


def merge(parts: Iterable[Links]) -> Links:
    """Unite what several sources say of one node."""
    merged: Links = {}
    for links in parts:
        for predicate, values in links.items():
            merged.setdefault(predicate, []).extend(values)
    return sort_links(merged)


def merge_by_node(pieces: Iterable[tuple[str, Links]]) -> dict[str, Links]:
    """Unite what is said of each node, and leave out those of which nothing is."""
    merged: dict[str, Links] = {}
    others: dict[str, list[Links]] = {}
    for node, links in pieces:
        if links and merged.setdefault(node, links) is not links:
            others.setdefault(node, []).append(links)
    return merged | {node: merge([merged[node], *more]) for node, more in others.items()}


def invert(outgoing: Mapping[str, Links]) -> dict[str, Links]:
    """Return the incoming triples that these outgoing ones amount to, unsorted."""
    incoming: dict[str, Links] = {}
    for subject, links in outgoing.items():
        for predicate, terms in links.items():
            for term in terms:
                if term[0] != '"':
                    incoming.setdefault(term, {}).setdefault(predicate, []).append(subject)
    return incoming


def truncate_incoming(incoming: Links) -> bool:
    """Keep the first `INCOMING_CAP` terms of each predicate, in place, and tell whether any went."""
    crowded = [values for values in incoming.values() if len(values) > INCOMING_CAP]
    for values in crowded:
        del values[INCOMING_CAP:]
    return bool(crowded)
