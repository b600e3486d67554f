"""The default digest: cover the words and pairs of words that recur, favouring those that come early.

A concept is a stem, or two stems in a row.
"""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, owners_of, starts_of
from models.digests import DigestOptions
from models.digests.sentences import Budget, Sentence
from models.text.languages import function_words

# Chosen on Opinosis, which has no dev split, and on ACLSum. One configuration serves both.
PAIR_WEIGHT = 2.0
STOP_WORD_WEIGHT = 0.2
UNREPEATED_WEIGHT = 0.01
WORTH_ONCE_COVERED = 0.2
LENGTH_POWER = 0.8
POSITION_POWER = 0.7
MIN_COUNTED_WORDS = 6
"""A shorter sentence costs as much as one of this length, so that fragments are no bargain."""
FEW_DOCUMENTS = 3
"""Below this, what recurs is counted by sentences, and a sentence's position counts for more."""

_ALWAYS_FIRST = 1e9


def choose(sentences: Sequence[Sentence], budget: Budget, options: DigestOptions) -> list[int]:
    """Pick sentences greedily, by what each adds for the words that it costs. A definition goes first if it fits."""
    documents = np.array([sentence.document for sentence in sentences])
    positions = np.array([sentence.position for sentence in sentences])
    lengths = np.array([sentence.length for sentence in sentences])
    has_few_documents = len(np.unique(documents)) < FEW_DOCUMENTS

    concepts, worth = _concepts(sentences)
    groups = np.arange(len(sentences)) if has_few_documents else documents
    weights = worth * _recurrence(concepts, groups, positions)

    length_power = LENGTH_POWER if math.isfinite(budget.words) else LENGTH_POWER / 2
    position_power = POSITION_POWER if has_few_documents else POSITION_POWER / 4
    priors = np.maximum(lengths, MIN_COUNTED_WORDS) ** -length_power * (1.0 + positions) ** -position_power
    if options.opens_with_definition:
        priors[0] *= _ALWAYS_FIRST

    by_concept = concepts.tocsc()
    gains = concepts @ weights
    chosen: list[int] = []
    while budget.sentences > 0:
        priors[lengths > budget.words] = 0
        best = int(np.argmax(gains * priors))
        if not priors[best]:
            break
        priors[best] = 0
        if budget.take(sentences[best]):
            chosen.append(best)
            covered = concepts.indices[concepts.indptr[best] : concepts.indptr[best + 1]]
            gains -= by_concept[:, covered] @ (weights[covered] * (1 - WORTH_ONCE_COVERED))
            weights[covered] *= WORTH_ONCE_COVERED
    return chosen


def _concepts(sentences: Sequence[Sentence]) -> tuple[sparse.csr_matrix, Floats]:
    """Return which concepts each sentence has, and what each concept is worth before it is counted."""
    numbers: dict[str, int] = {}
    all_stems = chain.from_iterable(sentence.stems for sentence in sentences)
    stems = np.array([numbers.setdefault(stem, len(numbers)) for stem in all_stems], np.int64)
    flags = (map(function_words(sentence.language).__contains__, sentence.words) for sentence in sentences)
    is_stop_word = np.fromiter(chain.from_iterable(flags), bool)
    sentence_of = owners_of(starts_of(np.array([len(sentence.stems) for sentence in sentences], np.int64)))

    is_pair = sentence_of[1:] == sentence_of[:-1]
    pairs = ((stems[:-1] + 1) * len(numbers) + stems[1:])[is_pair]
    stem_worth = np.where(is_stop_word, STOP_WORD_WEIGHT, 1)
    pair_worth = PAIR_WEIGHT * np.where(is_stop_word[1:] & is_stop_word[:-1], STOP_WORD_WEIGHT, 1)[is_pair]

    _, firsts, columns = np.unique(np.append(stems, pairs), return_index=True, return_inverse=True)
    rows = np.append(sentence_of, sentence_of[1:][is_pair])
    counts = sparse.csr_matrix((np.ones(len(rows)), (rows, columns)))
    return counts.sign(), np.append(stem_worth, pair_worth)[firsts]


def _recurrence(concepts: sparse.csr_matrix, groups: Ints, positions: Ints) -> Floats:
    """Weigh each concept by the groups of sentences that have it: 1 for each, and up to 1 more if it comes early."""
    rows, columns = concepts.nonzero()
    width = concepts.shape[1]
    _, firsts = np.unique(groups[rows] * width + columns, return_index=True)
    group_counts = np.bincount(columns[firsts], minlength=width)
    weights = np.bincount(columns[firsts], 1 + 1 / (1 + positions[rows[firsts]]), width)
    return np.where(group_counts > 1, weights, UNREPEATED_WEIGHT)
