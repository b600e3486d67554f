"""How far each feed has been read."""

from typing import Any

from workers.store.transaction import Transaction


def position(transaction: Transaction, name: str) -> str | None:
    found: str | None = transaction.value("SELECT position FROM feeds WHERE name = :name", name=name)
    return found


def advance(transaction: Transaction, name: str, new_position: str | None, events: int) -> None:
    transaction.execute(
        """INSERT INTO feeds (name, position, events, read_at) VALUES (:name, :position, :events, :now)
        ON CONFLICT (name) DO UPDATE SET position = COALESCE(:position, feeds.position),
            events = feeds.events + :events, read_at = :now""",
        name=name,
        position=new_position,
        events=events,
        now=transaction.now,
    )


def overview(transaction: Transaction) -> list[dict[str, Any]]:
    return [
        {"feed": name, "events": events, "quiet_seconds": round(transaction.now - read_at, 1)}
        for name, events, read_at in transaction.rows("SELECT name, events, read_at FROM feeds ORDER BY name")
    ]
