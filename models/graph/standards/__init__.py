"""What is known of standard vocabularies. Each is a TOML file in this folder, with the fields of `Standards`."""

import functools
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from models.graph.prefixes import PREFIXES, SCHEMA_ORG

ALL = (
    "dbpedia",
    "skos",
    "core",
    "schema_org",
    "common",
    "wikibase",
    "obo",
    "geonames",
    "dcat",
    "bibframe",
    "cidoc_crm",
)
"""Where several standards have a predicate for one role, the earlier standard's is preferred."""


class KeyFact(NamedTuple):
    """Where a standard lists a fact that cards should show first."""

    place: int
    standard: int
    """The same for the key facts of one standard, and less than the number of all key facts."""


@dataclass
class Standards:
    """The files of some standards, merged, with every name written out as an IRI."""

    roles: dict[str, list[str]] = field(default_factory=dict)
    """For each role, its predicates."""
    kinds: dict[str, list[str]] = field(default_factory=dict)
    """For each role, the classes and types of helper node whose text has that role."""
    helpers: list[str] = field(default_factory=list)
    """The classes of helper nodes, and predicates that mark a helper with no class."""
    contents: list[str] = field(default_factory=list)
    """Predicates that hold all that a helper node stands for."""
    role_links: list[str] = field(default_factory=list)
    """Predicates that say how a helper's value relates to the record."""
    schema_terms: list[str] = field(default_factory=list)
    """Classes and predicates that mark a node as part of a schema."""
    class_terms: list[str] = field(default_factory=list)
    """Classes and predicates that mark a node as a class."""
    key_facts: dict[str, KeyFact] = field(default_factory=dict)
    """The paths, or types of helper, that a card should show first."""
    labels: dict[str, str] = field(default_factory=dict)
    """English labels of predicates, paths and types of helper."""
    inverse_labels: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, str] = field(default_factory=dict)
    """English labels of the terms of code lists, which graphs use and seldom describe."""
    units: dict[str, str] = field(default_factory=dict)
    """Symbols for the codes of units."""
    patterns: dict[str, list[str]] = field(default_factory=dict)
    """Regular expressions for the IRIs of `bookkeeping` predicates, of `entities`, and of `plumbing` nodes."""

    def pattern(self, name: str) -> re.Pattern[str]:
        """One expression that finds what any standard's expression of that name finds."""
        return re.compile("|".join(self.patterns.get(name, ["(?!)"])))

    def add(self, file: Mapping[str, Any]) -> None:
        """Merge in the content of one file."""
        prefixes = {prefix: [iri] for prefix, iri in PREFIXES.items()} | {"schema": SCHEMA_ORG}
        prefixes |= file.get("prefixes", {})

        def spell(paths: Iterable[str]) -> list[str]:
            return [spelling for path in paths for spelling in _spellings(path, prefixes)]

        for name in ("helpers", "contents", "role_links", "schema_terms", "class_terms"):
            getattr(self, name).extend(spell(file.get(name, ())))
        for name in ("roles", "kinds"):
            for role, terms in file.get(name, {}).items():
                getattr(self, name).setdefault(role, []).extend(spell(terms))
        for name in ("labels", "inverse_labels", "value_labels"):
            for path, label in file.get(name, {}).items():
                getattr(self, name).update(dict.fromkeys(spell([path]), label))
        first = len(self.key_facts)
        for place, path in enumerate(file.get("key_facts", ())):
            self.key_facts.update(dict.fromkeys(spell([path]), KeyFact(place, standard=first)))
        for name, pattern in file.get("patterns", {}).items():
            self.patterns.setdefault(name, []).append(pattern)
        self.units.update(file.get("units", {}))


@functools.cache
def load(names: tuple[str, ...] = ALL) -> Standards:
    """Read and merge the standards with these names."""
    standards = Standards()
    for name in names:
        standards.add(tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8")))
    return standards


def _spellings(path: str, prefixes: Mapping[str, list[str]]) -> list[str]:
    """A path with its prefixes written out, once for each namespace that its vocabulary is published under."""
    steps = [name.split(":", 1) for name in path.split()]
    variants = max(len(prefixes[prefix]) for prefix, _ in steps)
    return [
        " ".join(prefixes[prefix][variant % len(prefixes[prefix])] + rest for prefix, rest in steps)
        for variant in range(variants)
    ]
