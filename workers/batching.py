"""Cutting a long sequence of work into batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def in_batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yield lists of `size` items, and a shorter last one."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
