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


def kernel(function: F) -> F:
    """Compile on first use. Serial and without the GIL, so that it suits forked workers."""
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # a read-only install with no home folder has nowhere to cache
        return cast(F, numba.njit(nogil=True, error_model="numpy")(function))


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


def positions_in(keys: Ints, wanted: Ints) -> Ints:
    """The position of each wanted key among sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    positions = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[positions] == wanted, positions, -1)
