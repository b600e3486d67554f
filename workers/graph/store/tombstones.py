"""Tombstones: the entities that were deleted at their source, or that the operator had forgotten."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import func, or_, select

from models.graph.terms import key_of
from workers.db.bulk import BulkInsert
from workers.db.expressions import among_parameter
from workers.db.tables import tombstones
from workers.db.transaction import Transaction


class Tombstone(NamedTuple):
    forgotten: bool
    published_at: float | None = None
    """When its feed says that it was deleted."""


_stored = tombstones.c
_WITH_KEYS = among_parameter(_stored.key, "keys")
_ALL = select(_stored.iri, _stored.forgotten, _stored.published_at)
_ANY = select(_stored.key).limit(1)
_add = BulkInsert(
    tombstones,
    ("key", "iri", *Tombstone._fields),
    unique=["key"],
    merge=lambda incoming: {
        "forgotten": or_(_stored.forgotten, incoming.forgotten),
        "published_at": func.coalesce(incoming.published_at, _stored.published_at),
    },
)


def exist(transaction: Transaction) -> bool:
    return bool(transaction.rows(_ANY))


def read(transaction: Transaction, keys: Collection[int] | None = None) -> dict[str, Tombstone]:
    """Return the tombstones of these nodes, or all, by IRI."""
    rows = transaction.rows(_ALL) if keys is None else transaction.rows(_ALL.where(_WITH_KEYS), keys=keys)
    return {iri: Tombstone(bool(forgotten), published_at) for iri, forgotten, published_at in rows}


def add(transaction: Transaction, by_iri: Mapping[str, Tombstone]) -> None:
    _add(transaction, sorted((key_of(iri), iri, *tombstone) for iri, tombstone in by_iri.items()))


def remove(transaction: Transaction, keys: Collection[int]) -> None:
    transaction.execute(tombstones.delete().where(_WITH_KEYS), keys=keys)
