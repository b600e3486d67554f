"""One SQL for SQLite and PostgreSQL, with the fastest bulk write that each has."""

import functools
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import orjson
from sqlalchemy import Connection, CursorResult

T = TypeVar("T")
Row = Any
_PARAMETER = re.compile(r"(?<!:):([a-z_]+)")
_MEMBERSHIP = re.compile(r"\bIN :([a-z_]+)")
_ROW_LOCK = re.compile(r"\bFOR (UPDATE|SHARE)( SKIP LOCKED)?")


@functools.lru_cache(maxsize=1024)
def _for_driver(sql: str, is_sqlite: bool) -> tuple[str, list[str]]:
    lists = _MEMBERSHIP.findall(sql)
    if is_sqlite:  # where a write locks the whole database
        return _MEMBERSHIP.sub(r"IN (SELECT value FROM json_each(:\1))", _ROW_LOCK.sub("", sql)), lists
    return _PARAMETER.sub(r"%(\1)s", _MEMBERSHIP.sub(r"= ANY(:\1)", sql.replace("%", "%%"))), lists


class Transaction:
    """Parameters are written `:name`. After `IN`, one stands for a collection of integers or texts."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.is_sqlite = connection.dialect.name == "sqlite"

    @functools.cached_property
    def now(self) -> float:
        """The database's clock, so that workers whose own clocks differ still agree."""
        if self.is_sqlite:
            return time.time()
        return float(self.value("SELECT extract(epoch FROM clock_timestamp())"))

    def execute(self, sql: str, **parameters: Any) -> CursorResult[Any]:
        sql, lists = _for_driver(sql, self.is_sqlite)
        for name in set(lists):
            members = orjson.dumps(list(parameters[name])).decode()
            # A JSON array of integers or IRIs, in braces, is a PostgreSQL array of unknown type.
            parameters[name] = members if self.is_sqlite else f"{{{members[1:-1]}}}"
        return self.connection.exec_driver_sql(sql, parameters)

    def rows(self, sql: str, **parameters: Any) -> list[Row]:
        with self.execute(sql, **parameters) as result:
            return list(result.cursor.fetchall())  # the driver's own tuples, with nothing wrapped around them

    def column(self, sql: str, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, **parameters)]

    def value(self, sql: str, **parameters: Any) -> Any:
        return self.execute(sql, **parameters).scalar()

    def insert(self, table: str, columns: str, rows: Collection[Sequence[Any]], on_conflict: str = "") -> None:
        """Add many rows. With `on_conflict`, no two of them may conflict with each other."""
        if not rows:
            return
        driver: Any = self.connection.connection.driver_connection
        if self.is_sqlite:
            places = ", ".join("?" * (columns.count(",") + 1))
            driver.executemany(f"INSERT INTO {table} ({columns}) VALUES ({places}) {on_conflict}", rows)
            return
        target = table
        if on_conflict:  # which COPY does not have
            target = f"incoming_{table}_{columns.count(',')}"
            self.execute(
                f"CREATE TEMPORARY TABLE IF NOT EXISTS {target} ON COMMIT DELETE ROWS "
                f"AS SELECT {columns} FROM {table} WITH NO DATA"
            )
        with driver.cursor() as cursor, cursor.copy(f"COPY {target} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        if on_conflict:
            self.execute(
                f"WITH moved AS (DELETE FROM {target} RETURNING *) "
                f"INSERT INTO {table} ({columns}) SELECT * FROM moved {on_conflict}"
            )


def in_batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
