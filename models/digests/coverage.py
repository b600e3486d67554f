"""The default digest: cover the words and pairs of words that recur, favouring those that come early."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, owners_of, starts_of
from models.digests.sentences import Budget, Sentence
from models.text.words import STOP_WORDS

PAIR_WEIGHT, STOP_WEIGHT, COVERED_WORTH = 2.0, 0.2, 0.2
LENGTH_POWER, POSITION_POWER, SHORTEST = 0.8, 0.7, 6
FEW_DOCUMENTS = 3
"""Below this, what recurs is counted by sentences, and a sentence's place counts for more."""


def _concepts(sentences: Sequence[Sentence]) -> tuple[sparse.csr_matrix, Floats]:
    """Which stems and pairs of stems each sentence has, and how much of each is content."""
    numbers: dict[str, int] = {}
    stems = np.array([numbers.setdefault(stem, len(numbers)) for each in sentences for stem in each.stems], np.int64)
    is_stop = np.fromiter(map(STOP_WORDS.__contains__, chain.from_iterable(each.words for each in sentences)), bool)
    owners = owners_of(starts_of(np.array([len(each.stems) for each in sentences], np.int64)))
    follows = owners[1:] == owners[:-1]
    codes = np.append(stems, ((stems[:-1] + 1) * len(numbers) + stems[1:])[follows])
    worth = np.append(
        np.where(is_stop, STOP_WEIGHT, 1), PAIR_WEIGHT * np.where(is_stop[1:] & is_stop[:-1], STOP_WEIGHT, 1)[follows]
    )
    _, firsts, columns = np.unique(codes, return_index=True, return_inverse=True)
    return sparse.csr_matrix((np.ones(len(codes)), (np.append(owners, owners[1:][follows]), columns))).sign(), worth[
        firsts
    ]


def _weights(matrix: sparse.csr_matrix, groups: Ints, positions: Floats) -> Floats:
    """Each group that has a concept counts 1, and up to 1 more the earlier it has it. Once is nothing."""
    rows, columns = matrix.nonzero()
    _, firsts = np.unique(groups[rows] * matrix.shape[1] + columns, return_index=True)
    counts = np.bincount(columns[firsts], minlength=matrix.shape[1])
    weights = np.bincount(columns[firsts], 1 + 1 / (1 + positions[rows[firsts]]), matrix.shape[1])
    return np.where(counts > 1, weights, 0.01)


def choose(sentences: Sequence[Sentence], budget: Budget, opens_with_definition: bool = False) -> list[int]:
    """Greedily, by what a sentence adds for the words that it costs. A definition goes first if it fits."""
    matrix, worth = _concepts(sentences)
    documents, positions, lengths = np.array([(each.document, each.position, each.length) for each in sentences]).T
    is_few = len(np.unique(documents)) < FEW_DOCUMENTS
    weights = worth * _weights(matrix, np.arange(len(sentences)) if is_few else documents, positions)
    power = LENGTH_POWER if math.isfinite(budget.words) else LENGTH_POWER / 2
    merit = np.maximum(lengths, SHORTEST) ** -power * (1.0 + positions) ** (
        -POSITION_POWER if is_few else -POSITION_POWER / 4
    )
    merit[0] *= 1e9 if opens_with_definition else 1
    by_concept, gains = matrix.tocsc(), matrix @ weights
    chosen: list[int] = []
    while budget.sentences > 0:
        merit[lengths > budget.words] = 0
        best = int(np.argmax(gains * merit))
        if not merit[best]:
            break
        merit[best] = 0
        if budget.take(sentences[best]):
            chosen.append(best)
            covered = matrix.indices[matrix.indptr[best] : matrix.indptr[best + 1]]
            gains -= by_concept[:, covered] @ (weights[covered] * (1 - COVERED_WORTH))
            weights[covered] *= COVERED_WORTH
    return chosen
