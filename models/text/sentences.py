"""Sentences and stems, in any language that the libraries know."""

import functools
import re
from collections.abc import Callable

import sentencex
import Stemmer

from models.text.languages import primary_language

_SHORT_LAST_WORD = re.compile(r"(?<![^\s(])(?:[^\W\d]{1,6}|(?:[^\W\d]\.)+[^\W\d])\. $")
_INITIAL = re.compile(r"(?:^|[\s(])[^\W\d]\. $")


def split_sentences(text: str, language: str) -> list[str]:
    """Split a text into sentences. Each is a piece of `text`, unchanged."""
    sentences: list[str] = []
    previous = ""
    for piece in sentencex.segment(primary_language(language), text):
        if _ends_in_abbreviation(previous, piece) and not sentences[-1].islower():
            sentences[-1] += piece
        else:
            sentences.append(piece)
        previous = piece
    return [sentence.strip() for sentence in sentences if sentence.strip()]


def _ends_in_abbreviation(piece: str, following: str) -> bool:
    """Whether a sentence goes on after an abbreviation that the library's list for its language lacks."""
    ending = piece[-20:]
    if following[:1].islower() or following[:1].isdigit():
        return _SHORT_LAST_WORD.search(ending) is not None
    return piece[-3:-2].isupper() and _INITIAL.search(ending) is not None


@functools.cache
def stemmer(language: str) -> Callable[[list[str]], list[str]]:
    """Return the function that stems a list of words. In a language with no stemmer, words are their own stems."""
    try:
        stem: Callable[[list[str]], list[str]] = Stemmer.Stemmer(primary_language(language)).stemWords
    except KeyError:
        return list
    return stem
