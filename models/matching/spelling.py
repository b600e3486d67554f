"""Words that differ by one slip of the keyboard: a letter added, left out or replaced, or two letters swapped."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from models.matching.markers import is_marker
from models.text.words import BUCKETS, bucket

MIN_LETTERS = 3
MAX_LETTERS = 30
REPLACED_FROM = 6
"""In a shorter word, one other letter makes another word: Bern is not Born, nor Tyler Tyner."""


def near_spellings(words: Iterable[str]) -> sparse.csr_matrix:
    """Return, by the words' buckets, which are the same but for a slip.

    The first and the last letter must be right, since they part Zambia from Gambia and Mario from Maria. Numbers,
    directions and negations are never taken for slips.
    """
    spelt = [word for word in set(words) if MIN_LETTERS <= len(word) <= MAX_LETTERS and word.isalpha()]
    numbers: dict[str, int] = {}

    def cells(forms: Iterable[tuple[str, str]]) -> tuple[list[int], list[int]]:
        known = [(word, form) for word, form in forms if not is_marker(word)]
        return [bucket(word) for word, _ in known], [numbers.setdefault(form, len(numbers)) for _, form in known]

    shortened = [(word, word[:place] + word[place + 1 :]) for word in spelt for place in range(1, len(word) - 1)]
    parts = [
        cells((word, word) for word in spelt),
        cells((word, form) for word, form in shortened if len(word) < REPLACED_FROM),
        cells((word, form) for word, form in shortened if len(word) >= REPLACED_FROM),
    ]
    whole, short, long = (
        sparse.csr_matrix((np.ones(len(part[0]), np.float32), part), (BUCKETS, len(numbers) + 1)) for part in parts
    )
    with_one_less = (short + long) @ whole.T
    return (with_one_less + with_one_less.T + long @ long.T).sign().tocsr()
