"""Finding where a text has the names of a knowledge base, whatever their case, length and punctuation.

Every word is looked up. The index says which words may follow it at the start of a name, and how long the names are
that begin with a pair. So a longer stretch is looked up only where a name can be.
"""

import functools
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

from models.graph.terms import key_of
from models.linking.appearance import MAX_COMMONNESS_IN_LOWER_CASE, Appearance, appraise
from models.linking.knowledge_base import KnowledgeBase
from models.linking.lookup import WHOLE_NAMES, NameLookup
from models.linking.names import WORD_GROUPS, Name, NameMatch, word_group
from models.linking.passages import Passage, Span
from models.text.inflection import uninflector, without_ending
from models.text.languages import RARE, function_words, ordinary_zipf_values
from models.text.words import letters_of, without_possessive, words_with_possessives

MAX_WORDS_AFTER_DEFINITION = 3
MAX_INVERTED_WORDS = 3

_MAYBE_LOWER_CASE = frozenset(
    {NameMatch.LOWER_CASE, NameMatch.REDIRECT, NameMatch.DISAMBIGUATION, NameMatch.PRIOR, NameMatch.EXAMPLE}
)
_MAY_JOIN = 1 << WORD_GROUPS
"""A further group, of capitalised words. Two of them may be one word in the base, as "La Porte" may."""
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
    lexicon = _Lexicon(
        set().union(*(passage.distinct_words for passage in passages)), language, index, base.is_vocabulary()
    )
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
        self.maybe_lower_case: set[str] = set()
        """The names that are not known to be proper names."""
        self.followers: dict[str, int] = {}
        """For the first word of names, a bit for the `word_group` of each second word."""
        self.lengths: dict[str, set[int]] = {}
        """For the first two words of longer names, how many words those have."""

    def look_up(self, spellings: Iterable[str]) -> None:
        keys = {letters: key_of(letters) for letters in set(spellings).difference(self._asked)}
        self._asked.update(keys)
        found = self._base.names(keys.values())
        for letters, key in keys.items():
            if rows := found[key]:
                self._note(letters, rows)

    def _note(self, letters: str, rows: list[Name]) -> None:
        followers = 0
        for entity, match, weight in rows:
            if match == NameMatch.FIRST_WORD:
                followers |= 1 << int(weight)
            elif match == NameMatch.OPENING:
                self.lengths.setdefault(letters, set()).add(int(weight))
            elif entity and match in WHOLE_NAMES:
                self.names.add(letters)
            if match in _MAYBE_LOWER_CASE:
                self.maybe_lower_case.add(letters)
        self.followers[letters] = followers


class _Spellings(NamedTuple):
    """The letters under which a word or a stretch of words is looked up."""

    written: str
    uninflected: str
    """With every word in its base form."""
    without_ending: str
    """With only the last word so, as for a foreign name in the genitive."""


@functools.lru_cache(maxsize=1 << 17)
def _spell(word: str, language: str) -> tuple[_Spellings, int]:
    """Return a word's spellings, and a bit for each group that they are in."""
    spellings = _Spellings(letters_of(word), uninflector(language)(word), without_ending(word, language))
    groups = sum({1 << word_group(letters) for letters in spellings})
    return spellings, groups if word.islower() or word in function_words(language) else groups | _MAY_JOIN


class _Lexicon:
    """The distinct words of a batch in one language, with the parts that they can have in a name."""

    def __init__(self, words: set[str], language: str, index: _Index, is_vocabulary: bool) -> None:
        self.is_vocabulary = is_vocabulary
        spelled = {word: _spell(word, language) for word in words}
        self.spellings = {word: own for word, (own, _) in spelled.items()}
        index.look_up(chain.from_iterable(self.spellings.values()))
        self.content = words - function_words(language)
        self.groups = {word: groups for word, (_, groups) in spelled.items()}
        self.followers = dict.fromkeys(words, 0)
        """For each word, the groups of the words that may follow it at the start of a name."""
        followers = index.followers.get
        # A term may begin as "in vitro" does, but a proper name has a capital there.
        for word in words if is_vocabulary else self.content:
            (written, form, bare), groups = spelled[word]
            self.followers[word] = followers(written, 0) | followers(form, 0) | followers(bare, 0) | groups & _MAY_JOIN
        self.names = {word for word in self.content if not index.names.isdisjoint(self.spellings[word])}
        if not is_vocabulary:
            self.names -= self._everyday_words(language, index)

    def _everyday_words(self, language: str, index: _Index) -> set[str]:
        """Nearly every word names some village or band, but not in lower case. `appraise` would say so more slowly."""
        ordinary = ordinary_zipf_values(language)
        return {
            word
            for word in filter(str.islower, self.names)
            if ordinary.get(self.spellings[word].written, RARE) >= MAX_COMMONNESS_IN_LOWER_CASE
            and index.maybe_lower_case.isdisjoint(self.spellings[word])
        }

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
        may_open = map(
            operator.and_, map(lexicon.followers.__getitem__, words), map(lexicon.groups.__getitem__, words[1:])
        )
        firsts = list(compress(range(len(words)), may_open))
        if lexicon.is_vocabulary:  # "anti-trust" may be one word in the base
            firsts += _places_of(passage.gaps[1:-1], {"-"})
        self._stretches = {range(first, first + 2): lexicon.pair(words[first], words[first + 1]) for first in firsts}
        # Some users' lists of names were stored with no openings, so a run of capitals is tried whole.
        for start, end in passage.runs:
            if passage.text.count(" ", start, end) > 1:
                run = passage.words_in((start, end))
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
    by_first_word: dict[str, list[str]] = {}
    for short in passage.definitions:
        for word in words_with_possessives(short)[:1]:
            for written in (word, f"{word}'s", f"{word}’s"):
                by_first_word.setdefault(written, []).append(short)
    for place in _places_of(passage.words, set(by_first_word)) if by_first_word else ():
        start = passage.word_starts[place]
        for short in by_first_word[passage.words[place]]:
            end = start + len(short)
            if passage.text.startswith(short, start) and not passage.text[end : end + 1].isalnum():
                yield start, end
    for short, definition in passage.definitions.items():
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
