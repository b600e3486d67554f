"""The sentences that a digest chooses from, and what it may spend on them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from models.text.sentences import split_sentences, stemmer
from models.text.words import UNSPACED, words

NEAR_DUPLICATE = 0.7
_UNSPACED = re.compile(f"[{UNSPACED}]")


class Sentence(NamedTuple):
    text: str
    document: int
    position: int
    """In its document."""
    words: list[str]
    stems: list[str]
    length: int
    """In words, of which a script without spaces has one for every two characters."""


def to_sentences(documents: Sequence[str], language: str) -> list[Sentence]:
    stem, sentences = stemmer(language), []
    for document, text in enumerate(documents):
        for position, sentence in enumerate(split_sentences(text, language)):
            if found := words(sentence):
                length = len(sentence.split()) + (0 if sentence.isascii() else len(_UNSPACED.findall(sentence)) // 2)
                sentences.append(Sentence(sentence, document, position, found, stem(found), length))
    return sentences


@dataclass
class Budget:
    """Takes sentences while they fit and say something new."""

    words: float
    sentences: float
    _taken: list[set[str]] = field(default_factory=list)

    def fits(self, sentence: Sentence) -> bool:
        return sentence.length <= self.words and self.sentences > 0

    def take(self, sentence: Sentence) -> bool:
        own = set(sentence.stems)
        if not self.fits(sentence) or any(len(own & each) >= NEAR_DUPLICATE * len(own | each) for each in self._taken):
            return False
        self._taken.append(own)
        self.words -= sentence.length
        self.sentences -= 1
        return True
