"""What the linker keeps of each entity of a knowledge base, and the names that lead to it."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple, Protocol

import msgspec

from models.arrays import Floats
from models.graph.description import Links
from models.graph.profile import GraphProfile
from models.graph.terms import is_iri, key_of, local_name, parse_literal
from models.graph.vocabulary import Role
from models.graph.wording import best_label, name_from_iri
from models.text.words import bucket, words

MAX_LINKS, MAX_WORDS = 300, 200
LARGE_BASE = 10_000
WELL_KNOWN_LINKS = 20
"""Incoming links from which an entity is known by abbreviations too."""
_QUALIFIER = re.compile(r",\s|\s*[(\[（]")


class EntityType(IntEnum):
    """The coarse type of an entity or a mention."""

    UNKNOWN = 0
    PERSON = 1
    ORGANISATION = 2
    PLACE = 3


_TYPE_OF_CLASS = {
    name: sort
    for sort, names in {
        EntityType.PERSON: "person human q5 people",
        EntityType.ORGANISATION: "organisation organization company corporation university band q43229 q4830453",
        EntityType.PLACE: "place location settlement city town village country continent district region feature "
        "administrativeregion administrativearea spatialthing q515 q6256 q486972 q2221906",
    }.items()
    for name in names.split()
}


class Match(IntEnum):
    """How a name leads to an entity."""

    TITLE = 0
    SHORT_TITLE = 1
    """The title without what follows a comma or bracket."""
    ALIAS = 2
    REDIRECT = 3
    DISAMBIGUATION = 4
    PRIOR = 5
    ABBREVIATION = 6
    SURNAME = 7


class Name(NamedTuple):
    entity: int
    match: int
    weight: float = 0.0


class Entry(msgspec.Struct, array_like=True, gc=False):
    """The bytes are arrays of 64-bit keys and 32-bit word buckets, which a batch joins without a loop."""

    iri: str
    title: str
    entity_type: int
    popularity: float
    """Negative where the graph does not say."""
    in_links: int
    links: bytes
    places: bytes
    """The cells of a few grids that its coordinates fall into."""
    title_words: bytes
    text_words: bytes


class KnowledgeBase(Protocol):
    def names(self, keys: Iterable[int]) -> Mapping[int, list[Name]]:
        """A mapping with at least these name keys."""

    def entries(self, keys: Iterable[int]) -> Mapping[int, Entry]:
        """A mapping with those of these entities that there are."""

    def background(self) -> Floats:
        """The probability of each word bucket in all entries."""

    def size(self) -> int:
        """How many entries there are, counted no further than `LARGE_BASE`."""


def smallness(base: KnowledgeBase) -> float:
    """Log odds in favour of a name that matches. In a small base, few names match by coincidence."""
    return 0.4 * math.log(LARGE_BASE / max(base.size(), 1))


def name_key(text: str, match: Match = Match.TITLE) -> int:
    """Case, accents, spaces and punctuation make no difference. Abbreviations are kept apart."""
    return key_of(("." if match is Match.ABBREVIATION else "") + "".join(words(text)))


def _texts(outgoing: Links, profile: GraphProfile, role: Role) -> list[str]:
    return [
        term
        for predicate in profile.vocabulary.predicates[role]
        for term in outgoing.get(predicate, ())
        if term[0] == '"'
    ]


def to_entry(iri: str, outgoing: Links, in_links: int, classes: Iterable[str], profile: GraphProfile) -> Entry:
    """`classes` are its types and their superclasses."""
    title = best_label(_texts(outgoing, profile, Role.LABEL), profile.language) or name_from_iri(iri)
    text = best_label(_texts(outgoing, profile, Role.ABSTRACT), profile.language)
    roles = {predicate: profile.vocabulary.role(predicate) for predicate in outgoing}
    links = [
        key_of(term)
        for predicate, terms in outgoing.items()
        if roles[predicate] not in (Role.TYPE, Role.CATEGORY)
        for term in terms
        if is_iri(term) and term != iri
    ]
    popularity = [number for term in _texts(outgoing, profile, Role.POPULARITY) for number in _numbers(term)]
    return Entry(
        iri,
        title,
        max(
            (_TYPE_OF_CLASS.get(local_name(each).lower(), EntityType.UNKNOWN) for each in classes),
            default=EntityType.UNKNOWN,
        ),
        max(popularity, default=-1.0),
        in_links,
        array("q", sorted(set(links))[:MAX_LINKS]).tobytes(),
        array(
            "q", _cells([number for term in _texts(outgoing, profile, Role.COORDINATES) for number in _numbers(term)])
        ).tobytes(),
        array("i", map(bucket, words(title))).tobytes(),
        array("i", map(bucket, words(text)[:MAX_WORDS])).tobytes(),
    )


def _numbers(term: str) -> list[float]:
    text = parse_literal(term).text
    numbers = [float(each) for each in re.findall(r"-?\d+\.?\d*(?:[eE][-+]?\d{1,2})?", text[:100])]
    return numbers[::-1] if text.upper().startswith("POINT") else numbers  # which gives longitude first


def _cells(point: list[float]) -> Iterator[int]:
    if len(point) >= 2 and abs(point[0]) <= 90 and abs(point[1]) <= 360:
        for grid, (degrees, shift) in enumerate(((1, 0), (1, 0.5), (4, 0), (4, 0.5))):
            latitude, longitude = (math.floor(each / degrees + shift) + 400 for each in point[:2])
            yield (grid * 1000 + latitude) * 1000 + longitude


def names_of(iri: str, outgoing: Links, entry: Entry | None, profile: GraphProfile) -> set[tuple[int, int, int]]:
    """The name keys that a node gives, each with the entity that it leads to and how."""
    labels, aliases = (
        [parse_literal(term).text for term in _texts(outgoing, profile, role)] for role in (Role.LABEL, Role.ALIAS)
    )
    labels = labels or [name_from_iri(iri)]
    short = [_QUALIFIER.split(label, 1)[0] for label in labels]
    if target := profile.vocabulary.redirect(iri, outgoing):
        named = [(label, target, Match.REDIRECT) for label in labels]
    elif meanings := profile.vocabulary.disambiguation_targets(outgoing):
        named = [(label, meaning, Match.DISAMBIGUATION) for label in short for meaning in meanings]
    elif entry:
        named = [(label, iri, Match.TITLE) for label in labels] + [(alias, iri, Match.ALIAS) for alias in aliases]
        named += [(cut, iri, Match.SHORT_TITLE) for cut in short if cut not in labels]
        parts = _QUALIFIER.split(entry.title, 1)[0].split()
        named += [(each, iri, Match.ABBREVIATION) for each in _abbreviations(parts, entry)]
        named += [(part, iri, Match.SURNAME) for part in parts[1:][-1:] if entry.entity_type == EntityType.PERSON]
    else:
        return set()
    return {(name_key(text, match), key_of(entity), int(match)) for text, entity, match in named if words(text)}


def _abbreviations(parts: list[str], entry: Entry) -> list[str]:
    """Initials, and for well-known places what newspapers write: Calif., Ky., Fla., W.Va."""
    capitalised = [part for part in parts if part[0].isupper()]
    is_well_known = entry.in_links >= WELL_KNOWN_LINKS
    least = 2 if is_well_known else 99 if entry.entity_type in (EntityType.PLACE, EntityType.PERSON) else 3
    found = ["".join(part[0] for part in capitalised)] if len(capitalised) >= least else []
    if is_well_known and entry.entity_type == EntityType.PLACE and 0 < len(parts) <= 2 and len(last := parts[-1]) > 4:
        lead = parts[0][0] * (len(parts) - 1)
        found += [lead + cut for cut in (last[0] + last[-1], last[:2] + last[-1], *(last[:n] for n in range(2, 6)))]
    return found
