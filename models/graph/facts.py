"""A batch of descriptions as one table, so that models work on arrays and read each term once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Flags, Ints, combine, owners_of, starts_of
from models.graph.description import Description, Node
from models.graph.profile import GraphProfile, Relation
from models.graph.terms import key_of, to_ntriples
from models.graph.vocabulary import Role, label_holder
from models.graph.wording import language_rank

NodeFinder = Callable[[Collection[str]], Mapping[str, Node]]
_NO_NODE = Node(0, "")
LONG_TEXT = 160
_UNTAGGED = 99


@dataclass
class Facts:
    """One row for each triple that is no bookkeeping, in the order of the descriptions.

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

    @cached_property
    def entity(self) -> Ints:
        return owners_of(self.starts)

    @cached_property
    def run_starts(self) -> Ints:
        """A run is the rows of one entity with one relation."""
        changes = np.diff(self.entity * len(self.relations) + self.relation, prepend=-1)
        return np.append(np.flatnonzero(changes), len(changes))

    @cached_property
    def run_numbers(self) -> Ints:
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
        return np.array([key_of(each.iri) for each in self.descriptions], np.int64)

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
        return list(map(self.profile.relation_label, self.relations, self.predicate_nodes))

    def where_relation(self, test: Callable[[Relation], bool]) -> Flags:
        passes: Flags = np.array([test(relation) for relation in self.relations], bool)
        return passes[self.relation]

    def has_role(self, role: Role) -> Flags:
        """For each row, whether it is an outgoing fact with that role."""
        return self.where_relation(lambda each: each.role is role and not each.incoming)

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
        return [self.profile.node(each.iri, each.outgoing) for each in self.descriptions]

    def triple(self, row: int) -> str:
        relation, ends = (
            self.relations[self.relation[row]],
            (self.descriptions[self.entity[row]].iri, self.terms[self.value[row]]),
        )
        return to_ntriples(ends[relation.incoming], relation.predicate, ends[not relation.incoming])


def _checksums(nodes: Sequence[Node]) -> Ints:
    """Each node's checksum mixed with its key, so that a sum changes when two nodes swap their labels."""
    keys = np.array([node.key for node in nodes], np.int64)
    checksums = np.array([node.checksum for node in nodes], np.int64)
    return combine(np.ones_like(keys), keys ^ checksums, salt=0)


def tabulate(descriptions: Sequence[Description], profile: GraphProfile, find_nodes: NodeFinder) -> Facts:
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
                    relations += [relation] if relation else []
                if number >= 0:
                    run_relations.append(number)
                    run_sizes.append(len(terms))
                    values += terms
        ends.append(len(values))

    terms = list(dict.fromkeys(values))
    positions = dict(zip(terms, range(len(terms)), strict=True))
    value = np.fromiter(map(positions.__getitem__, values), np.int32, len(values))
    holders = [label_holder(relation.predicate) for relation in relations]
    found = find_nodes([term for term in terms if term[0] != '"'] + holders)
    nodes = [_NO_NODE if term[0] == '"' else found[term] for term in terms]
    kept = ~np.array([node.hidden for node in nodes], bool)[value]
    kept &= _in_best_language(terms, value, starts_of(np.array(run_sizes, np.int64)), profile.language)
    return Facts(
        descriptions,
        profile,
        starts_of(kept.astype(np.int64))[ends],
        np.repeat(np.array(run_relations, np.int32), run_sizes)[kept],
        value[kept],
        relations,
        [found[holder] for holder in holders],
        terms,
        nodes,
    )


def _in_best_language(terms: list[str], value: Ints, run_starts: Ints, language: str) -> Flags:
    """Of the translations that one predicate offers, only the reader's is a fact worth having."""
    tagged = [position for position, term in enumerate(terms) if term[0] == '"' and term[-1] not in '">']
    ranks = np.full(len(terms), _UNTAGGED)
    ranks[tagged] = [language_rank(terms[position].rpartition("@")[2], language) for position in tagged]
    ranks = ranks[value]
    best = np.minimum.reduceat(ranks, run_starts[:-1])[owners_of(run_starts)]
    kept: Flags = (ranks == best) | (ranks == _UNTAGGED)
    return kept
