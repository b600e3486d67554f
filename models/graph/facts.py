"""A batch of descriptions as one table, so that models work on arrays and read each term once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np

from models.arrays import Flags, Ints, combine, owners_of, starts_of
from models.graph.description import Description, Node, Trail
from models.graph.profile import GraphProfile, Relation, label_holders
from models.graph.terms import key_of, to_ntriples, unit_of
from models.graph.vocabulary import Role
from models.graph.wording import language_rank, readable_quantity

NodeFinder = Callable[[Collection[str]], Mapping[str, Node]]
_NO_NODE = Node(0, "")
LONG_TEXT = 160
UNTAGGED = 99


@dataclass
class Facts:
    """The fact table: one row for each fact that is no bookkeeping, in the order of the descriptions.

    An entity's rows are `starts[i]:starts[i + 1]`: outgoing first, sorted by predicate and value.
    """

    descriptions: Sequence[Description]
    profile: GraphProfile
    starts: Ints
    relation: Ints
    """For each row, a position in `relations`."""
    value: Ints
    """For each row, a position in `terms` and `nodes`."""
    relations: list[Relation]
    predicate_nodes: list[Node]
    terms: list[str]
    nodes: list[Node]
    language_ranks: Ints
    """For each term, how well its language suits the reader, from 0. A term with no language has `UNTAGGED`."""

    @cached_property
    def entity(self) -> Ints:
        """For each row, a position in `descriptions`."""
        return owners_of(self.starts)

    @cached_property
    def run_starts(self) -> Ints:
        """Where each run starts. A run is the rows of one entity with one relation."""
        changes = np.diff(self.entity * len(self.relations) + self.relation, prepend=-1)
        return np.append(np.flatnonzero(changes), len(changes))

    @cached_property
    def run_numbers(self) -> Ints:
        """For each row, the number of its run."""
        return owners_of(self.run_starts)

    @cached_property
    def run_sizes(self) -> Ints:
        """For each row, how many values its entity has for its relation."""
        return np.diff(self.run_starts)[self.run_numbers]

    @cached_property
    def is_long_text(self) -> Flags:
        """For each term, whether it is too long to read at a glance."""
        is_long: Flags = np.fromiter(map(len, self.terms), np.int64) > LONG_TEXT
        is_long[self.node_keys != 0] = False
        return is_long

    @cached_property
    def entity_keys(self) -> Ints:
        """For each entity, its key."""
        return np.array([key_of(description.iri) for description in self.descriptions], np.int64)

    @cached_property
    def node_keys(self) -> Ints:
        """For each term, its key if it is an IRI, else 0."""
        return np.array([node.key for node in self.nodes], np.int64)

    @cached_property
    def category_counts(self) -> Ints:
        """For each term, how many categories it has. Where it has none, its types stand in."""
        return np.array([len(node.categories or node.types) for node in self.nodes], np.int32)

    @cached_property
    def relation_labels(self) -> list[str]:
        """For each relation, what a reader sees of it."""
        return list(map(self.profile.relation_label, self.relations, self.predicate_nodes))

    @cached_property
    def label_groups(self) -> Ints:
        """For each row, a number that it shares with its entity's rows that a reader sees under the same label."""
        numbers: dict[str, int] = {}
        of_relations = np.array([numbers.setdefault(label, len(numbers)) for label in self.relation_labels], np.int64)
        return self.entity * len(numbers) + of_relations[self.relation]

    def where_relation(self, test: Callable[[Relation], bool]) -> Flags:
        """For each row, whether its relation passes the test."""
        passes: Flags = np.array([test(relation) for relation in self.relations], bool)
        return passes[self.relation]

    def has_role(self, role: Role) -> Flags:
        """For each row, whether it is an outgoing fact with that role."""
        return self.where_relation(lambda relation: relation.role is role and not relation.incoming)

    def neighbour_checksums(self) -> list[int]:
        """For each entity, a number that changes when one of its neighbours' or predicates' nodes does."""
        of_values = _checksums(self.nodes)[self.value]
        of_predicates = _checksums(self.predicate_nodes)[self.relation]
        running = starts_of(combine(of_values, of_predicates, salt=0))
        checksums: list[int] = np.diff(running[self.starts]).tolist()
        return checksums

    @cached_property
    def names(self) -> list[str]:
        """What each entity is called."""
        pairs = zip(self.descriptions, self.own_nodes, strict=True)
        return [self.profile.value_label(description.iri, node) for description, node in pairs]

    @cached_property
    def own_nodes(self) -> list[Node]:
        """Each entity as a node."""
        return [self.profile.node(record.iri, record.outgoing) for record in self.descriptions]

    @cached_property
    def has_trails(self) -> bool:
        """Whether any fact passes through a helper node."""
        return any(description.trails for description in self.descriptions)

    def trail(self, row: int) -> Trail | None:
        """The way through helper nodes to a row's value, if the row is not one plain triple."""
        relation, trails = self.relations[self.relation[row]], self.descriptions[self.entity[row]].trails
        return trails.get((relation.incoming, relation.predicate, self.terms[self.value[row]])) if trails else None

    def triple(self, row: int) -> str:
        """The entity's own triple of a row, as a line of N-Triples."""
        relation, trail = self.relations[self.relation[row]], self.trail(row)
        if trail:
            return to_ntriples(*trail.triples[-1 if relation.incoming else 0])
        iri, value = self.descriptions[self.entity[row]].iri, self.terms[self.value[row]]
        subject, value = (value, iri) if relation.incoming else (iri, value)
        return to_ntriples(subject, relation.predicate, value)

    def path(self, row: int) -> str:
        """All the triples of a row, as lines of N-Triples."""
        trail = self.trail(row)
        return "\n".join(to_ntriples(*triple) for triple in trail.triples) if trail else self.triple(row)


