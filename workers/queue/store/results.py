"""The tables in which tasks store their results."""

from collections.abc import Collection, Sequence
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy import Table, select

from workers.db.bulk import BulkInsert
from workers.db.expressions import among
from workers.db.transaction import Transaction
from workers.queue.job import Job
from workers.queue.store import backlog

Row = TypeVar("Row", bound=NamedTuple)


class ResultTable(Generic[Row]):
    """A table of the rows that tasks give. Its columns are `task_key`, `job_id`, and the fields of a named tuple."""

    def __init__(self, table: Table, row_type: type[Row]) -> None:
        self._table = table
        self._row_type = row_type
        self._add = BulkInsert(table, ("task_key", "job_id", *row_type._fields))

    def replace(self, transaction: Transaction, job: Job, rows: Sequence[Row]) -> None:
        """Store a task's rows in place of its earlier ones."""
        self.remove(transaction, [job.key])
        self._add(transaction, [(job.key, job.id, *row) for row in rows])

    def remove(self, transaction: Transaction, keys: Collection[int]) -> None:
        transaction.execute(self._table.delete().where(among(self._table.c.task_key, keys)))

    def read(self, transaction: Transaction, key: int) -> list[Row]:
        """Return a task's rows, in no order. There are none while they may be those of an earlier request."""
        if backlog.is_pending(transaction, key):
            return []
        query = select(*self._table.c[self._row_type._fields]).where(self._table.c.task_key == key)
        return list(map(self._row_type._make, transaction.rows(query)))
