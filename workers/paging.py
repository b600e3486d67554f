"""A stretch of a long list, which knows how long the whole is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Slice(Generic[T]):
    """The items that follow the first `skip` of a list of `total`."""

    items: list[T]
    skip: int
    total: int
    has_more: bool = False
    """Whether counting stopped at `total`, and the list goes on."""


def slice_of(whole: Sequence[T], skip: int, limit: int) -> Slice[T]:
    return Slice(list(whole[skip : skip + limit]), skip, len(whole))
