"""From what a feed announced to jobs and deletions, in the transaction that saves its position."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from api_client.feeds.feed import Change
from models.graph.terms import key_of
from workers.operations.forgetting import bury, revive
from workers.store import backlog, jobs, tombstones
from workers.store.jobs import Lane, Submission
from workers.store.tombstones import Tombstone
from workers.store.transaction import Transaction


@dataclass(frozen=True)
class Filters:
    prefixes: Sequence[str] = ()
    new_only: bool = False
    known_only: bool = False

    def lets_through(self, change: Change, is_known: bool) -> bool:
        if change.kind == "deleted":
            return True
        is_new = change.kind == "created" or (change.kind == "published" and not is_known)
        return (is_new or not self.new_only) and (is_known or not self.known_only)


def take_in(transaction: Transaction, changes: Iterable[Change], filters: Filters, may_lag: bool) -> list[int]:
    """Returns the keys of the jobs. Of several events about one entity the latest wins, in whatever order they came."""
    changes = [each for each in changes if not filters.prefixes or each.iri.startswith(tuple(filters.prefixes))]
    known = backlog.last_published(transaction, {each.iri for each in changes})
    latest: dict[str, Change] = {}
    for change in changes:
        if filters.lets_through(change, change.iri in known):
            earlier = latest.get(change.iri, change)
            revision = max(change.revision or 0, earlier.revision or 0) or None
            latest[change.iri] = (earlier if _is_older(change, earlier.at) else change)._replace(revision=revision)

    graves = tombstones.among(transaction, list(map(key_of, latest)))
    deleted, published = {}, []
    for iri, change in latest.items():
        grave = graves.get(iri)
        if change.kind == "deleted":
            if not _is_older(change, grave.published_at if grave else known.get(iri)):
                deleted[iri] = Tombstone(False, change.at)
        elif not (grave and (grave.forgotten or _is_older(change, grave.published_at))):
            published.append(Submission(iri, iri, change.revision, change.at, transaction.now if may_lag else None))
    revive(transaction, [each.uri for each in published if each.uri in graves])
    return bury(transaction, deleted) + jobs.submit(transaction, published, Lane.FRESH)


def _is_older(change: Change, moment: float | None) -> bool:
    return change.at is not None and moment is not None and change.at < moment