def _checksums(nodes: Sequence[Node]) -> Ints:
    """Each node's checksum mixed with its key, so that a sum changes when two nodes swap their labels."""
    keys = np.array([node.key for node in nodes], np.int64)
    checksums = np.array([node.checksum for node in nodes], np.int64)
    return combine(np.ones_like(keys), keys ^ checksums, salt=0)


def tabulate(descriptions: Sequence[Description], profile: GraphProfile, find_nodes: NodeFinder) -> Facts:
    """Make the fact table of these records. Bookkeeping, hidden nodes and other languages are left out."""
    relations: list[Relation] = []
    numbers: tuple[dict[str, int], dict[str, int]] = ({}, {})
    run_relations: list[int] = []
    run_sizes: list[int] = []
    values: list[str] = []
    ends = [0]
    for description in descriptions:
        for incoming in (False, True):
            known = numbers[incoming]
            for predicate, terms in (description.incoming if incoming else description.outgoing).items():
                number = known.get(predicate)
                if number is None:
                    relation = profile.relation(predicate, incoming)
                    number = known[predicate] = len(relations) if relation else -1
                    if relation:
                        relations.append(relation)
                if number >= 0:
                    run_relations.append(number)
                    run_sizes.append(len(terms))
                    values += terms
        ends.append(len(values))

    terms = list(dict.fromkeys(values))
    positions = dict(zip(terms, range(len(terms)), strict=True))
    value = np.fromiter(map(positions.__getitem__, values), np.int32, len(values))
    holders = [holder for relation in relations for holder in label_holders(relation.predicate)]
    has_paths = any(description.trails for description in descriptions)
    units = {term: unit for term in terms if term[0] == '"' and (unit := unit_of(term))} if has_paths else {}
    found = find_nodes([term for term in (*terms, *units.values()) if term[0] != '"'] + holders)
    nodes = [_NO_NODE if term[0] == '"' else found[term] for term in terms]
    for term, unit in units.items():
        label = readable_quantity(term, found.get(unit, _NO_NODE).label)
        nodes[positions[term]] = Node(0, label, hidden=not label, checksum=crc32(label.encode()))
    kept = ~np.array([node.hidden for node in nodes], bool)[value]
    ranks = _language_ranks(terms, profile.language)
    kept &= _in_best_language(ranks[value], starts_of(np.array(run_sizes, np.int64)))
    return Facts(
        descriptions=descriptions,
        profile=profile,
        starts=starts_of(kept.astype(np.int64))[ends],
        relation=np.repeat(np.array(run_relations, np.int32), run_sizes)[kept],
        value=value[kept],
        relations=relations,
        predicate_nodes=[profile.predicate_node(relation.predicate, found) for relation in relations],
        terms=terms,
        nodes=nodes,
        language_ranks=ranks,
    )


def _language_ranks(terms: list[str], language: str) -> Ints:
    tagged = [position for position, term in enumerate(terms) if term[0] == '"' and term[-1] not in '">']
    ranks = np.full(len(terms), UNTAGGED)
    ranks[tagged] = [language_rank(terms[position].rpartition("@")[2], language) for position in tagged]
    return ranks


def _in_best_language(ranks: Ints, run_starts: Ints) -> Flags:
    """For each row, whether it has no language or the best that its predicate offers the reader."""
    best = np.minimum.reduceat(ranks, run_starts[:-1])[owners_of(run_starts)]
    kept: Flags = (ranks == best) | (ranks == UNTAGGED)
    return kept
