"""What the pipeline found out about entities."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from workers.store import tasks
from workers.store.transaction import Transaction


class EntityRow(NamedTuple):
    key: int
    uri: str
    label: str
    search_words: str
    source: str
    fetched_at: float
    triples: int
    truncated: bool
    digest: int
    """Of the description, its neighbours and the recipe: what the result depends on, besides the model."""
    method: str
    model_version: int
    provisional: int | None


class Result(NamedTuple):
    entity: EntityRow
    summary: Sequence[tuple[Any, ...]]
    types: Sequence[tuple[Any, ...]]
    match: tuple[str, float] | None
    """In the reference graph, with the confidence."""


_SUMMARY_COLUMNS = "predicate, incoming, value, value_key, predicate_label, value_label, score"
_TYPE_COLUMNS = "type, type_label, confidence, origin, belief, likelier"


def digests(transaction: Transaction, keys: Collection[int]) -> dict[int, tuple[int | None, int | None]]:
    rows = transaction.rows("SELECT key, digest, provisional FROM entities WHERE key IN :keys", keys=keys)
    return {key: (digest, provisional) for key, digest, provisional in rows}


def store(transaction: Transaction, results: Sequence[Result]) -> None:
    replaced = ", ".join(f"{column} = excluded.{column}" for column in EntityRow._fields[2:])
    transaction.insert(
        "entities",
        ", ".join(EntityRow._fields),
        [result.entity for result in results],
        f"ON CONFLICT (key) DO UPDATE SET {replaced}",
    )
    rows = transaction.rows("SELECT key, id FROM entities WHERE key IN :keys", keys=[r.entity.key for r in results])
    ids = dict(rows)
    _clear(transaction, ids.values())
    for table, columns, lists in (
        ("summaries", _SUMMARY_COLUMNS, [result.summary for result in results]),
        ("types", _TYPE_COLUMNS, [result.types for result in results]),
    ):
        owners = (ids[result.entity.key] for result in results)
        ranked = [
            (owner, rank, *row) for owner, each in zip(owners, lists, strict=True) for rank, row in enumerate(each, 1)
        ]
        transaction.insert(table, f"entity_id, rank, {columns}", ranked)


def confirm(transaction: Transaction, fetched_at: Mapping[int, float]) -> None:
    """Note that these entities were read again and found unchanged."""
    by_time: dict[float, list[int]] = {}
    for key, moment in fetched_at.items():
        by_time.setdefault(moment, []).append(key)
    for moment, keys in by_time.items():
        transaction.execute("UPDATE entities SET fetched_at = :at WHERE key IN :keys", at=moment, keys=keys)


def remove(transaction: Transaction, keys: Collection[int]) -> None:
    if keys:
        removed = dict(transaction.rows("DELETE FROM entities WHERE key IN :keys RETURNING id, uri", keys=keys))
        _clear(transaction, removed)
        tasks.replace_entity_matches(transaction, removed.values(), [])


def _clear(transaction: Transaction, entity_ids: Collection[int]) -> None:
    for table in ("summaries", "types"):
        transaction.execute(f"DELETE FROM {table} WHERE entity_id IN :ids", ids=entity_ids)


def outdate(transaction: Transaction, uris: Collection[str]) -> None:
    transaction.execute("UPDATE entities SET digest = NULL WHERE uri IN :uris", uris=uris)


def outgrown(transaction: Transaction, entities: int) -> list[str]:
    """Provisional results whose model had seen half of `entities` or fewer."""
    return transaction.column(
        "SELECT uri FROM entities WHERE provisional IS NOT NULL AND provisional <= :half", half=entities // 2
    )


def stale(transaction: Transaction, seconds: float, limit: int) -> list[str]:
    """Entities last fetched too long ago, unless a refresh is under way or has just failed."""
    return transaction.column(
        """SELECT uri FROM entities WHERE fetched_at < :before AND NOT EXISTS (
            SELECT 1 FROM jobs WHERE jobs.uri = entities.uri
                AND (finished_at IS NULL OR (state = 'failed' AND finished_at >= :before)))
        ORDER BY fetched_at LIMIT :limit""",
        before=transaction.now - seconds,
        limit=limit,
    )


def cards_showing(transaction: Transaction, keys: Collection[int]) -> list[str]:
    """The entities whose summaries mention any of these."""
    return transaction.column(
        """SELECT uri FROM entities WHERE id IN (
            SELECT entity_id FROM summaries WHERE value_key IS NOT NULL AND value_key IN :keys)""",
        keys=keys,
    )
