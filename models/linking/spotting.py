"""Finding where a text has the names of a knowledge base, whatever their case, length and punctuation.

Every word is looked up. The index says which words stand first and second in some name, and how long the names are
that begin with a pair. So a longer stretch is looked up only where a name can be.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

from models.graph.terms import key_of
from models.linking.appearance import Appearance, appraise
from models.linking.knowledge_base import KnowledgeBase
from models.linking.lookup import WHOLE_NAMES, NameLookup
from models.linking.names import Match
from models.linking.passages import Passage, Span
from models.text.inflection import uninflector, without_ending
from models.text.languages import function_words
from models.text.words import letters_of, without_possessive

MAX_WORDS_AFTER_DEFINITION = 3
MAX_INVERTED_WORDS = 3

_ABBREVIATION = re.compile(r"[A-Z](?<![\w.].)(?:\.(?:[A-Z][a-z]{0,2}\.)+|[a-z]{1,4}\.(?![^\s,)'’])|[A-Z]{1,7}\b)")
_CLOSING_MARKS = re.compile(r"[+!?.)*]{1,2}")
_SYMBOLS = re.compile(r"[+#]{1,2}+(?!\w)")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_NUMBER_GOES_ON = re.compile(r"(?<=\d)[.,]\d")


class Spot(NamedTuple):
    """A stretch of text that has a name of the base."""

    span: Span
    words: range
    appearance: Appearance


def spot(passages: Sequence[Passage], base: KnowledgeBase) -> list[list[Spot]]:
    """Find the names in each passage, in order. Of two that overlap, the longer is kept."""
    spotted: dict[int, list[Spot]] = {}
    for language in {passage.language for passage in passages}:
        alike = {number: passage for number, passage in enumerate(passages) if passage.language == language}
        spotted |= dict(zip(alike, _spot_in_language(list(alike.values()), language, base), strict=True))
    return [spotted[number] for number in range(len(passages))]


def _spot_in_language(passages: list[Passage], language: str, base: KnowledgeBase) -> Iterator[list[Spot]]:
    index = _Index(base)
    lexicon = _Lexicon(set().union(*(passage.distinct_words for passage in passages)), language, index, base)
    scans = [_Scan(passage, lexicon) for passage in passages]
    index.look_up(chain.from_iterable(scan.letters() for scan in scans))
    for scan in scans:
        scan.add_longer_stretches(index)
        if base.is_vocabulary():
            scan.add_inverted_stretches()
    index.look_up(chain.from_iterable(scan.letters() for scan in scans))

    hits = [{span: scan.passage.name_at(span) for span in scan.hits(index)} for scan in scans]
    names = {(name, language) for own in hits for name in own.values()}
    appraiser = _Appraiser(NameLookup(names, base, WHOLE_NAMES), base.is_vocabulary())
    if base.is_vocabulary():
        appraiser.lookup.count_uses_as_word(base)
    for scan, own in zip(scans, hits, strict=True):
        spots = [appraiser.to_spot(scan.passage, span, name) for span, name in own.items()]
        yield _without_overlaps(filter(None, spots), len(scan.passage.words))


class _Index:
    """What a base has under the letters that a batch has looked up."""

    def __init__(self, base: KnowledgeBase) -> None:
        self._base = base
        self._asked: set[str] = set()
        self.names: set[str] = set()
        self.first_words: set[str] = set()
        self.second_words: set[str] = set()
        self.lengths: dict[str, set[int]] = {}
        """For the first two words of longer names, how many words those have."""

    def look_up(self, spellings: Iterable[str]) -> None:
        keys = {letters: key_of(letters) for letters in set(spellings).difference(self._asked)}
        self._asked.update(keys)
        found = self._base.names(keys.values())
        for letters, key in keys.items():
            for entity, match, weight in found[key]:
                if entity and match in WHOLE_NAMES:
                    self.names.add(letters)
                elif match == Match.FIRST_WORD:
                    self.first_words.add(letters)
                elif match == Match.SECOND_WORD:
                    self.second_words.add(letters)
                elif match == Match.OPENING:
                    self.lengths.setdefault(letters, set()).add(int(weight))


class _Spellings(NamedTuple):
    """The letters under which a word or a stretch of words is looked up."""

    written: str
    uninflected: str
    """With every word in its base form."""
    without_ending: str
    """With only the last word so, as for a foreign name in the genitive."""


class _Lexicon:
    """The distinct words of a batch in one language, sorted by the part that they can have in a name."""

    def __init__(self, words: set[str], language: str, index: _Index, base: KnowledgeBase) -> None:
        uninflect = uninflector(language)
        self.spellings = {
            word: _Spellings(letters_of(word), uninflect(word), without_ending(word, language)) for word in words
        }
        index.look_up(chain.from_iterable(self.spellings.values()))

        def among(known: set[str]) -> set[str]:
            return {word for word, own in self.spellings.items() if not known.isdisjoint(own)}

        # Two words may be one in the base, as in "La Porte" and "health care".
        self.content = content = words - function_words(language)
        may_join = content if base.is_vocabulary() else {word for word in content if not word.islower()}
        self.first_words = among(index.first_words) | may_join
        if not base.is_vocabulary():  # a term may begin as "in vitro" does, but a proper name has a capital there
            self.first_words &= content
        self.second_words = among(index.second_words) | may_join
        self.names = among(index.names) & content
        self._drop_ordinary_words(language, base)

    def _drop_ordinary_words(self, language: str, base: KnowledgeBase) -> None:
        """A word in lower case is appraised the same wherever it stands, and is mostly no name."""
        lower_case = {(word, language) for word in self.names if word.islower() and word == without_possessive(word)}
        lookup, is_vocabulary = NameLookup(lower_case, base, WHOLE_NAMES), base.is_vocabulary()
        for word, _ in lower_case:
            if not appraise(word, language, lookup, is_vocabulary, opens_sentence=False, is_defined=False):
                self.names.remove(word)

    def pair(self, first: str, second: str) -> _Spellings:
        """Do what `join` does for two words, faster."""
        one, other = self.spellings[first], self.spellings[second]
        return _Spellings(
            one.written + other.written, one.uninflected + other.uninflected, one.written + other.without_ending
        )

    def join(self, words: list[str]) -> _Spellings:
        """Return the spellings of these words in a row."""
        written, forms, endings = zip(*map(self.spellings.__getitem__, words), strict=True)
        leading = "".join(written[:-1])
        return _Spellings(leading + written[-1], "".join(forms), leading + endings[-1])


class _Scan:
    """The stretches of several words that are looked up for one passage."""

    def __init__(self, passage: Passage, lexicon: _Lexicon) -> None:
        self.passage, self._lexicon = passage, lexicon
        words = passage.words
        self._stretches = {
            range(first, first + 2): lexicon.pair(words[first], words[first + 1])
            for first in _places_of(words[:-1], lexicon.first_words)
            if words[first + 1] in lexicon.second_words
        }
        # Some users' lists of names were stored with no openings, so a run of capitals is tried whole.
        for run in map(passage.words_in, passage.runs):
            if len(run) > 2:
                self._stretches[run] = lexicon.join(words[run.start : run.stop])
        self._inverted: dict[range, _Spellings] = {}
        self._abbreviations = {
            found.span(): "." + letters_of(found[0]) for found in _ABBREVIATION.finditer(passage.text)
        }

    def letters(self) -> Iterator[str]:
        return chain(*self._stretches.values(), *self._inverted.values(), self._abbreviations.values())

    def add_longer_stretches(self, index: _Index) -> None:
        words, lengths = self.passage.words, index.lengths
        openings = [
            (pair, own)
            for pair, own in self._stretches.items()
            if len(pair) == 2 and not lengths.keys().isdisjoint(own)
        ]
        for pair, spellings in openings:
            for length in {length for letters in spellings for length in lengths.get(letters, ())}:
                if (stop := pair.start + length) <= len(words):
                    self._stretches[range(pair.start, stop)] = self._lexicon.join(words[pair.start : stop])

    def add_inverted_stretches(self) -> None:
        """Look "rate of inflation" up as "inflation rate"."""
        words, lexicon = self.passage.words, self._lexicon
        for place in _places_of(words[1:-1], {"of"}):
            first = place + (3 if words[place + 2] == "the" else 2)
            if words[place] not in lexicon.content:
                continue
            for stop in range(first + 1, min(first + MAX_INVERTED_WORDS, len(words)) + 1):
                if words[stop - 1] not in lexicon.content:
                    break
                self._inverted[range(place, stop)] = lexicon.join([*words[first:stop], words[place]])

    def hits(self, index: _Index) -> Iterator[Span]:
        """Yield the spans that may be names."""
        passage, names, lexicon = self.passage, index.names, self._lexicon
        for word in _places_of(passage.words, lexicon.names):
            yield self._span(word, word, lexicon.spellings[passage.words[word]].written in names)
        for words, spellings in chain(self._stretches.items(), self._inverted.items()):
            if not names.isdisjoint(spellings):
                span = self._span(words.start, words.stop - 1, spellings.written in names)
                if not _PARAGRAPH_BREAK.search(passage.text, *span) and not _NUMBER_GOES_ON.match(
                    passage.text, span[1]
                ):
                    yield span
        yield from (span for span, letters in self._abbreviations.items() if letters in names)
        yield from _defined_spans(passage)

    def _span(self, first: int, last: int, is_name_as_written: bool) -> Span:
        """A possessive ending is left out, unless the name has it too. The symbols of "C++" are taken in."""
        passage = self.passage
        word = passage.words[last] if is_name_as_written else without_possessive(passage.words[last])
        end = passage.word_starts[last] + len(word)
        symbols = _SYMBOLS.match(passage.text, end) if len(word) <= 3 else None
        return passage.word_starts[first], symbols.end() if symbols else end


def _defined_spans(passage: Passage) -> Iterator[Span]:
    """The abbreviations that a text defines, and the names that a definition may interrupt."""
    for short, definition in passage.definitions.items():
        yield from (
            match.span() for match in re.finditer(rf"{re.escape(short)}(?<!\w.{{{len(short)}}})(?!\w)", passage.text)
        )
        bracketed = f" ({short}) "
        if passage.text.startswith(bracketed, definition.end):  # "von Hippel-Lindau (VHL) disease"
            following = passage.words_in((definition.end + len(bracketed), len(passage.text)))[
                :MAX_WORDS_AFTER_DEFINITION
            ]
            yield from ((definition.start, passage.word_ends[word]) for word in following)


def _places_of(words: list[str], known: set[str]) -> Iterator[int]:
    return compress(range(len(words)), map(known.__contains__, words))


class _Appraiser:
    """Turns hits into spots. A name that recurs in a batch is appraised once."""

    def __init__(self, lookup: NameLookup, is_vocabulary: bool) -> None:
        self.lookup, self._is_vocabulary = lookup, is_vocabulary
        self._appearances: dict[tuple[str, bool, bool], Appearance | None] = {}

    def to_spot(self, passage: Passage, span: Span, name: str) -> Spot | None:
        words = passage.words_in(span)
        if not words:
            return None
        opens_sentence = not name[0].islower() and passage.opens_sentence(words.start)
        is_defined = name in passage.definitions
        occasion = name, opens_sentence, is_defined
        if occasion not in self._appearances:
            self._appearances[occasion] = appraise(
                name,
                passage.language,
                self.lookup,
                self._is_vocabulary,
                opens_sentence=opens_sentence,
                is_defined=is_defined,
            )
        appearance = self._appearances[occasion]
        if appearance is None:
            return None
        end = self._end_with_marks(passage, span, name)
        return Spot((span[0], end), words, appearance) if end - span[0] > 1 else None

    def _end_with_marks(self, passage: Passage, span: Span, name: str) -> int:
        """Punctuation after the last word belongs to names such as "Yahoo!" and "U.S."."""
        if marks := _CLOSING_MARKS.match(passage.text, span[1]):
            if marks[0][0] == "." and name[-2:-1] == ".":
                return span[1] + 1
            entries = [self.lookup.entries[entity] for entity in self.lookup.found[name, passage.language]]
            for length in range(len(marks[0]), 0, -1):
                if any(entry.has_name(name + marks[0][:length]) for entry in entries):
                    return span[1] + length
        return span[1]


def _without_overlaps(spots: Iterable[Spot], word_count: int) -> list[Spot]:
    def precedence(spot: Spot) -> tuple[bool, int, int, int]:
        return spot.appearance.is_partly_capitalised, -len(spot.words), -spot.span[1], spot.span[0]

    taken = bytearray(word_count)
    kept = []
    for spot in sorted(spots, key=precedence):
        if not any(taken[spot.words.start : spot.words.stop]):
            taken[spot.words.start : spot.words.stop] = b"\1" * len(spot.words)
            kept.append(spot)
    return sorted(kept, key=lambda spot: spot.span)
