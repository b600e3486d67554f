"""What kind of thing each value of a fact table is."""

import functools
import re
from dataclasses import dataclass
from enum import IntEnum
from zlib import crc32

import numpy as np

from models.arrays import Ints
from models.graph.facts import Facts
from models.graph.wording import name_from_iri

_DATE = re.compile(r"-?\d{4}-\d\d")
_NUMBER = re.compile(r"[-+\d][-+\d.,e ]*")
_IMAGE = re.compile(r"\.(jpe?g|png|svg|gif)\b")


class Kind(IntEnum):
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
    """One entry for each term."""

    texts: list[str]
    """In lower case."""
    kinds: Ints
    lengths: Ints
    namespaces: Ints
    last_words: Ints
    twins: Ints
    """The same number for values that say the same: equal texts, or a year and dates in it."""
    home_namespaces: Ints
    """One for each entity."""


def _namespace(iri: str) -> int:
    """Its host and first segment."""
    return crc32("/".join(iri.split("/", 4)[2:-1][:2]).encode())


@functools.lru_cache(maxsize=100_000)
def _describe(term: str, label: str) -> tuple[str, int, int, int]:
    if term[0] == '"':
        text, _, suffix = term[1:200].rpartition('"') if len(term) <= 200 else (term[1:200], "", "")
        text, namespace = text.lower(), crc32(suffix.encode())
        if _DATE.match(text) and not suffix.endswith("gYear>"):
            kind = Kind.DATE
        elif _NUMBER.fullmatch(text):
            is_year = suffix.endswith("gYear>") or (len(text) == 4 and "1000" < text < "2100" and not suffix)
            kind = Kind.YEAR if is_year else Kind.NUMBER
        else:
            kind = _kind_of_name(text, Kind.TEXT, Kind.CODE)
    else:
        text, namespace = (label or name_from_iri(term)).lower(), _namespace(term)
        kind = Kind.IMAGE if _IMAGE.search(term.lower()) else _kind_of_name(text, Kind.NAMED, Kind.OPAQUE)
    return text, int(kind), namespace, crc32(text.rpartition(" ")[2].encode())


def _kind_of_name(text: str, readable: Kind, unreadable: Kind) -> Kind:
    if " " in text or text.isalpha():
        return readable
    if _IMAGE.search(text):
        return Kind.IMAGE
    if re.search(r"://|^[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/|$)", text, re.ASCII):
        return Kind.PAGE
    return unreadable if text.isascii() and 3 * sum(map(str.isalpha, text)) < 2 * len(text) else readable


def describe_values(facts: Facts) -> Values:
    described = list(map(_describe, facts.terms, [node.label for node in facts.nodes]))
    texts = [each[0] for each in described]
    kinds, namespaces, last_words = np.array([each[1:] for each in described], np.int64).reshape(-1, 3).T
    numbers: dict[str, int] = {}
    is_dated = ((kinds == Kind.DATE) | (kinds == Kind.YEAR)).tolist()
    twins = [
        numbers.setdefault(text[:4] if dated else text, len(numbers))
        for text, dated in zip(texts, is_dated, strict=True)
    ]
    homes = np.array([_namespace(each.iri) for each in facts.descriptions], np.int64)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return Values(texts, kinds, lengths, namespaces, last_words, np.array(twins, np.int64), homes)
