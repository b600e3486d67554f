"""Array types, and the few helpers that ragged data needs everywhere."""

from collections.abc import Callable
from dataclasses import field
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
F = TypeVar("F", bound=Callable[..., Any])
MAX_SHORT_RUN = 2000


def kernel(function: F, fastmath: bool = False) -> F:
    """Compile a function with Numba on first use. It is serial and frees the GIL, which suits forked workers."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # a read-only install with no home folder has nowhere to cache
        return cast(F, numba.njit(**options)(function))


def vectorised(function: F) -> F:
    """A kernel whose floating-point sums may be reordered."""
    return kernel(function, fastmath=True)


def empty_field(dtype: type) -> Any:
    """A dataclass field that defaults to an empty array."""
    return field(default_factory=lambda: np.zeros(0, dtype))


def starts_of(sizes: Ints) -> Ints:
    """Where each run of these sizes starts, and then where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def owners_of(starts: Ints) -> Ints:
    """For each item, the number of the run that holds it."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def spans(firsts: Ints, sizes: Ints) -> Ints:
    """The positions in these spans, one span after another."""
    starts = starts_of(sizes)
    return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], sizes)


def positions_in(keys: Ints, wanted: Ints) -> Ints:
    """The position of each wanted key among sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    positions = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[positions] == wanted, positions, -1)


@kernel
def look_up(keys: Ints, values: Floats, wanted: Ints) -> Floats:
    """The value for each wanted key among sorted `keys`, or 0.

    Keys are hashes, so their leading bits tell where to look, and few steps of a binary search are left.
    """
    bucket_starts = np.zeros(2**14 + 1, np.int64)
    for key in keys:
        bucket_starts[(key >> 50) + 2**13 + 1] += 1
    bucket_starts = np.cumsum(bucket_starts)
    found = np.zeros(len(wanted), values.dtype)
    for place, key in enumerate(wanted):
        bucket = (key >> 50) + 2**13
        low, high = bucket_starts[bucket], bucket_starts[bucket + 1]
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
        if low < len(keys) and keys[low] == key:
            found[place] = values[low]
    return found


def combine(first: Ints, second: Ints, salt: int) -> Ints:
    """Hash each pair of keys into one key. Stored weights depend on the result, so it must never change."""
    mixed: Ints = (second.astype(np.int64) + (salt << 40)) * -7046029254386353131
    return first * 6364136223846793005 + (mixed ^ (mixed >> 29))


def ranks_within(groups: Ints, *orders: Any) -> Ints:
    """Each item's place, from 0, in its group when sorted by `orders`. `groups` must be sorted."""
    ranks = np.empty(len(groups), np.int64)
    places = np.arange(len(groups))
    firsts = np.maximum.accumulate(np.where(np.diff(groups, prepend=-1) != 0, places, 0))
    ranks[np.lexsort((*orders[::-1], groups))] = places - firsts
    return ranks


@kernel
def next_random(state: int) -> tuple[int, float]:
    """SplitMix64: the next state, and a number in [0, 1)."""
    bits = np.uint64(state) + np.uint64(0x9E3779B97F4A7C15)
    following = np.int64(bits)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(following), float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@kernel
def _ranks_in_runs(starts: Ints, criteria: Floats) -> Ints:
    """An insertion sort of each run, by the columns of `criteria` (items, criteria)."""
    order, ranks = np.arange(len(criteria)), np.empty(len(criteria), np.int64)
    for run in range(len(starts) - 1):
        first, end = starts[run], starts[run + 1]
        for item in range(first + 1, end):
            place = item
            while place > first:
                other, column = order[place - 1], 0
                while column < criteria.shape[1] - 1 and criteria[other, column] == criteria[item, column]:
                    column += 1
                if criteria[other, column] <= criteria[item, column]:
                    break
                order[place] = other
                place -= 1
            order[place] = item
        for place in range(first, end):
            ranks[order[place]] = place - first
    return ranks


def ranks_in_runs(starts: Ints, *criteria: Any) -> Ints:
    """As `ranks_within`, for groups given by their starts. It is several times as fast where they are short."""
    if np.diff(starts).max(initial=0) > MAX_SHORT_RUN:
        return ranks_within(owners_of(starts), *criteria)
    return _ranks_in_runs(starts, np.column_stack(criteria).astype(np.float64))
