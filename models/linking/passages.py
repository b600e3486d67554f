"""A text as the linker reads it: its words, its runs of capitalised words, and what they seem to name."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Ints
from models.linking.entries import EntityType
from models.text.words import LETTER, MARKS, bucket, character_class, is_plain, pattern_for

Span = tuple[int, int]
_UPPER = character_class("Lu", "Lt")
_SHORTENED = r"(?:St|Mt|Ft|Dr|Mr|Mrs|Ms|Gov|Sen|Rep|Gen|Lt|Sgt|Rev|Prof)\."
CAPITALISED = (
    rf"(?:[{_UPPER}]\.(?:[{_UPPER}][a-z]?\.)*|{_SHORTENED}|[{_UPPER}](?:{LETTER}|[{MARKS}]|['’](?=[{_UPPER}]))*+)"
)
_JOIN = r"(?:-|[ \xa0]{1,2}(?:(?:of|de|del|la|da|van|von|der|al|bin|upon|&|of the)[ -])?)"
_RUN = re.compile(rf"(?=[{_UPPER}])(?<!{LETTER})(?<![{MARKS}]){CAPITALISED}(?:{_JOIN}{CAPITALISED}){{0,11}}")
_ASCII_RUN = re.compile(_RUN.pattern.replace(_UPPER, "A-Z").replace(MARKS, "\u0300").replace(LETTER, "[A-Za-z0-9]"))
"""The same, several times faster where it will do."""
_TITLE = r"\b(?:Mr|Mrs|Ms|Dr|Gov|Sen|Rep|Gen|Lt|Sgt|Rev|Prof|Sir|President|Minister|Mayor|Judge|Chief|Sheriff)\.? +"
_BEFORE = (
    (re.compile(_TITLE + "$"), EntityType.PERSON),
    (
        re.compile(r"\b(?:in|near|across|outside|downtown|(?:north|south|east|west)(?:ern| of)?) +$", re.I),
        EntityType.PLACE,
    ),
)
_INSIDE = (
    (
        re.compile(
            r"\b(?:Inc|Corp|Co|Ltd|Company|Group|Bank|University|College|School|Institute|Association|Department|Ministry|Council|Committee|Agency|Party|Club|Police)\b"
        ),
        EntityType.ORGANISATION,
    ),
    (
        re.compile(
            r"\b(?:County|City|River|Lake|Island|Mount|Valley|Bay|Street|Road|Avenue|Park|Province|Township|Parish)\b"
        ),
        EntityType.PLACE,
    ),
    (re.compile(_TITLE), EntityType.PERSON),
)
_AFTER_PERSON = re.compile(r",? +(?:said|says|told|added|who|\d\d,)")


@dataclass
class Passage:
    text: str

    @cached_property
    def _words(self) -> tuple[list[str], Ints]:
        pieces = re.compile(f"({pattern_for(self.text).pattern})").split(self.text)
        return pieces[1::2], np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces)))[:-1:2]

    @property
    def words(self) -> list[str]:
        return self._words[0]

    @property
    def word_starts(self) -> Ints:
        return self._words[1]

    @cached_property
    def buckets(self) -> Ints:
        return np.fromiter(map(bucket, self.words), np.int32, len(self.words))

    @cached_property
    def runs(self) -> list[Span]:
        """Capitalised words in a row, which stand in for a tagger's named entities."""
        return [match.span() for match in (_ASCII_RUN if is_plain(self.text) else _RUN).finditer(self.text)]

    def type_at(self, start: int, end: int) -> EntityType:
        """What the words in and around a mention say it is."""
        for pattern, sort in _INSIDE:
            if pattern.search(self.text, start, end):
                return sort
        for pattern, sort in _BEFORE:
            if pattern.search(self.text, max(start - 14, 0), start):
                return sort
        return EntityType.PERSON if _AFTER_PERSON.match(self.text, end) else EntityType.UNKNOWN
