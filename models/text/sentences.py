"""Sentences and stems, in any language that the libraries know."""

import functools
from collections.abc import Callable

import sentencex
import Stemmer


def split_sentences(text: str, language: str) -> list[str]:
    """Each is a piece of `text`, unchanged."""
    return [
        stripped for sentence in sentencex.segment(language.partition("-")[0], text) if (stripped := sentence.strip())
    ]


@functools.cache
def stemmer(language: str) -> Callable[[list[str]], list[str]]:
    try:
        stem: Callable[[list[str]], list[str]] = Stemmer.Stemmer(language.partition("-")[0]).stemWords
    except KeyError:
        return list
    return stem
