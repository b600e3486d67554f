"""The profile of a graph: its vocabulary and its reader's language, and what follows from the two."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

from models.graph import lexicon, paths
from models.graph.description import Links, Node
from models.graph.terms import is_iri, key_of, local_name
from models.graph.vocabulary import Conventions, Role, Vocabulary, is_noise, label_holder
from models.graph.wording import (
    best_label,
    class_name,
    incoming_label,
    name_from_iri,
    plain_words,
    readable_literal,
    words_from_iri,
    words_of,
)

MAX_CLASS_TUPLES = 20_000
MAX_RIVAL_NAMES = 10
"""A web site that is given more names than this stands for many bodies, and is better known by its address."""
_NEEDLESS_VERB = re.compile(r"^(?:has or had|is or was|has(?! parts?$| been | \w+ed\b)) (?=\S)")
_CLAUSE_ENDINGS = (" by", " of", " to", " in", " at")
"""A step that ends so, such as "was produced by", cannot be put before another."""


class Relation(NamedTuple):
    """A predicate or path, seen from its subject or from its object."""

    predicate: str
    incoming: bool
    role: Role
    name: str
    """The local name, which the same idea often shares between vocabularies. A path has one for each step."""


class GraphProfile:
    """Turns triples into nodes, relations and labels."""

    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self.vocabulary = vocabulary
        self.language = language
        self._is_english = language.partition("-")[0] == "en"
        self._value_labels = vocabulary.standards.value_labels
        self._label_order = {path: place for place, path in enumerate(vocabulary.predicates[Role.LABEL])}
        self._node_roles = {
            path: role
            for role in (Role.LABEL, Role.TYPE, Role.SUPERCLASS, Role.CATEGORY)
            for path in vocabulary.predicates[role]
        }
        self._relations: dict[tuple[str, bool], Relation | None] = {}
        # Few nodes differ in their types, so they can share the tuples.
        self._classes: dict[tuple[str, ...], tuple[str, ...]] = {}

    def with_conventions(self, conventions: Conventions) -> "GraphProfile":
        """The same settings and language, for a graph with these conventions."""
        if conventions == self.vocabulary.conventions:
            return self
        return GraphProfile(self.vocabulary.with_conventions(conventions), self.language)

    def relation(self, path: str, incoming: bool) -> Relation | None:
        """The relation for a predicate or path, or None if that is bookkeeping."""
        if (path, incoming) not in self._relations:
            name = "/".join(local_name(step.predicate) for step in paths.steps_of(path))
            relation = Relation(path, incoming, self.vocabulary.role(path), name)
            self._relations[path, incoming] = None if self.vocabulary.is_bookkeeping(path) else relation
        return self._relations[path, incoming]

    def node_links(self, outgoing: Links) -> Links:
        """The part of a node's triples that is needed of a neighbour, once its names have been folded."""
        return {path: values for path, values in outgoing.items() if path in self._node_roles}

    def node(self, iri: str, outgoing: Links) -> Node:
        """Make a node from its triples, in which its names have been folded."""
        node = Node(key_of(iri), "", hidden=is_noise(iri))
        naming = []
        for path, values in outgoing.items():
            role = self._node_roles.get(path)
            if role is None:
                continue
            if role is Role.LABEL:
                naming.append(path)
            elif role is Role.TYPE:
                node.types += self._class_tuple(values)
            elif role is Role.CATEGORY:
                node.categories += tuple(values)
            else:
                node.parents += self._class_tuple(values)
        if len(naming) == 1:
            names = outgoing[naming[0]]
            is_undecided = len(names) > MAX_RIVAL_NAMES and all(name[-1] == '"' for name in names)
            node.label = "" if is_undecided and _is_site(iri) else best_label(names, self.language)
        elif naming:
            naming.sort(key=self._label_order.__getitem__)
            node.label = best_label((term for path in naming for term in outgoing[path]), self.language)
        else:
            node.label = self._value_labels.get(iri, "")
        node.checksum = crc32(" ".join((node.label, *node.types, *node.categories, *node.parents)).encode())
        return node

    def types(self, outgoing: Links) -> tuple[str, ...]:
        """The classes that a node is stated to have."""
        return self._class_tuple(self.vocabulary.terms(outgoing, Role.TYPE))

    def _class_tuple(self, values: list[str]) -> tuple[str, ...]:
        given = tuple(values)
        classes = self._classes.get(given)
        if classes is None:
            if len(self._classes) > MAX_CLASS_TUPLES:
                self._classes.clear()
            classes = self._classes[given] = tuple(iri for iri in values if is_iri(iri) and not is_noise(iri))
        return classes

    def value_label(self, term: str, node: Node) -> str:
        """What a reader sees of an entity or a literal."""
        return node.label or (readable_literal(term, self.language) if term[0] == '"' else name_from_iri(term))

    def class_label(self, iri: str, node: Node) -> str:
        """What a reader sees of a class: "Man-Made Object" for `E22_Man-Made_Object`."""
        return class_name(iri, node.label)

    def relation_label(self, relation: Relation, holder: Node) -> str:
        """What a reader sees of a relation. `holder` is the node that `predicate_node` gives for it."""
        standards, path = self.vocabulary.standards, relation.predicate
        label = holder.label if " " in path and holder.label else self._predicate_label(path, holder)
        if not relation.incoming or path.startswith(paths.ASIDE):
            return label
        plain = paths.without_notes(path)
        is_standard = label == standards.labels.get(plain, label) and self._is_english
        return (is_standard and standards.inverse_labels.get(plain)) or incoming_label(label, self.language)

    def predicate_node(self, path: str, nodes: Mapping[str, Node]) -> Node:
        """The node that carries a predicate's or path's label. `nodes` must have those of `label_holders(path)`."""
        if " " not in path:
            return nodes[label_holder(path)]
        label = self._path_label(path, nodes)
        return Node(key_of(path), label, checksum=crc32(label.encode()))

    def _predicate_label(self, predicate: str, holder: Node) -> str:
        standard = self.vocabulary.standards.labels.get(predicate)
        if standard and (self._is_english or not holder.label):
            return standard
        return plain_words(holder.label) or _NEEDLESS_VERB.sub("", words_from_iri(predicate))

    def _note_label(self, notes: tuple[str, ...], nodes: Mapping[str, Node], is_role: bool) -> str:
        """The first of the notes that can be put in words."""
        for note in notes:
            label = paths.note_text(note) or self.vocabulary.standards.labels.get(note) or nodes[note].label
            if not label and not any(map(str.isdigit, words_of(note))):
                label = words_of(note)
            if label:
                return label if is_role or label.isupper() else plain_words(label).lower()
        return ""

    def _path_label(self, path: str, nodes: Mapping[str, Node]) -> str:
        """A helper's role names the path. Else a standard does, or the last two steps that say something."""
        steps = paths.steps_of(path.removeprefix(paths.ASIDE + " "))
        has_role = any(self._note_label(step.roles, nodes, is_role=True) for step in steps)
        standard = self.vocabulary.standards.labels.get(paths.without_notes(path))
        if standard and not has_role:
            return standard
        labels = [self._predicate_label(step.predicate, nodes[label_holder(step.predicate)]) for step in steps]
        parts = []
        for step, label in zip(steps, labels, strict=True):
            if role := self._note_label(step.roles, nodes, is_role=True):
                parts = [role]
            elif not lexicon.VAGUE.search(words_of(step.predicate)):
                parts.append(label)
            elif not has_role and (kind := self._note_label(step.kinds, nodes, is_role=False)):
                parts.append(kind)
        if has_role and standard:
            return parts[0]
        *first, last = parts[-2:] or labels[-1:]
        if first and (first[0] in last or last + " value" == first[0] or first[0].endswith(_CLAUSE_ENDINGS)):
            return last
        return " ".join(part.removeprefix("has ").removeprefix("is in ") for part in (*first, last)) if first else last


def _is_site(iri: str) -> bool:
    return iri.rstrip("/").count("/") == 2


def label_holders(path: str) -> list[str]:
    """The nodes whose labels are needed to label a predicate or path."""
    return [label_holder(iri) for iri in paths.iris_in(path)]


def ancestors(iri: str, nodes: Mapping[str, Node]) -> set[str]:
    """All superclasses of `iri` that `nodes` knows of. Cycles are harmless."""
    found, frontier = {iri}, [iri]
    while frontier:
        if node := nodes.get(frontier.pop()):
            frontier += [parent for parent in node.parents if parent not in found]
            found.update(node.parents)
    return found - {iri}
