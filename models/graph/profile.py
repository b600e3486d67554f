"""A graph as one user reads it: with a vocabulary profile and in a language."""

from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

from models.graph.description import Links, Node
from models.graph.terms import is_iri, key_of, local_name
from models.graph.vocabulary import Role, Vocabulary, is_noise
from models.graph.wording import best_label, incoming_label, name_from_iri, readable_literal, words_from_iri

_PLAIN_NAMES = {"altLabel": "also called", "prefLabel": "name"}


class Relation(NamedTuple):
    """A predicate, seen from its subject or from its object."""

    predicate: str
    incoming: bool
    role: Role
    name: str
    """The local name, which the same idea often shares between vocabularies."""


class GraphProfile:
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self.vocabulary = vocabulary
        self.language = language
        self._label_order = {each: place for place, each in enumerate(vocabulary.predicates[Role.LABEL])}
        self._relations: dict[tuple[str, bool], Relation | None] = {}
        # Few nodes differ in their types, so they can share the tuples.
        self._classes: dict[tuple[str, ...], tuple[str, ...]] = {}

    def relation(self, predicate: str, incoming: bool) -> Relation | None:
        """None for bookkeeping."""
        if (predicate, incoming) not in self._relations:
            relation = Relation(predicate, incoming, self.vocabulary.role(predicate), local_name(predicate))
            self._relations[predicate, incoming] = None if self.vocabulary.is_bookkeeping(predicate) else relation
        return self._relations[predicate, incoming]

    def node_links(self, outgoing: Links) -> Links:
        """The part of `outgoing` that `node` reads."""
        roles = self.vocabulary.node_roles
        return {predicate: values for predicate, values in outgoing.items() if predicate in roles}

    def node(self, iri: str, outgoing: Links) -> Node:
        roles = self.vocabulary.node_roles
        node = Node(key_of(iri), "", (), (), (), is_noise(iri))
        labelled = []
        for predicate, values in outgoing.items():
            role = roles.get(predicate)
            if role is None:
                continue
            if role is Role.LABEL:
                labelled.append(predicate)
            elif role is Role.TYPE:
                node.types += self._class_tuple(values)
            elif role is Role.CATEGORY:
                node.categories += tuple(values)
            else:
                node.parents += self._class_tuple(values)
        if len(labelled) == 1:
            node.label = best_label(outgoing[labelled[0]], self.language)
        elif labelled:
            labelled.sort(key=self._label_order.__getitem__)
            node.label = best_label((term for each in labelled for term in outgoing[each]), self.language)
        node.checksum = crc32(" ".join((node.label, *node.types, *node.categories, *node.parents)).encode())
        return node

    def types(self, outgoing: Links) -> tuple[str, ...]:
        return sum(
            (self._class_tuple(outgoing[each]) for each in self.vocabulary.predicates[Role.TYPE] if each in outgoing),
            (),
        )

    def _class_tuple(self, values: list[str]) -> tuple[str, ...]:
        given = tuple(values)
        classes = self._classes.get(given)
        if classes is None:
            if len(self._classes) > 20_000:
                self._classes.clear()
            classes = self._classes[given] = tuple(each for each in values if is_iri(each) and not is_noise(each))
        return classes

    def value_label(self, term: str, node: Node) -> str:
        return readable_literal(term, self.language) if term[0] == '"' else node.label or name_from_iri(term)

    def relation_label(self, relation: Relation, holder: Node) -> str:
        label = holder.label or _PLAIN_NAMES.get(relation.name) or words_from_iri(relation.predicate)
        return incoming_label(label, self.language) if relation.incoming else label


def ancestors(iri: str, nodes: Mapping[str, Node]) -> set[str]:
    """All superclasses of `iri` that `nodes` knows of. Cycles are harmless."""
    found, frontier = {iri}, [iri]
    while frontier:
        if node := nodes.get(frontier.pop()):
            frontier += [parent for parent in node.parents if parent not in found]
            found.update(node.parents)
    return found - {iri}
