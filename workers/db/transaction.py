"""A transaction on SQLite or PostgreSQL: running statements, the database's clock, and the queue lock."""

import functools
import time
from typing import Any, Literal

from sqlalchemy import Connection, CursorResult, Executable, extract, func, select

_QUEUE_LOCK = 0x6B6762_71756575
_CLOCK = select(extract("epoch", func.clock_timestamp()))
_LOCK_SHARED = select(func.pg_advisory_xact_lock_shared(_QUEUE_LOCK))
_LOCK_EXCLUSIVE = select(func.pg_advisory_xact_lock(_QUEUE_LOCK))
_TRY_EXCLUSIVE = select(func.pg_try_advisory_xact_lock(_QUEUE_LOCK))


class StartAgain(Exception):
    """Raised inside a write to roll it back and run it again, this time with the queue lock to itself."""


class Transaction:
    """Runs SQLAlchemy Core statements, and returns the driver's own tuples, which are much the cheapest.

    On PostgreSQL, writers that change many jobs would deadlock, since each takes its rows in its own order. So a worker
    that touches only its own jobs calls `lock_shared`, and whoever touches other jobs calls `lock_exclusive`.
    Rows of leases and of the graph are taken before that lock. On SQLite, every write has the database to itself.
    """

    def __init__(self, connection: Connection, *, is_exclusive: bool = False) -> None:
        self.connection = connection
        self.is_sqlite = connection.dialect.name == "sqlite"
        self._is_exclusive = is_exclusive
        self._lock: Literal["none", "shared", "exclusive"] = "exclusive" if self.is_sqlite else "none"

    @functools.cached_property
    def now(self) -> float:
        """Seconds since 1970 by the database's clock, so that workers whose own clocks differ still agree."""
        return time.time() if self.is_sqlite else float(self.value(_CLOCK))

    def execute(self, statement: Executable, **parameters: Any) -> CursorResult[Any]:
        return self.connection.execute(statement, parameters)

    def rows(self, statement: Executable, **parameters: Any) -> list[Any]:
        """Return all rows as plain tuples. SQLite gives booleans as 0 and 1."""
        with self.execute(statement, **parameters) as result:
            return list(result.cursor.fetchall())

    def column(self, statement: Executable, **parameters: Any) -> list[Any]:
        """Return the first value of each row."""
        return [row[0] for row in self.rows(statement, **parameters)]

    def value(self, statement: Executable, **parameters: Any) -> Any:
        """Return the first value of the first row, or None."""
        return self.execute(statement, **parameters).scalar()

    def lock_shared(self) -> None:
        """Keep out, until the commit, whoever would change this worker's jobs or invalidate its results."""
        if self._is_exclusive:
            self.lock_exclusive()
        elif self._lock == "none":
            self.execute(_LOCK_SHARED)
            self._lock = "shared"

    def lock_exclusive(self) -> None:
        """Keep out, until the commit, all others that change jobs or store results."""
        if self._lock == "none":
            self.execute(_LOCK_EXCLUSIVE)
        elif self._lock == "shared" and not self.value(_TRY_EXCLUSIVE):
            raise StartAgain  # two that waited here would wait for each other
        self._lock = "exclusive"
