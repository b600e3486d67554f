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


def look_up(keys: Ints, values: Floats, wanted: Ints) -> Floats:
    """The value for each wanted key among sorted `keys`, or 0."""
    return np.append(values, values.dtype.type(0))[positions_in(keys, wanted)]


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
