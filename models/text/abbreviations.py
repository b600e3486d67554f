"""The abbreviations that a text defines, as in "myotonic dystrophy (DM)" (after Schwartz and Hearst 2003)."""

import re
from typing import NamedTuple

_IN_BRACKETS = re.compile(r"\( ?(\w[\w./-]{1,9}) ?[);,]")
_CLAUSE_START = re.compile(r".*(?:[.;:!?)] |[(\[]|\n\s*\n)", re.DOTALL)
_WORD = re.compile(r"\w+(?:['’]s)?")
_LOOK_BACK = 150


class Definition(NamedTuple):
    """An abbreviation's long form, and where that stands in the text."""

    long_form: str
    start: int
    end: int


def defined_abbreviations(text: str) -> dict[str, Definition]:
    """Find each abbreviation that follows its long form in brackets. Of two definitions, the first holds."""
    definitions: dict[str, Definition] = {}
    for bracketed in _IN_BRACKETS.finditer(text):
        short = bracketed[1]
        if short in definitions or sum(map(str.isupper, short)) < 2:
            continue
        earliest = max(bracketed.start() - _LOOK_BACK, 0)
        if clause_start := _CLAUSE_START.match(text, earliest, bracketed.start()):
            earliest = clause_start.end()
        letters = [character.lower() for character in short if character.isalnum()]
        before = list(_WORD.finditer(text, earliest, bracketed.start()))[-min(len(letters) + 5, 2 * len(letters)) :]
        start = _by_initials(letters, before) or _by_letters(letters, text, before)
        if start:
            end = before[-1].end()
            long_form = " ".join(text[start.start() : end].split())
            if len(long_form) > len(short) + 2 and short not in long_form:
                definitions[short] = Definition(long_form, start.start(), end)
    return definitions


def _by_initials(letters: list[str], before: list[re.Match[str]]) -> re.Match[str] | None:
    """Return the first of the last few words, if the abbreviation is their initials in any order."""
    last = before[-len(letters) :]
    return last[0] if sorted(word[0][0].lower() for word in last) == sorted(letters) else None


def _by_letters(letters: list[str], text: str, before: list[re.Match[str]]) -> re.Match[str] | None:
    """Return the latest word that begins with the first letter, and from which the others follow in order."""
    for word in reversed(before):
        if word[0][0].lower() == letters[0]:
            rest = iter(text[word.start() + 1 : before[-1].end()].lower())
            if all(letter in rest for letter in letters[1:]):
                return word
    return None
