"""The sentences that a digest chooses from, and what it may spend on them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from models.text.languages import detect_language
from models.text.sentences import split_sentences, stemmer
from models.text.words import UNSPACED, words

NEAR_DUPLICATE = 0.7
"""The Jaccard similarity of their stems from which two sentences say the same."""
_UNSPACED = re.compile(f"[{UNSPACED}]")


class Sentence(NamedTuple):
    """A sentence of one of the documents, unchanged, with its analysis."""

    text: str
    language: str
    document: int
    position: int
    """Its number within its document."""
    words: list[str]
    stems: list[str]
    length: int
    """Its length in words, of which a script without spaces has one for every two characters."""


def to_sentences(documents: Sequence[str], language: str, *, may_differ: bool = False) -> list[Sentence]:
    """Split documents into sentences that have a word. If their language `may_differ`, each one's is detected."""
    sentences = []
    for document, text in enumerate(documents):
        own_language = detect_language(text, language) if may_differ else language
        stem = stemmer(own_language)
        for position, sentence in enumerate(split_sentences(text, own_language)):
            if found := words(sentence):
                sentences.append(
                    Sentence(sentence, own_language, document, position, found, stem(found), _length(sentence))
                )
    return sentences


def _length(sentence: str) -> int:
    unspaced = 0 if sentence.isascii() else len(_UNSPACED.findall(sentence))
    return len(sentence.split()) + unspaced // 2


@dataclass
class Budget:
    """The words and sentences that a digest may still spend."""

    words: float
    sentences: float
    _taken: list[set[str]] = field(default_factory=list)

    def take(self, sentence: Sentence) -> bool:
        """Spend on a sentence if it fits and says something new, and tell whether it did."""
        if sentence.length > self.words or self.sentences <= 0:
            return False
        stems = set(sentence.stems)
        if any(len(stems & earlier) >= NEAR_DUPLICATE * len(stems | earlier) for earlier in self._taken):
            return False
        self._taken.append(stems)
        self.words -= sentence.length
        self.sentences -= 1
        return True
