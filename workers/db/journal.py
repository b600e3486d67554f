"""Journals: numbered records of what has changed lately, in the graph and in the index of names.

A process remembers the revision at which it read. It can then drop from its caches just what has changed since,
and can tell, as it commits a result, whether something that the result rests on changed while it worked.
"""

from collections.abc import Collection
from typing import Final, Generic, TypeVar

from sqlalchemy import Column, select

from workers.db import tables
from workers.db.packing import pack, unpack
from workers.db.transaction import Transaction

Item = TypeVar("Item", int, str)
MAX_ITEMS = 100_000
"""A larger change is recorded as a change of everything."""
KEPT_SECONDS = 3600
_journal = tables.journal
EVERYTHING: Final = None
"""In place of the items that have changed, says that any may have."""


class Journal(Generic[Item]):
    """One journal, whose latest revision is kept in a column of the `state` table."""

    def __init__(self, name: str, counter: Column[int]) -> None:
        self._name = name
        self._counter = counter
        self._read_revision = select(counter)

    def revision(self, transaction: Transaction) -> int:
        return int(transaction.value(self._read_revision))

    def append(self, transaction: Transaction, changed: Collection[Item] | None) -> int:
        """Record that these items have changed, or `EVERYTHING`. Returns the new revision."""
        transaction.lock_exclusive()
        advance = tables.state.update().values({self._counter: self._counter + 1}).returning(self._counter)
        revision = int(transaction.value(advance))
        items = None if changed is None or len(changed) > MAX_ITEMS else pack(list(changed))
        entry = {"name": self._name, "revision": revision, "changed": items, "made_at": transaction.now}
        transaction.execute(_journal.insert().values(entry))
        return revision

    def changed_since(self, transaction: Transaction, known: int, ignoring: int | None = None) -> set[Item] | None:
        """Return what has changed after the revision `known`, or None if anything may have."""
        latest = self.revision(transaction)
        if latest == known:
            return set()
        entries = transaction.rows(
            select(_journal.c.revision, _journal.c.changed).where(
                _journal.c.name == self._name, _journal.c.revision.between(known + 1, latest)
            )
        )
        if len(entries) != latest - known:  # some have been pruned
            return None
        lists = [changed for revision, changed in entries if revision != ignoring]
        if None in lists:
            return None
        return {item for changed in lists for item in unpack(changed)}


def prune(transaction: Transaction) -> None:
    transaction.execute(_journal.delete().where(_journal.c.made_at < transaction.now - KEPT_SECONDS))
