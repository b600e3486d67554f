"""How far each feed has been read."""

from collections.abc import Mapping
from typing import Any

from models.graph.terms import key_of
from workers.store import state
from workers.store.transaction import Transaction


def register(transaction: Transaction, name: str) -> float:
    """Returns the time. Workers may contact a feed's host, so they are told of a new one."""
    added = transaction.execute(
        "INSERT INTO feeds (name, read_at) VALUES (:name, :now) ON CONFLICT DO NOTHING", name=name, now=transaction.now
    )
    if added.rowcount:
        state.advance_epoch(transaction)
    return transaction.now


def names(transaction: Transaction) -> list[str]:
    return transaction.column("SELECT name FROM feeds")


def marks(transaction: Transaction, feed: str) -> dict[str, str]:
    return dict(transaction.rows("SELECT name, value FROM feed_marks WHERE feed = :feed ORDER BY name", feed=feed))


def advance(transaction: Transaction, feed: str, new_marks: Mapping[str, str | None], events: int) -> None:
    rows = [(key_of(f"{feed} {name}"), feed, name, value) for name, value in new_marks.items()]
    kept = [row for row in rows if row[3] is not None]
    transaction.insert(
        "feed_marks", "key, feed, name, value", kept, "ON CONFLICT (key) DO UPDATE SET value = excluded.value"
    )
    if len(kept) < len(rows):
        transaction.execute(
            "DELETE FROM feed_marks WHERE key IN :keys", keys=[row[0] for row in rows if row[3] is None]
        )
    transaction.execute(
        "UPDATE feeds SET events = events + :events, read_at = :now WHERE name = :feed",
        feed=feed,
        events=events,
        now=transaction.now,
    )


def overview(transaction: Transaction) -> list[dict[str, Any]]:
    return [
        {"feed": name, "events": events, "quiet_seconds": round(transaction.now - read_at, 1)}
        for name, events, read_at in transaction.rows("SELECT name, events, read_at FROM feeds ORDER BY name")
    ]
