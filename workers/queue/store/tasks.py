"""The stored requests of tasks, as bytes. `workers.queue.tasks` gives them their types."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import select

from workers.db.bulk import BulkInsert, overwrite
from workers.db.expressions import among
from workers.db.tables import tasks
from workers.db.transaction import Transaction


class TaskRow(NamedTuple):
    key: int
    kind: str
    name: str
    request: bytes
    subject_key: int | None


_store = BulkInsert(tasks, TaskRow._fields, unique=["key"], merge=overwrite("request", "subject_key"))


def store(transaction: Transaction, rows: Sequence[TaskRow]) -> None:
    transaction.lock_exclusive()
    _store(transaction, rows)


def read(transaction: Transaction, key: int) -> tuple[bytes, float] | None:
    """Return a task's request, and for how many more seconds it rests."""
    for request, rests_until in transaction.rows(
        select(tasks.c.request, tasks.c.rests_until).where(tasks.c.key == key)
    ):
        return request, rests_until - transaction.now
    return None


def of_kind(transaction: Transaction, kind: str) -> dict[str, bytes]:
    """Return all requests of a kind by their names."""
    return dict(transaction.rows(select(tasks.c.name, tasks.c.request).where(tasks.c.kind == kind)))


def names_of_kind(transaction: Transaction, kind: str) -> list[str]:
    return transaction.column(select(tasks.c.name).where(tasks.c.kind == kind))


def names_about(transaction: Transaction, kind: str, subject_keys: Iterable[int] | None) -> list[str]:
    """Return the names of the tasks that are about one of these entities, or with None about any entity."""
    about_any = select(tasks.c.name).where(tasks.c.kind == kind, tasks.c.subject_key.is_not(None))
    if subject_keys is None:
        return transaction.column(about_any)
    if not transaction.rows(about_any.limit(1)):  # which spares most databases the sending of the keys
        return []
    return transaction.column(about_any.where(among(tasks.c.subject_key, subject_keys)))


def rest(transaction: Transaction, key: int, seconds: float) -> None:
    transaction.execute(tasks.update().where(tasks.c.key == key).values(rests_until=transaction.now + seconds))


def remove(transaction: Transaction, keys: Collection[int]) -> None:
    transaction.lock_exclusive()
    transaction.execute(tasks.delete().where(among(tasks.c.key, keys)))
