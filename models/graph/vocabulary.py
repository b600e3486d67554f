"""The vocabulary: which predicates mean label, type, category and so on, and which nodes are entities."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal

from models.graph import lexicon, paths, standards
from models.graph.description import Links
from models.graph.prefixes import PREFIXES, SCHEMA_ORG, expand
from models.graph.terms import is_iri, parse_literal
from models.graph.wording import words_of

__all__ = ["PREFIXES", "Conventions", "Role", "Setting", "Vocabulary", "expand", "is_noise", "label_holder"]

RDF_TYPE = expand("rdf:type")


class Role(StrEnum):
    """What a predicate or path is used for."""

    LABEL = "label"
    ALIAS = "alias"
    GIVEN_NAME = "given_name"
    FAMILY_NAME = "family_name"
    ABSTRACT = "abstract"
    TYPE = "type"
    SUPERCLASS = "superclass"
    CATEGORY = "category"
    REDIRECT = "redirect"
    DISAMBIGUATION = "disambiguation"
    DEPRECATED = "deprecated"
    REPLACEMENT = "replacement"
    """Where a deprecated term leads."""
    COORDINATES = "coordinates"
    POPULARITY = "popularity"
    IDENTIFIER = "identifier"
    """Evidence for the models, but nothing for a reader."""
    BOOKKEEPING = "bookkeeping"
    HIGHLIGHT = "highlight"
    """A fact that says what something is known as or for."""
    FACT = "fact"


Setting = Role | Literal["helper", "entity"]
Settings = Mapping[Setting, Sequence[str]]
"""What the user says: predicates or paths for each role, and the classes whose members are helpers or entities."""


@dataclass(frozen=True)
class Conventions:
    """What `discovery` has found out about one graph, beyond what the standards say."""

    roles: dict[Role, list[str]] = field(default_factory=dict)
    helpers: list[str] = field(default_factory=list)
    """The classes of its helper nodes that have IRIs, and predicates that mark such a helper with no class."""
    classes_are_entities: bool = False

    def without_identifiers(self) -> "Conventions":
        """All that models depend on. Which codes are identifiers matters only to readers."""
        return replace(self, roles={role: found for role, found in self.roles.items() if role is not Role.IDENTIFIER})


_OWN_ROLES = {
    Role.LABEL: [paths.NAME],
    Role.ALIAS: [paths.ALIAS],
    Role.ABSTRACT: [paths.DESCRIPTION],
    Role.IDENTIFIER: [paths.IDENTIFIER],
}
_NODE_ROLES = (Role.LABEL, Role.GIVEN_NAME, Role.FAMILY_NAME, Role.TYPE, Role.SUPERCLASS, Role.CATEGORY)
_NOISE_PREFIXES = ("_:", PREFIXES["wikibase"], "http://www.wikidata.org/reference/", "http://www.wikidata.org/value/")
_NOISE = re.compile(r"/(?:\.well-known/genid/|entity/statement/|prop/novalue/|wiki/Special:EntityData/)")
_WIKI_PAGE = re.compile(r"https?://[\w.-]+\.wik[a-z]+\.org/wiki/(?!Special:FilePath/)")
_WIKIBASE_DETAIL = re.compile(r"/entity/statement/|/value/[0-9a-f]{32}$")
_SAME_AS = expand("owl:sameAs")
_OBO_ID = re.compile(r'"([A-Za-z]+):(\d+)"')


class Vocabulary:
    """The user's settings, the graph's own conventions and the standards, in that order of authority."""

    def __init__(
        self,
        settings: Settings | None = None,
        conventions: Conventions | None = None,
        standard_names: tuple[str, ...] = standards.ALL,
    ) -> None:
        self.settings = settings or {}
        self.conventions = conventions or Conventions()
        self.standard_names = standard_names
        self.standards = standards.load(standard_names)

        chosen = {role: _spell_out(self.settings.get(role, ())) for role in Role}
        built_in = {role: self.standards.roles.get(role, []) + _OWN_ROLES.get(role, []) for role in Role}
        self._stated: dict[str, Role] = {}
        self._origins: dict[str, str] = {}
        for origin, source in (("standard", built_in), ("graph", self.conventions.roles), ("settings", chosen)):
            for role, predicates in source.items():
                self._stated |= dict.fromkeys(predicates, role)
                self._origins |= dict.fromkeys(predicates, origin)
        self._roles: dict[str, Role] = {}
        self.predicates: dict[Role, list[str]] = {}
        """For each role, the predicates and paths that are stated to have it, the preferred first."""
        for role in Role:
            candidates = dict.fromkeys([*chosen[role], *built_in[role], *self.conventions.roles.get(role, ())])
            self.predicates[role] = [predicate for predicate in candidates if self._stated[predicate] is role]
        self.node_roles = {
            paths.steps_of(path)[0].predicate: role
            for role in _NODE_ROLES
            for path in self.predicates[role]
            if path != paths.NAME
        }
        """The predicates that a neighbour is looked up for."""
        self.naming_predicates = frozenset(name for name, role in self.node_roles.items() if role is Role.LABEL)
        """The predicates that lead to a name, directly or through helpers."""
        self.labels = frozenset(self.predicates[Role.LABEL])
        self.name_parts = frozenset(self.predicates[Role.GIVEN_NAME] + self.predicates[Role.FAMILY_NAME])

        self._entity_classes = frozenset(_spell_out(self.settings.get("entity", ())))
        chosen_helpers = _spell_out(self.settings.get("helper", ()))
        self.chosen_classes = self._entity_classes.union(chosen_helpers)
        """The classes that the settings call entities or helpers."""
        helpers = [*chosen_helpers, *self.conventions.helpers, *self.standards.helpers]
        self.helper_marks = frozenset(helpers) - self._entity_classes
        """The classes of helper nodes, and predicates that mark a helper with no class."""
        self._schema_terms = frozenset(self.standards.schema_terms)
        self._class_terms = frozenset(self.standards.class_terms)
        self._bookkeeping = self.standards.pattern("bookkeeping")
        self._plumbing = self.standards.pattern("plumbing")
        self._always_entity = self.standards.pattern("entities")

    def with_conventions(self, conventions: Conventions) -> "Vocabulary":
        """The same settings and standards, for a graph with these conventions."""
        return Vocabulary(self.settings, conventions, self.standard_names)

    def is_stated(self, path: str) -> bool:
        """Whether the role of a predicate or path is stated, and not just guessed from its name."""
        return path in self._stated

    def origin(self, path: str) -> str:
        """Where the role of a predicate or path comes from: `settings`, `graph`, `standard` or its `name`."""
        return self._origins.get(path, "name")

    def role(self, path: str) -> Role:
        """The role of a predicate or path."""
        role = self._roles.get(path)
        if role is None:
            role = self._roles[path] = self._stated.get(path) or self._guess_role(path)
        return role

    def _guess_role(self, path: str) -> Role:
        if " " in path:
            if stated := self._stated.get(paths.without_notes(path)):
                return Role.FACT if stated is Role.SUPERCLASS else stated
            roles = {self.role(step.predicate) for step in paths.steps_of(path)}
            return next((role for role in (Role.BOOKKEEPING, Role.IDENTIFIER) if role in roles), Role.FACT)
        words = words_of(path)
        if self._bookkeeping.search(path) or lexicon.RECORD_KEEPING.search(words):
            return Role.BOOKKEEPING
        if lexicon.DESCRIPTION.search(words):
            return Role.ABSTRACT
        return Role.IDENTIFIER if lexicon.IDENTIFIER.search(words) else Role.FACT

    def is_bookkeeping(self, predicate: str) -> bool:
        """Whether a predicate's triples are no facts about their subject."""
        role = self.role(predicate)
        if role is Role.POPULARITY:
            return self._bookkeeping.search(predicate) is not None
        return role in (Role.BOOKKEEPING, Role.REDIRECT, Role.DISAMBIGUATION, Role.DEPRECATED)

    def terms(self, outgoing: Links, role: Role) -> list[str]:
        """The values that a node has in a role, those of the preferred predicates first."""
        return [term for predicate in self.predicates[role] if predicate in outgoing for term in outgoing[predicate]]

    def is_deprecated(self, outgoing: Links) -> bool:
        """Whether a node is marked as no longer in use."""
        return any(term.lower().startswith(('"true"', '"1"')) for term in self.terms(outgoing, Role.DEPRECATED))

    def redirect(self, iri: str, outgoing: Links) -> str | None:
        """Where `iri` has moved to, if it has. A deprecated term has moved to its replacement."""
        targets = self.terms(outgoing, Role.REDIRECT)
        if self.is_deprecated(outgoing):
            targets += map(_resolve_obo_id, self.terms(outgoing, Role.REPLACEMENT))
        # A merged Wikidata item keeps nothing but a link to the item that took it in.
        if _SAME_AS in outgoing and "/" in iri and all(map(self.is_bookkeeping, outgoing)):
            namespace = iri[: iri.rfind("/") + 1]
            targets += [other for other in outgoing[_SAME_AS] if other.startswith(namespace) and other != iri]
        return next(filter(is_iri, targets), None) if targets else None

    def disambiguation_targets(self, outgoing: Links) -> list[str]:
        """What a disambiguation page lists."""
        return list(filter(is_iri, self.terms(outgoing, Role.DISAMBIGUATION)))

    def is_helper(self, iri: str, outgoing: Links) -> bool:
        """Whether a node only holds facts about a record, as every blank node does."""
        return iri[0] == "_" or self.is_marked_as_helper(outgoing)

    def is_wrapper(self, outgoing: Links) -> bool:
        """Whether a node has a value and no name. It is folded into what links to it, whatever its class."""
        has_content = not outgoing.keys().isdisjoint(self.standards.contents)
        return has_content and not self.terms(outgoing, Role.LABEL)

    def is_folded(self, iri: str, outgoing: Links) -> bool:
        """Whether the records that link to a node may take facts from it."""
        return self.is_helper(iri, outgoing) or self.is_wrapper(outgoing) or bool(_WIKIBASE_DETAIL.search(iri))

    def is_marked_as_helper(self, outgoing: Links) -> bool:
        """Whether a node has a helper's class or, if it has no class, a helper's predicate."""
        marks = outgoing.get(RDF_TYPE, outgoing)
        return not self.helper_marks.isdisjoint(marks) and self._entity_classes.isdisjoint(marks)

    def is_class(self, outgoing: Links) -> bool:
        """Whether a node is a class of an ontology."""
        return _is_marked(outgoing, self._class_terms)

    def is_always_entity(self, iri: str, outgoing: Links) -> bool:
        """Whether a standard or the user says that nodes like this one are entities."""
        return bool(self._always_entity.search(iri)) or not self._entity_classes.isdisjoint(outgoing.get(RDF_TYPE, ()))

    def is_entity(self, iri: str, outgoing: Links) -> bool:
        """Whether a node gets a card: it has an IRI and triples, and is no helper, schema term or retired term."""
        if not (outgoing and is_iri(iri)) or self.is_marked_as_helper(outgoing):
            return False
        if _is_marked(outgoing, self._schema_terms) or self._plumbing.search(iri) or is_wiki_page(iri, outgoing):
            return False
        if self.is_class(outgoing):
            is_content = self.conventions.classes_are_entities or self.is_always_entity(iri, outgoing)
            if not is_content or outgoing.keys() == {RDF_TYPE}:
                return False
        return not (self.is_deprecated(outgoing) or self.redirect(iri, outgoing))


