"""Turning a node of a graph into its entry and its keyed names."""

import functools
import math
import re
from array import array
from collections.abc import Collection, Iterator
from typing import NamedTuple

from models.graph.description import Links
from models.graph.profile import GraphProfile
from models.graph.terms import is_iri, key_of, local_name, parse_literal
from models.graph.vocabulary import Role
from models.graph.wording import best_label, language_rank, name_from_iri, words_from_iri
from models.linking import variants
from models.linking.cues import CLASS_WORDS
from models.linking.entries import EntityType, Entry, Naming, name_line
from models.linking.names import (
    KeyedName,
    Name,
    NameMatch,
    abbreviation_key,
    identifier_key,
    keyed_halves,
    keyed_lower_case,
    keyed_names,
)
from models.text.languages import primary_language
from models.text.words import STOP_WORDS, bucket, letters_of, words

MAX_LINKS = 300
MAX_TEXT_WORDS = 200
MAX_NAME_LENGTH = 400
MAX_NAMES_WITH_TYPOS = 10
"""A large city has hundreds of aliases. Only an entity's first names are found with a typo."""

_GRIDS = ((1, 0), (1, 0.5), (4, 0), (4, 0.5))
"""The size of a cell in degrees, and the grid's shift in cells."""
_NUMBER = re.compile(r"-?\d+\.?\d*(?:[eE][-+]?\d{1,2})?")
_READ_ROLES = (Role.LABEL, Role.ALIAS, Role.ABSTRACT, Role.POPULARITY, Role.COORDINATES, Role.IDENTIFIER)


class IndexedNode(NamedTuple):
    """What one node adds to the index. A redirect or a disambiguation page has names, but no entry."""

    entry: Entry | None
    names: set[KeyedName]


class _Written(NamedTuple):
    text: str
    language: str
    match: NameMatch
    tag: str = ""
    """Its language without the region, if the graph states one."""


def index_node(
    iri: str, outgoing: Links, in_links: int, classes: Collection[str], profile: GraphProfile
) -> IndexedNode:
    """Index a node. `classes` are its types and their superclasses."""
    vocabulary = profile.vocabulary
    literals = {role: [term for term in vocabulary.terms(outgoing, role) if term[0] == '"'] for role in _READ_ROLES}
    labels = _written(literals[Role.LABEL], profile.language, NameMatch.TITLE)
    aliases = _written(literals[Role.ALIAS], profile.language, NameMatch.ALIAS)
    labels = labels or [_Written(name_from_iri(iri), profile.language, NameMatch.TITLE)]
    if target := vocabulary.redirect(iri, outgoing):
        return IndexedNode(None, _pointing_to([target], labels + aliases, NameMatch.REDIRECT))
    if targets := vocabulary.disambiguation_targets(outgoing):
        bare = [label._replace(text=variants.without_brackets(label.text)) for label in labels]
        return IndexedNode(None, _pointing_to(targets, bare, NameMatch.DISAMBIGUATION))
    if not vocabulary.is_entity(iri, outgoing):
        return IndexedNode(None, set())

    title = best_label(literals[Role.LABEL], profile.language) or name_from_iri(iri)
    text = best_label(literals[Role.ABSTRACT], profile.language)
    entity_type, naming = _kind_of_classes(frozenset(classes))
    if naming == Naming.UNKNOWN and _is_written_as_term(title, text):
        naming = Naming.TERM
    written = _with_variants(labels + aliases, entity_type, naming == Naming.TERM)
    entry = Entry(
        iri=iri,
        title=title,
        entity_type=entity_type,
        naming=naming,
        popularity=max(_numbers(literals[Role.POPULARITY]), default=-1.0),
        in_links=in_links,
        name_lines="".join(dict.fromkeys(name_line(name.text, name.tag) for name in written)),
        links=array("q", _linked_keys(iri, outgoing, profile)).tobytes(),
        places=array("q", _cells(_numbers(literals[Role.COORDINATES]))).tobytes(),
        title_words=array("i", map(bucket, words(title))).tobytes(),
        text_words=array("i", map(bucket, words(text)[:MAX_TEXT_WORDS])).tobytes(),
    )
    identifiers = [local_name(iri), *(parse_literal(term).text for term in literals[Role.IDENTIFIER])]
    return IndexedNode(entry, set(_own_names(entry, written, identifiers)))


