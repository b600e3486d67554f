"""How far each feed has been read."""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import func, select

from models.graph.terms import key_of
from workers.db.bulk import BulkInsert, overwrite
from workers.db.expressions import among
from workers.db.tables import entities, feed_marks, feeds, jobs
from workers.db.transaction import Transaction
from workers.db.views import Record
from workers.graph.changes import Change, SourcesChanged

_add_feed = BulkInsert(feeds, ("name", "read_at"), unique=["name"])
_store_marks = BulkInsert(feed_marks, ("key", "feed", "name", "value"), unique=["key"], merge=overwrite("value"))


def register(transaction: Transaction, name: str) -> float:
    """Record that a feed is followed, and return the time."""
    _add_feed(transaction, [(name, transaction.now)])
    return transaction.now


def read_marks(transaction: Transaction, feed: str) -> dict[str, str]:
    """Return a feed's position."""
    query = select(feed_marks.c.name, feed_marks.c.value).where(feed_marks.c.feed == feed)
    return dict(transaction.rows(query.order_by(feed_marks.c.name)))


def advance(transaction: Transaction, feed: str, marks: Mapping[str, str | None], events: int) -> None:
    """Save a feed's position. A mark that is None is deleted."""
    keys = {name: key_of(f"{feed} {name}") for name in marks}
    _store_marks(transaction, [(keys[name], feed, name, value) for name, value in marks.items() if value is not None])
    if deleted := [keys[name] for name, value in marks.items() if value is None]:
        transaction.execute(feed_marks.delete().where(among(feed_marks.c.key, deleted)))
    values = {"events": feeds.c.events + events, "read_at": transaction.now}
    transaction.execute(feeds.update().where(feeds.c.name == feed).values(values))


def forget_dropped_folders(transaction: Transaction, change: Change) -> Iterable[int]:
    """Delete the position of a folder whose changesets were dropped, so that following it starts over."""
    if isinstance(change, SourcesChanged) and change.dropped:
        transaction.execute(feed_marks.delete().where(among(feed_marks.c.feed, change.dropped)))
    return ()


def last_published(transaction: Transaction, uris: Collection[str]) -> dict[str, float | None]:
    """For those of `uris` that have a job or results, return the time of the latest event about them."""
    with_results = transaction.column(select(entities.c.uri).where(among(entities.c.uri, uris)))
    latest = select(jobs.c.uri, func.max(jobs.c.published_at)).where(among(jobs.c.uri, uris)).group_by(jobs.c.uri)
    return dict.fromkeys(with_results) | dict(transaction.rows(latest))


def overview(transaction: Transaction) -> list[Record]:
    return [
        {"feed": name, "events": events, "quiet_seconds": round(transaction.now - read_at, 1)}
        for name, events, read_at in transaction.rows(select(feeds).order_by(feeds.c.name))
    ]
