"""Turning what a feed has announced into jobs and deletions, in the transaction that saves its position."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from api_client.feeds.feed import Announcement
from models.graph.terms import key_of
from workers.context import Context
from workers.db.transaction import Transaction
from workers.feeds import store
from workers.graph import deletions
from workers.graph.store import tombstones
from workers.graph.store.tombstones import Tombstone
from workers.queue.job import Priority, Submission
from workers.queue.store import submissions


@dataclass(frozen=True)
class Filters:
    """Which of a feed's events are wanted."""

    prefixes: Sequence[str] = ()
    new_only: bool = False
    known_only: bool = False

    def lets_through(self, change: Announcement, is_known: bool) -> bool:
        """Whether to act on `change`. Edits to a known entity always pass, since many begin as empty stubs."""
        if is_known or change.kind == "deleted":
            return True
        return not self.known_only and not (self.new_only and change.kind == "edited")


def take_in(
    context: Context, transaction: Transaction, changes: Iterable[Announcement], filters: Filters, kind: str
) -> None:
    """Queue the entities that a feed of this kind has published, and remove those that it has deleted."""
    changes = [change for change in changes if not filters.prefixes or change.iri.startswith(tuple(filters.prefixes))]
    if not changes:
        return
    last_published = store.last_published(transaction, {change.iri for change in changes})
    latest = _latest_of_each(changes, filters, last_published)
    existing = tombstones.read(transaction, list(map(key_of, latest)))
    heard_at = None if kind in ("folder", "stdin") else transaction.now  # no source can lag behind those two
    deleted, published = {}, []
    for iri, change in latest.items():
        tombstone = existing.get(iri)
        if change.kind == "deleted":
            if not _is_older(change, tombstone.published_at if tombstone else last_published.get(iri)):
                deleted[iri] = Tombstone(forgotten=False, published_at=change.at)
        elif kind == "folder" and tombstone:  # which the files decided on as they were taken in, perhaps since then
            continue
        elif not (tombstone and (tombstone.forgotten or _is_older(change, tombstone.published_at))):
            by_name = kind != "folder"
            published.append(Submission(iri, iri, by_name, change.revision, published_at=change.at, heard_at=heard_at))
    deletions.delete(context, transaction, deleted)
    deletions.restore(context, transaction, [submission.uri for submission in published if submission.uri in existing])
    submissions.submit_entities(transaction, published, Priority.FRESH, allow_shrink=context.settings.allow_shrink)


def _latest_of_each(
    changes: Sequence[Announcement], filters: Filters, known: Collection[str]
) -> dict[str, Announcement]:
    """Of several events about one entity the latest wins, in whatever order they came."""
    let_in = {
        change.iri for change in changes if change.kind != "deleted" and filters.lets_through(change, is_known=False)
    }
    latest: dict[str, Announcement] = {}
    for change in changes:
        if filters.lets_through(change, is_known=change.iri in known or change.iri in let_in):
            earlier = latest.get(change.iri, change)
            revision = max(change.revision or 0, earlier.revision or 0) or None
            latest[change.iri] = (earlier if _is_older(change, earlier.at) else change)._replace(revision=revision)
    return latest


def _is_older(change: Announcement, moment: float | None) -> bool:
    return change.at is not None and moment is not None and change.at < moment
