"""A text as the linker reads it: its words, its runs of capitalised words, and what they seem to name."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np

from models.arrays import Ints
from models.linking.cues import PARTICLES, SHORTENED, TextCues, text_cues
from models.linking.entries import EntityType
from models.text.abbreviations import Definition, defined_abbreviations
from models.text.words import LETTER, MARKS, bucket, character_class, is_plain, split_at_words

Span = tuple[int, int]

_UPPER = character_class("Lu", "Lt")
_INITIALS = rf"[{_UPPER}]\.(?:[{_UPPER}][a-z]?\.)*"
_SHORTENED = rf"(?:{'|'.join(SHORTENED)})\."
_CAPITALISED = rf"(?:{_INITIALS}|{_SHORTENED}|[{_UPPER}](?:{LETTER}|[{MARKS}]|['’](?=[{_UPPER}]))*+)"
_JOIN = rf"(?:-|[ \xa0]{{1,2}}(?:(?:{'|'.join(PARTICLES)})[ -])?)"
_RUN = re.compile(rf"(?=[{_UPPER}])(?<!{LETTER})(?<![{MARKS}]){_CAPITALISED}(?:{_JOIN}{_CAPITALISED}){{0,11}}")
_ASCII_RUN = re.compile(_RUN.pattern.replace(_UPPER, "A-Z").replace(MARKS, "\u0300").replace(LETTER, "[A-Za-z0-9]"))
"""The same, several times faster where it will do."""
_SENTENCE_BREAK = re.compile(r"[.!?:\"“—•*]|\n\s*\n")
_BRACKETED = re.compile(r" \((\S+)\)")
_AGE = re.compile(r", \d\d,")


@dataclass
class Passage:
    """A text in a known language. Each part of its analysis is done when it is first needed."""

    text: str
    language: str
    _types: dict[Span, EntityType] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _pieces(self) -> list[str]:
        return split_at_words(self.text)

    @cached_property
    def _piece_ends(self) -> list[int]:
        return list(accumulate(map(len, self._pieces)))

    @cached_property
    def words(self) -> list[str]:
        """Its words as they are written. A possessive ending is part of its word."""
        return self._pieces[1::2]

    @cached_property
    def gaps(self) -> list[str]:
        """What stands before each word, and then what follows the last."""
        return self._pieces[::2]

    @cached_property
    def word_starts(self) -> list[int]:
        return self._piece_ends[:-1:2]

    @cached_property
    def word_ends(self) -> list[int]:
        return self._piece_ends[1::2]

    @cached_property
    def distinct_words(self) -> set[str]:
        return set(self.words)

    @cached_property
    def buckets(self) -> Ints:
        return np.fromiter(map(bucket, self.words), np.int32, len(self.words))

    @cached_property
    def runs(self) -> list[Span]:
        """Capitalised words in a row, which stand in for a tagger's named entities."""
        return [match.span() for match in (_ASCII_RUN if is_plain(self.text) else _RUN).finditer(self.text)]

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """The abbreviations that the text defines."""
        return defined_abbreviations(self.text)

    @cached_property
    def cues(self) -> TextCues:
        return text_cues(self.language)

    def name_at(self, span: Span) -> str:
        """Return the text of a span, with white space as one space and without an abbreviation that it defines."""
        name = " ".join(self.text[span[0] : span[1]].split())
        if " (" in name:
            name = _BRACKETED.sub(lambda match: "" if match[1] in self.definitions else match[0], name)
        return name

    def words_in(self, span: Span) -> range:
        """Return the numbers of the words that start within a span."""
        return range(bisect_left(self.word_starts, span[0]), bisect_left(self.word_starts, span[1]))

    def opens_sentence(self, word: int) -> bool:
        """Whether a word stands where it would have a capital anyway."""
        gap = self.gaps[word]
        if word == 0 or gap == " ":
            return word == 0
        if gap == ". " and (len(self.words[word - 1]) == 1 or self.words[word - 1] in SHORTENED):
            return False
        return _SENTENCE_BREAK.search(gap) is not None

    def type_at(self, span: Span) -> EntityType:
        """Return what the words in and around a mention say that it is."""
        if span not in self._types:
            self._types[span] = self._type_from_cues(span)
        return self._types[span]

    def _type_from_cues(self, span: Span) -> EntityType:
        cues, words, inside = self.cues, self.words, self.words_in(span)
        own = words[inside.start : inside.stop]
        if not cues.in_organisation.isdisjoint(own):
            return EntityType.ORGANISATION
        if not cues.in_place.isdisjoint(own):
            return EntityType.PLACE
        if not cues.before_person.isdisjoint(own[:-1]):
            return EntityType.PERSON
        if inside.start:
            before, gap = words[inside.start - 1], self.gaps[inside.start]
            if before in cues.before_person and gap in (" ", ". "):
                return EntityType.PERSON
            if before.lower() in cues.before_place and gap.isspace():
                return EntityType.PLACE
        is_followed = inside.stop < len(words) and self.gaps[inside.stop] in (" ", ", ")
        if is_followed and (words[inside.stop] in cues.after_person or _AGE.match(self.text, span[1])):
            return EntityType.PERSON
        return EntityType.UNKNOWN
