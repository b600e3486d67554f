"""Texts as sparse TF-IDF vectors over hashed words and character 3-grams, and the search among such vectors."""

import functools
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, kernel, starts_of
from models.text.words import BUCKETS, bucket

POSTINGS = 3000
"""How many entries of the inverted index one query may visit, which keeps the search linear."""


@functools.lru_cache(maxsize=1 << 17)
def _with_grams(word: str) -> list[int]:
    padded = f"<{word}>"
    return [bucket(word), *(bucket(f"#{padded[start : start + 3]}") for start in range(len(word)))]


def count_words(bags: Iterable[Sequence[str]], grams: bool) -> sparse.csr_matrix:
    """Count the words of each bag into a row of `BUCKETS` columns, and with `grams` their 3-grams too."""
    lists = [list(chain.from_iterable(map(_with_grams, bag)) if grams else map(bucket, bag)) for bag in bags]
    starts = starts_of(np.array(list(map(len, lists)), np.int64))
    columns = np.fromiter(chain.from_iterable(lists), np.int32, starts[-1])
    matrix = sparse.csr_matrix((np.ones(len(columns), np.float32), columns, starts), (len(lists), BUCKETS))
    matrix.sum_duplicates()
    return matrix


def unit_rows(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    """Scale each row to length 1."""
    matrix = sparse.csr_matrix(matrix, dtype=np.float32)
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    lengths = np.maximum(np.sqrt(np.bincount(rows, matrix.data**2)), 1e-12)
    matrix.data = (matrix.data / lengths[rows]).astype(np.float32)
    return matrix


def inverse_frequencies(*matrices: sparse.csr_matrix) -> Floats:
    """Return each column's inverse document frequency, over the rows of all the matrices."""
    frequencies = sum(np.bincount(matrix.indices, minlength=matrix.shape[1]) for matrix in matrices)
    row_count = sum(matrix.shape[0] for matrix in matrices)
    weights: Floats = np.log1p(row_count / np.maximum(frequencies, 1)).astype(np.float32)
    return weights


def weighted(matrix: sparse.csr_matrix, weights: Floats) -> sparse.csr_matrix:
    """Turn counts into unit rows: the square root of each count, times its column's weight."""
    values = np.sqrt(matrix.data) * weights[matrix.indices]
    return unit_rows(sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape))


def tf_idf(*matrices: sparse.csr_matrix) -> list[sparse.csr_matrix]:
    """Turn counts into unit rows, under the frequencies of all the matrices together."""
    weights = inverse_frequencies(*matrices)
    return [weighted(matrix, weights) for matrix in matrices]


@kernel
def _search(
    starts: Ints,
    columns: Ints,
    values: Floats,
    post_starts: Ints,
    posts: Ints,
    post_values: Floats,
    size: int,
    limit: int,
) -> Ints:
    """For each query (CSR), the `limit` best of `size` indexed rows (CSC), padded with -1."""
    found = np.full((len(starts) - 1, limit), -1, np.int32)
    sums, touched = np.zeros(size, np.float32), np.empty(POSTINGS, np.int32)
    for row in range(len(found)):
        own = columns[starts[row] : starts[row + 1]]
        used, budget = 0, POSTINGS
        for place in np.argsort(post_starts[own + 1] - post_starts[own], kind="mergesort"):  # rarest first
            first = post_starts[own[place]]
            last = min(post_starts[own[place] + 1], first + budget)
            budget -= last - first
            for post in range(first, last):
                if sums[posts[post]] == 0:
                    touched[used] = posts[post]
                    used += 1
                sums[posts[post]] += values[starts[row] + place] * post_values[post] + 1e-9
        best = np.zeros(limit, np.float32)
        for other in touched[:used]:
            if sums[other] > best[-1]:
                slot = limit - 1
                while slot and best[slot - 1] < sums[other]:
                    best[slot], found[row, slot] = best[slot - 1], found[row, slot - 1]
                    slot -= 1
                best[slot], found[row, slot] = sums[other], other
            sums[other] = 0
    return found


def search(queries: sparse.csr_matrix, index: sparse.csc_matrix, limit: int) -> tuple[Ints, Ints]:
    """Return pairs of a query and one of the rows of `index` that share most of its rarer features."""
    found = _search(
        queries.indptr, queries.indices, queries.data, index.indptr, index.indices, index.data, index.shape[0], limit
    )
    return np.nonzero(found >= 0)[0], found[found >= 0].astype(np.int64)


@kernel
def _dots(
    starts: Ints,
    columns: Ints,
    values: Floats,
    other_starts: Ints,
    other_columns: Ints,
    other_values: Floats,
    left: Ints,
    right: Ints,
    width: int,
) -> Floats:
    dense, dots = np.zeros(width, np.float32), np.zeros(len(left))
    for pair, row in enumerate(left):
        if pair == 0 or left[pair - 1] != row:
            if pair:
                dense[columns[starts[left[pair - 1]] : starts[left[pair - 1] + 1]]] = 0
            dense[columns[starts[row] : starts[row + 1]]] = values[starts[row] : starts[row + 1]]
        for item in range(other_starts[right[pair]], other_starts[right[pair] + 1]):
            dots[pair] += dense[other_columns[item]] * other_values[item]
    return dots


def dots(first: sparse.csr_matrix, second: sparse.csr_matrix, left: Ints, right: Ints) -> Floats:
    """Return the dot product of each pair of rows `first[left]` and `second[right]`. Sort `left` for speed."""
    return _dots(
        first.indptr, first.indices, first.data, second.indptr, second.indices, second.data, left, right, first.shape[1]
    )