def _own_names(entry: Entry, written: list[_Written], identifiers: list[str]) -> Iterator[KeyedName]:
    entity, entity_type = key_of(entry.iri), EntityType(entry.entity_type)
    for name in written:
        yield from keyed_names(name.text, name.language, Name(entity, name.match), entry.naming != Naming.PROPER)
        if entry.naming == Naming.TERM or name.text.islower():
            yield from keyed_lower_case(name.text, name.language)
    for name in written[:MAX_NAMES_WITH_TYPOS]:
        yield from keyed_halves(name.text, entity)
    if entry.naming != Naming.TERM:
        for abbreviation in variants.abbreviations(entry.title, entity_type, entry.in_links):
            yield abbreviation_key(abbreviation), Name(entity, NameMatch.ABBREVIATION)
    if entity_type == EntityType.PERSON and (surname := variants.surname(entry.title)):
        yield from keyed_names(surname, written[0].language, Name(entity, NameMatch.SURNAME), is_term=False)
    for identifier in identifiers:
        if letters_of(identifier) not in ("", letters_of(entry.title)):
            yield identifier_key(identifier), Name(entity, NameMatch.IDENTIFIER)


def _pointing_to(targets: Collection[str], written: list[_Written], match: NameMatch) -> set[KeyedName]:
    return {
        keyed
        for target in targets
        for name in written
        for keyed in keyed_names(name.text, name.language, Name(key_of(target), match), is_term=False)
        if keyed[1].match != NameMatch.WORD  # near matches are checked against an entry's own names
    }


def _with_variants(given: list[_Written], entity_type: EntityType, is_term: bool) -> list[_Written]:
    written = list(given)
    known = {(name.text, name.tag) for name in given}

    def add(variant: _Written) -> None:
        if (variant.text, variant.tag) not in known:
            known.add((variant.text, variant.tag))
            written.append(variant)

    for name in given:
        if name.match == NameMatch.TITLE:
            for text in variants.shortened(name.text, entity_type, is_term):
                add(_Written(text, name.language, NameMatch.SHORT_TITLE, name.tag))
        for text in variants.reordered(name.text, entity_type, is_term):
            add(_Written(text, name.language, name.match, name.tag))
    return written


def _written(terms: list[str], language: str, match: NameMatch) -> list[_Written]:
    """The names in these literals, those in the user's language first."""
    ordered = sorted(map(parse_literal, terms), key=lambda literal: language_rank(literal.language, language))
    return [
        _Written(" ".join(literal.text.split()), literal.language or language, match, _tag(literal.language))
        for literal in ordered
        if literal.text.strip() and len(literal.text) <= MAX_NAME_LENGTH
    ]


def _tag(language: str) -> str:
    return "" if language == "mul" else primary_language(language)


@functools.lru_cache(maxsize=10_000)
def _kind_of_classes(classes: frozenset[str]) -> tuple[EntityType, Naming]:
    kinds = set()
    for iri in classes:
        last_word = words_from_iri(iri).lower().rpartition(" ")[2]
        kinds.add(CLASS_WORDS.get(local_name(iri).lower()) or CLASS_WORDS.get(last_word.removesuffix("s")))
        kinds.add(CLASS_WORDS.get(last_word))
    for entity_type in (EntityType.PLACE, EntityType.ORGANISATION, EntityType.PERSON):
        if entity_type.name.lower() in kinds:
            return entity_type, Naming.PROPER
    if "term" in kinds:
        return EntityType.UNKNOWN, Naming.TERM
    return EntityType.UNKNOWN, Naming.PROPER if "proper" in kinds else Naming.UNKNOWN


def _is_written_as_term(title: str, description: str) -> bool:
    """Whether the graph itself writes a name in lower case, as in "Olive oil" or "... a rise in inflation"."""
    name = variants.without_brackets(title)
    parts = name.split()
    if name.islower():
        return True
    if len(parts) > 1:
        return name[1:].islower() and parts[-1].isalpha() and parts[-1] not in STOP_WORDS
    return name.istitle() and f" {name.lower()} " in description


def _linked_keys(iri: str, outgoing: Links, profile: GraphProfile) -> list[int]:
    keys = {
        key_of(term)
        for predicate, terms in outgoing.items()
        if profile.vocabulary.role(predicate) not in (Role.TYPE, Role.CATEGORY)
        for term in terms
        if is_iri(term) and term != iri
    }
    return sorted(keys)[:MAX_LINKS]


def _numbers(terms: list[str]) -> list[float]:
    numbers: list[float] = []
    for term in terms:
        text = parse_literal(term).text
        found = [float(number) for number in _NUMBER.findall(text[:100])]
        numbers += reversed(found) if text.upper().startswith("POINT") else found  # which gives longitude first
    return numbers


def _cells(point: list[float]) -> Iterator[int]:
    if len(point) >= 2 and abs(point[0]) <= 90 and abs(point[1]) <= 360:
        for grid, (degrees, shift) in enumerate(_GRIDS):
            row, column = (math.floor(coordinate / degrees + shift) + 400 for coordinate in point[:2])
            yield (grid * 1000 + row) * 1000 + column
