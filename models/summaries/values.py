"""What kind of thing each value of a fact table is."""

import functools
import re
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

import numpy as np

from models.arrays import Flags, Ints
from models.graph.facts import Facts
from models.graph.mentions import find_mentions
from models.graph.wording import name_from_iri

MAX_CHARACTERS = 200
"""How much of a literal is looked at."""
_DATE = re.compile(r"-?\d{4}-\d\d")
_NUMBER = re.compile(r"[-+\d][-+\d.,e ]*")
_NOTATION = re.compile(r"(?:[a-z]{1,2}(?:\.\d+)+|\d+(?:\.\d+){2,}) +(?=\S)")
_IMAGE = re.compile(r"\.(jpe?g|png|svg|gif)\b")


class Kind(IntEnum):
    """The kinds of value. Their numbers are part of stored weights."""

    NAMED = 0
    """A resource with a name that a person can read."""
    OPAQUE = 1
    PAGE = 2
    IMAGE = 3
    DATE = 4
    YEAR = 5
    NUMBER = 6
    CODE = 7
    TEXT = 8


@dataclass(frozen=True)
class Values:
    """The terms of a fact table, described. Unless it says otherwise, a field has one entry for each term."""

    texts: list[str]
    """In lower case."""
    kinds: Ints
    lengths: Ints
    namespaces: Ints
    last_words: Ints
    has_notation: Flags
    """Whether it starts with a class mark, as in the label "W.01.02 Animal husbandry" of a thesaurus."""
    twins: Ints
    """The same number for values that say the same: equal texts, or a year and dates in it."""
    home_namespaces: Ints
    """One for each entity."""
    mentions: Ints
    """One for each row: where the entity's text mentions the value, or -1."""


def _namespace(iri: str) -> int:
    """A checksum of an IRI's host and first segment."""
    return crc32("/".join(iri.split("/", 4)[2:-1][:2]).encode())


class _Value(NamedTuple):
    text: str
    kind: int
    namespace: int
    last_word: int
    gist: str
    """What it shares with its twins."""
    has_notation: bool


@functools.lru_cache(maxsize=100_000)
def _describe(term: str, label: str) -> _Value:
    if term[0] == '"':
        text, suffix = term[1:MAX_CHARACTERS], ""
        if len(term) <= MAX_CHARACTERS:
            text, _, suffix = text.rpartition('"')
        text, namespace = text.lower(), crc32(suffix.encode())
        kind = _kind_of_literal(text, suffix)
    else:
        text, namespace = (label or name_from_iri(term)).lower(), _namespace(term)
        kind = Kind.IMAGE if _IMAGE.search(term.lower()) else _kind_of_name(text, Kind.NAMED, Kind.OPAQUE)
    notation = _NOTATION.match(text) if "." in text[:5] else None
    gist = text[:4] if kind in (Kind.DATE, Kind.YEAR) else text[notation.end() :] if notation else text
    return _Value(text, int(kind), namespace, crc32(text.rpartition(" ")[2].encode()), gist, notation is not None)


def _kind_of_literal(text: str, suffix: str) -> Kind:
    """`suffix` is what follows the closing quote: a language tag or a datatype."""
    is_typed_as_year = suffix.endswith("gYear>")
    if _DATE.match(text) and not is_typed_as_year:
        return Kind.DATE
    if _NUMBER.fullmatch(text):
        looks_like_year = len(text) == 4 and "1000" < text < "2100" and not suffix
        return Kind.YEAR if is_typed_as_year or looks_like_year else Kind.NUMBER
    return _kind_of_name(text, Kind.TEXT, Kind.CODE)


def _kind_of_name(text: str, readable: Kind, unreadable: Kind) -> Kind:
    if " " in text or text.isalpha():
        return readable
    if _IMAGE.search(text):
        return Kind.IMAGE
    if re.search(r"://|^[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/|$)", text, re.ASCII):
        return Kind.PAGE
    return unreadable if text.isascii() and 3 * sum(map(str.isalpha, text)) < 2 * len(text) else readable


def describe_values(facts: Facts) -> Values:
    """Classify every term of a fact table."""
    described = list(map(_describe, facts.terms, [node.label for node in facts.nodes]))
    texts, kinds, namespaces, last_words, gists, has_notation = zip(*described, strict=True) if described else [()] * 6
    numbers: dict[str, int] = {}
    return Values(
        texts=list(texts),
        kinds=np.array(kinds, np.int64),
        lengths=np.fromiter(map(len, texts), np.int64, len(texts)),
        namespaces=np.array(namespaces, np.int64),
        last_words=np.array(last_words, np.int64),
        has_notation=np.array(has_notation, bool),
        twins=np.array([numbers.setdefault(gist, len(numbers)) for gist in gists], np.int64),
        home_namespaces=np.array([_namespace(description.iri) for description in facts.descriptions], np.int64),
        mentions=find_mentions(facts, texts)[0],
    )
