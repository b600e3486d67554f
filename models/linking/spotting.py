"""Finding mentions: the knowledge base's names, and capitalisation where a script has it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from models.linking.entries import EntityType, KnowledgeBase, Match, name_key
from models.linking.passages import CAPITALISED, Passage, Span
from models.text.words import STOP_WORDS, UNSPACED, is_plain

MAX_NAME_WORDS, MAX_NAME_CHARACTERS = 6, 12
_CAPITALISED = re.compile(CAPITALISED)
_SENTENCE_END = re.compile(r"(?:^|[.!?:\n\"“—])[\s\"“'(]*$")
_SHORTENED = re.compile(r"\.(?:[,)'’]|\s|$)")
_STREET = re.compile(
    r" (?:St|Street|Ave|Avenue|Road|Rd|Drive|Dr|Blvd|Boulevard|Lane|Way|Highway|Route|River|Creek|Township|County)\b"
)
_INSTITUTION = re.compile(
    r"\b(?:Police|Sheriff|Fire|City|Town|County|State|Council|Commission|Department|Office|Court|School|University|College|"
    r"Hospital|Center|Board|Chamber|Mayor|President|Minister|Gov|Sen|Rep|Airport|Public|District|Association|Museum)"
)
_DASH = re.compile(r"(?:, [\w. ]{2,15})?(?: \(\w+\))? ?(?:[—–\x97]|--| - |- )")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_CALENDAR = """monday tuesday wednesday thursday friday saturday sunday today january february march april june july
august september october november december jan feb aug sept oct nov dec mr mrs ms dr"""
COMMON = STOP_WORDS.union(_CALENDAR.split())


class Cues(NamedTuple):
    """What surrounds a name that the knowledge base has."""

    caseless: bool
    one_word: bool
    opens_sentence: bool
    ordinary_word: bool
    """The text also has it in lower case."""
    all_capitals: bool
    dotted: bool
    follows_capital: bool
    follows_article: bool
    precedes_name: bool
    precedes_street: bool
    precedes_institution: bool
    precedes_dash: bool
    person_cue: bool
    place_cue: bool


class Spot(NamedTuple):
    span: Span
    cues: Cues | None
    """None for a whole run of capitals, which comes after the known names inside it."""


def known_spans(spots: Sequence[Spot]) -> list[Span]:
    return [each.span for each in spots if each.cues]


def spot(passages: Sequence[Passage], base: KnowledgeBase) -> list[list[Spot]]:
    stretches = [list(_stretches(passage)) for passage in passages]
    texts = {
        passage.text[start:end]
        for passage, its in zip(passages, stretches, strict=True)
        for words, _ in its
        for first in range(len(words))
        for start, end in _spans_from(passage.text, words, first)
    }
    keys = {text: _keys(text) for text in texts}
    names = base.names(key for each in keys.values() for key in each)
    known = {text for text, each in keys.items() if any(names[key] for key in each)}
    # Out of running text, a surname or a pair of letters is too weak a reason to see a name.
    strong = {
        text for text in known if any(name.match < Match.ABBREVIATION for key in keys[text] for name in names[key])
    }
    spots = []
    for passage, its in zip(passages, stretches, strict=True):
        ordinary = set(passage.words)
        spots.append(
            [
                each
                for words, is_cased in its
                for each in _spots(passage, words, is_cased, known if is_cased else strong, ordinary)
            ]
        )
    return spots


def _keys(text: str) -> list[int]:
    """Stricter than for a given mention: a full stop is only part of a name that is an abbreviation."""
    if text[-1] == "." and text.count(".") == 1:
        return [name_key(text, Match.ABBREVIATION)]
    return [
        name_key(text),
        *([name_key(text, Match.ABBREVIATION)] if len(text) < 9 and (text.isupper() or "." in text) else []),
    ]


def _stretches(passage: Passage) -> Iterator[tuple[list[Span], bool]]:
    """The words of each stretch that may hold names, and whether capitals mark it out."""
    text = passage.text
    for start, end in passage.runs:
        yield [word.span() for word in _CAPITALISED.finditer(text, start, end)], True
    if is_plain(text) and passage.runs:
        return
    stretch: list[Span] = []
    for word, start in zip(passage.words, passage.word_starts.tolist(), strict=True):
        is_open = not word.isdigit() and (not passage.runs or word.lower() == word.upper())
        if stretch and (not is_open or text[stretch[-1][1] : start] not in ("", " ", "-", "·", "・")):
            yield stretch, False
            stretch = []
        if is_open:
            stretch.append((start, start + len(word)))
    if stretch:
        yield stretch, False


def _spans_from(text: str, words: list[Span], first: int) -> Iterator[Span]:
    """Longest first. A short word before a full stop may be an abbreviation."""
    start = words[first][0]
    most = MAX_NAME_CHARACTERS if _UNSPACED.match(text, start) else MAX_NAME_WORDS
    for _, end in reversed(words[first : first + most]):
        if end == words[first][1] and 1 < end - start < 6 and text[start:end].istitle() and _SHORTENED.match(text, end):
            yield start, end + 1
        if end - start > 1:
            yield start, end


def _spots(passage: Passage, words: list[Span], is_cased: bool, known: set[str], ordinary: set[str]) -> list[Spot]:
    text = passage.text
    opens_sentence = _SENTENCE_END.search(text[max(words[0][0] - 5, 0) : words[0][0]]) is not None
    found, first, lead = [], 0, 0
    while first < len(words):
        span = next((each for each in _spans_from(text, words, first) if text[each[0] : each[1]] in known), None)
        name = text[span[0] : span[1]] if span else text[words[first][0] : words[first][1]]
        if name.lower().rstrip(".") in COMMON and not (span and name.isupper() and len(name) > 1 and len(words) < 3):
            lead += first == lead
        elif span:
            sort, goes_on = passage.type_at(*span), span[1] < words[-1][1]
            cues = Cues(
                not is_cased,
                " " not in name,
                opens_sentence and not first,
                name.lower() in ordinary,
                name.isupper() and "." not in name,
                "." in name,
                first > lead and not text.endswith(("of ", "the "), 0, span[0]),
                text.endswith(("the ", "The "), 0, span[0]),
                goes_on and not _INSTITUTION.search(text, span[1], words[-1][1]) and not _STREET.match(text, span[1]),
                bool(_STREET.match(text, span[1])),
                goes_on and bool(_INSTITUTION.search(text, span[1], words[-1][1])),
                bool(_DASH.match(text, span[1])),
                sort == EntityType.PERSON,
                sort == EntityType.PLACE,
            )
            found.append(Spot(span, cues))
            while first + 1 < len(words) and words[first + 1][0] < span[1]:
                first += 1
        first += 1
    rest = words[lead:]
    if is_cased and rest and (len(rest) > 1 or lead or not opens_sentence) and rest[-1][1] - rest[0][0] > 1:
        found.append(Spot((rest[0][0], rest[-1][1]), None))
    return found
