"""Entities that were deleted at their source, or that the operator had forgotten."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from models.graph.terms import key_of
from workers.store.transaction import Transaction


class Tombstone(NamedTuple):
    forgotten: bool
    published_at: float | None


def exist(transaction: Transaction) -> bool:
    return bool(transaction.value("SELECT EXISTS (SELECT 1 FROM tombstones)"))


def among(transaction: Transaction, keys: Collection[int]) -> dict[str, Tombstone]:
    rows = transaction.rows("SELECT iri, forgotten, published_at FROM tombstones WHERE key IN :keys", keys=keys)
    return {iri: Tombstone(bool(forgotten), published_at) for iri, forgotten, published_at in rows}


def add(transaction: Transaction, tombstones: Mapping[str, Tombstone], epoch: int) -> None:
    transaction.insert(
        "tombstones",
        "key, iri, forgotten, published_at, epoch",
        sorted((key_of(iri), iri, *tombstone, epoch) for iri, tombstone in tombstones.items()),
        """ON CONFLICT (key) DO UPDATE SET forgotten = tombstones.forgotten OR excluded.forgotten,
            published_at = COALESCE(excluded.published_at, tombstones.published_at)""",
    )


def remove(transaction: Transaction, keys: Collection[int]) -> list[str]:
    return transaction.column("DELETE FROM tombstones WHERE key IN :keys RETURNING iri", keys=keys)


def since(transaction: Transaction, epoch: int) -> list[int]:
    return transaction.column("SELECT key FROM tombstones WHERE epoch > :epoch", epoch=epoch)


def iris(transaction: Transaction) -> list[str]:
    return transaction.column("SELECT iri FROM tombstones")
