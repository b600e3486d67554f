"""The linker's view of a knowledge base, and what it concludes about a base as a whole."""

import math
from collections.abc import Iterable, Mapping
from typing import Protocol

import numpy as np

from models.arrays import Floats, Ints
from models.linking.entries import Entry, Naming
from models.linking.names import Name
from models.text.languages import function_words, ordinary_zipf_values
from models.text.words import BUCKETS, words

LARGE_BASE = 10_000
SMALL_BASE_WEIGHT = 0.4
COUNTED_BUCKETS = 1 << 17
SAMPLED_ENTRIES = 200
VOCABULARY_FROM = 2 / 3
"""The share of terms from which a base is a vocabulary."""


class KnowledgeBase(Protocol):
    """An index of names and entries. Links depend on the keys that are asked for, and on the last four methods."""

    def names(self, keys: Iterable[int]) -> Mapping[int, list[Name]]:
        """Return a mapping with at least these name keys."""

    def entries(self, keys: Iterable[int]) -> Mapping[int, Entry]:
        """Return a mapping with those of these entities that there are."""

    def language(self) -> str:
        """The language of labels that have no tag, and of texts unless they show another."""

    def background(self) -> Floats:
        """The probability of each word bucket in all entries."""

    def size(self) -> int:
        """How many entries there are, counted no further than `LARGE_BASE`."""

    def is_vocabulary(self) -> bool:
        """What `are_mostly_terms` says of the `SAMPLED_ENTRIES` entries with the lowest keys."""


def count_words(entries: Iterable[Entry]) -> Ints:
    """Return how often the words of each of `COUNTED_BUCKETS` occur in these entries."""
    buckets = np.frombuffer(b"".join(entry.title_words + entry.text_words for entry in entries), np.int32)
    return np.bincount(buckets % COUNTED_BUCKETS, minlength=COUNTED_BUCKETS)


def to_background(word_counts: Ints) -> Floats:
    """Turn what `count_words` returns into a smoothed probability for each word bucket."""
    counts = word_counts + 1.0
    return np.tile(counts / counts.sum(), BUCKETS // COUNTED_BUCKETS)


def small_base_bonus(base: KnowledgeBase) -> float:
    """Log odds in favour of a match. In a small knowledge base a known name is rarely a coincidence."""
    return SMALL_BASE_WEIGHT * math.log(LARGE_BASE / max(base.size(), 1))


def are_mostly_terms(entries: Iterable[Entry], language: str) -> bool:
    """Whether these look like the entries of a thesaurus or ontology, and not like people, places or works."""
    ordinary, grammatical = ordinary_zipf_values(language), function_words(language)
    votes = []
    for entry in entries:
        if entry.naming != Naming.UNKNOWN:
            votes.append(entry.naming == Naming.TERM)
        elif title := words(entry.title):
            # With no class to go by, "Monetary Policy" looks like a term, and "Pink Floyd" or "The Who" does not.
            is_plain_phrase = title[0] not in grammatical and all(word in ordinary for word in title)
            if len(title) > 1 or title[0] in grammatical:
                votes.append(is_plain_phrase)
    return sum(votes) >= VOCABULARY_FROM * len(votes)
