"""Spans of a text as a curator handles them: the words around one, its repeats, and the spans a word away."""

import re
from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass

from models.linking.passages import Span

CONTEXT_CHARACTERS = 140
_UNSPACED = "\u2e80-\u9fff"
"""Chinese and Japanese have no spaces, so each of their characters counts as a word."""
_LETTER = f"[^\\W{_UNSPACED}]"
_WORD = re.compile(f"{_LETTER}+|[{_UNSPACED}]")


@dataclass(frozen=True)
class Excerpt:
    """A span with the words around it."""

    before: str
    marked: str
    after: str


def excerpt(text: str, span: Span, reach: int = CONTEXT_CHARACTERS) -> Excerpt:
    """Cut out a span with up to `reach` characters on each side. An ellipsis shows where the text goes on."""
    start, end = span
    before, after = text[max(start - reach, 0) : start], text[end : end + reach]
    if start > reach:
        before = "… " + before.split(" ", 1)[-1]
    if end + reach < len(text):
        after = after.rsplit(" ", 1)[0] + " …"
    return Excerpt(before, text[start:end], after)


def occurrences(text: str, words: str, *, ignore_case: bool = False) -> list[Span]:
    """Find the places where `words` stand by themselves, and not inside a longer word."""
    opening = f"(?<!{_LETTER})" if re.match(_LETTER, words[:1]) else ""
    closing = f"(?!{_LETTER})" if re.match(_LETTER, words[-1:]) else ""
    pattern = re.compile(opening + re.escape(words) + closing, re.IGNORECASE if ignore_case else 0)
    return [found.span() for found in pattern.finditer(text)]


def outside(spans: Collection[Span], taken: Collection[Span]) -> list[Span]:
    """Return those of `spans` that overlap none of the `taken` ones, other than by holding it whole."""
    ordered = sorted(taken)

    def cuts(position: int) -> bool:
        index = bisect_right(ordered, (position, 0)) - 1
        return index >= 0 and ordered[index][1] > position

    return [span for span in spans if not (cuts(span[0]) or cuts(span[1]))]


def a_word_away(text: str, span: Span) -> list[Span]:
    """Return the spans that have one word more, or one word less, at either end."""
    start, end = span
    before = [word.start() for word in _WORD.finditer(text, max(start - CONTEXT_CHARACTERS, 0), start)]
    after = [word.end() for word in _WORD.finditer(text, end, end + CONTEXT_CHARACTERS)]
    inside = [word.span() for word in _WORD.finditer(text, start, end)]
    longer = [(first, end) for first in before[-1:]] + [(start, last) for last in after[:1]]
    return longer + ([(inside[1][0], end), (start, inside[-2][1])] if len(inside) > 1 else [])
