"""Writing many rows in the fastest way that each database has: `executemany` on SQLite, and COPY on PostgreSQL."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any
from zlib import crc32

import sqlalchemy
from sqlalchemy import ColumnCollection, ColumnElement, Executable, Table

from workers.db.transaction import Transaction

Columns = ColumnCollection[str, Any]


class BulkInsert:
    """An INSERT of rows that hold the values of `columns`, in that order.

    With `unique`, a row that repeats the values of those columns is skipped, or is merged into the stored row by
    `merge` where `when` holds. Both are given the incoming row. No two incoming rows may repeat each other.
    """

    def __init__(
        self,
        table: Table,
        columns: Sequence[str],
        *,
        unique: Sequence[str] = (),
        merge: Callable[[Columns], Mapping[str, Any]] | None = None,
        when: Callable[[Columns], ColumnElement[bool]] | None = None,
    ) -> None:
        self._table = table
        self._columns = list(columns)
        self._unique = list(unique)
        self._merge = merge
        self._when = when
        self._listed = ", ".join(columns)
        self._staging = f"incoming_{table.name}_{crc32(self._listed.encode()):x}"

    def __call__(self, transaction: Transaction, rows: Collection[Sequence[Any]]) -> None:
        if not rows:
            return
        driver: Any = transaction.connection.connection.driver_connection
        if transaction.is_sqlite:
            driver.executemany(self._for_sqlite, rows)
        elif self._unique:
            # COPY has no ON CONFLICT, so the rows pass through a temporary table.
            driver.execute(
                f"CREATE TEMPORARY TABLE IF NOT EXISTS {self._staging} ON COMMIT DELETE ROWS "
                f"AS SELECT {self._listed} FROM {self._table.name} WITH NO DATA"
            )
            self._copy(driver, self._staging, rows)
            transaction.execute(self._from_staging)
        else:
            self._copy(driver, self._table.name, rows)

    def _copy(self, driver: Any, table: str, rows: Collection[Sequence[Any]]) -> None:
        with driver.cursor() as cursor, cursor.copy(f"COPY {table} ({self._listed}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    @cached_property
    def _for_sqlite(self) -> str:
        from sqlalchemy.dialects import sqlite

        places: dict[str, ColumnElement[Any]] = {
            name: sqlalchemy.literal_column(f"?{place}") for place, name in enumerate(self._columns, 1)
        }
        statement = self._on_conflict(sqlite.insert(self._table).inline().values(places))
        return str(statement.compile(dialect=sqlite.dialect(), compile_kwargs={"literal_binds": True}))

    @cached_property
    def _from_staging(self) -> Executable:
        from sqlalchemy.dialects import postgresql

        staging = sqlalchemy.table(self._staging, *map(sqlalchemy.column, self._columns))
        moved = staging.delete().returning(*staging.c).cte("moved")
        statement: Executable = self._on_conflict(
            postgresql.insert(self._table).from_select(self._columns, moved.select()).add_cte(moved)
        )
        return statement

    def _on_conflict(self, insert: Any) -> Any:
        if not self._unique:
            return insert
        if self._merge is None:
            return insert.on_conflict_do_nothing(index_elements=self._unique)
        return insert.on_conflict_do_update(
            index_elements=self._unique,
            set_=self._merge(insert.excluded),
            where=self._when(insert.excluded) if self._when else None,
        )


def overwrite(*names: str) -> Callable[[Columns], dict[str, Any]]:
    """A `merge` that takes these columns from the incoming row."""
    return lambda incoming: {name: incoming[name] for name in names}