def _is_marked(outgoing: Links, marks: frozenset[str]) -> bool:
    return not (marks.isdisjoint(outgoing) and marks.isdisjoint(outgoing.get(RDF_TYPE, ())))


def _spell_out(names: Iterable[str]) -> list[str]:
    """Expand the prefixes of predicates, paths or classes. schema.org's terms get both of their spellings."""
    spelled = [" ".join(map(expand, name.split())) for name in names if name.strip()]
    http, https = SCHEMA_ORG
    return spelled + [name.replace(http, https) for name in spelled if http in name]


def _resolve_obo_id(term: str) -> str:
    """Ontologies converted from the OBO format name a replacement by its id, such as "GO:0005575"."""
    found = _OBO_ID.match(term)
    return f"http://purl.obolibrary.org/obo/{found[1]}_{found[2]}" if found else term


def is_noise(term: str) -> bool:
    """Whether a value tells a reader nothing: a blank node, an unknown value, a wiki's page or plumbing."""
    return bool(
        term.startswith(_NOISE_PREFIXES) or _NOISE.search(term) or ("/wiki/" in term and _WIKI_PAGE.match(term))
    )


def is_wiki_page(iri: str, outgoing: Links) -> bool:
    """Whether a node is a Wikibase item's article on a wiki, or such a wiki itself."""
    if PREFIXES["wikibase"] + "wikiGroup" in outgoing:
        return True
    return "/wiki/" in iri and PREFIXES["schema"] + "about" in outgoing and PREFIXES["schema"] + "isPartOf" in outgoing


def label_holder(predicate: str) -> str:
    """The node that carries a predicate's label. Wikibase keeps it on the property's entity."""
    return predicate.replace("/prop/direct/P", "/entity/P")


def revision_of(outgoing: Links) -> int | None:
    """The wiki revision that a description says it was made from."""
    for predicate in (PREFIXES["schema"] + "version", PREFIXES["dbo"] + "wikiPageRevisionID"):
        texts = (parse_literal(term).text for term in outgoing.get(predicate, ()) if term[0] == '"')
        if numbers := [int(text) for text in texts if text.isdecimal() and len(text) < 19]:
            return max(numbers)
    return None
