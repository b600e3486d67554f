"""Connections to SQLite or PostgreSQL, and transactions that are run again when the database is briefly unavailable."""

import math
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy
from sqlalchemy import URL, Engine, exc

from workers.db.failures import Busy, LockTimeout, translate
from workers.db.transaction import StartAgain, Transaction
from workers.errors import StoreError, UsageError

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE_SECONDS = 120.0
LEAST_FROZEN_SECONDS = 3.0
POOL_WAIT_SECONDS = 1
_SQLITE_PRAGMAS = (
    "cache_size = -131072",
    "temp_store = MEMORY",
    "wal_autocheckpoint = 10000",
    "journal_size_limit = 67108864",
)
_POSTGRESQL_SETTINGS = ("lock_timeout = '1500ms'", "jit = off")
_END_FROZEN_SESSIONS = sqlalchemy.text(
    """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND wait_event_type = 'Client'
        AND state_change < now() - substring(application_name FROM '^kgbrief lease=([0-9]+s)$')::interval
        AND pid IN (SELECT pid FROM pg_locks WHERE granted AND locktype IN ('advisory', 'transactionid'))"""
)


def parse_location(location: str) -> URL:
    """Turn the `db` setting, a path or a URL, into SQLAlchemy's URL."""
    if "://" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser().absolute()))
    try:
        url = sqlalchemy.make_url(location)
    except (exc.ArgumentError, ValueError):
        raise UsageError("--db is neither a path nor a URL such as postgresql://user@host/name") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return parse_location(url.database or "")
    raise UsageError("--db must be a SQLite file or a PostgreSQL URL")


class Database:
    """Runs functions in transactions.

    A kgbrief process that holds locks on PostgreSQL and has been silent for `frozen_seconds` is cut off by
    whoever waits for those locks. Its transaction is rolled back, and it starts again if it ever wakes.
    """

    def __init__(self, location: str, frozen_seconds: float = 30) -> None:
        self.url = parse_location(location)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.name = self._name_for_messages(location)
        self.patience_seconds = PATIENCE_SECONDS
        # Whoever waits for this process reads here how long it may be silent.
        self._application_name = f"kgbrief lease={math.ceil(min(max(frozen_seconds, LEAST_FROZEN_SECONDS), 1e9))}s"
        self._has_connected = False
        self._writer = self._create_engine()
        # Reads have a pool of their own, so that writes that wait for a lock cannot use up their connections.
        self._reader = self._create_engine()
        if not self.is_sqlite:  # where each statement has its own snapshot anyway, so BEGIN would only slow a read
            self._reader.update_execution_options(isolation_level="AUTOCOMMIT")

    def _name_for_messages(self, location: str) -> str:
        if "://" not in location:
            return location
        if self.is_sqlite:
            return str(self.url.database)
        return self.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)

    def _create_engine(self) -> Engine:
        options: dict[str, Any]
        if self.is_sqlite:
            options = {"timeout": 1, "isolation_level": None}
        else:
            # Statements are not prepared: the best plan for a queue changes as it fills and drains.
            options = {"prepare_threshold": None, "connect_timeout": 10, "application_name": self._application_name}
        engine = sqlalchemy.create_engine(
            self.url, connect_args=options, hide_parameters=True, pool_timeout=POOL_WAIT_SECONDS
        )
        sqlalchemy.event.listen(engine, "connect", _set_up_sqlite if self.is_sqlite else _set_up_postgresql)
        return engine

    def close(self) -> None:
        self._writer.dispose()
        self._reader.dispose()

    def read(self, work: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work`, which only reads, and return its result."""
        return self._run(lambda transaction: work(transaction, *args, **kwargs), writes=False)

    def write(self, work: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` and commit. It is run again after a busy file, a lock timeout or a lost connection."""
        return self._run(lambda transaction: work(transaction, *args, **kwargs), writes=True)

    def streaming(self) -> AbstractContextManager[Transaction]:
        """Open a transaction for reading more rows than should be held at once. It is not run again."""
        return self._transaction(self._writer, writes=False)

    def _run(self, work: Callable[[Transaction], T], *, writes: bool) -> T:
        engine = self._writer if writes else self._reader
        gives_up_at = time.monotonic() + self.patience_seconds
        pause = 0.005
        is_exclusive = False
        while True:
            try:
                with self._transaction(engine, writes=writes, is_exclusive=is_exclusive) as transaction:
                    return work(transaction)
            except StartAgain:
                is_exclusive = True
            except Busy as error:
                if time.monotonic() > gives_up_at:
                    raise
                if isinstance(error, LockTimeout):
                    self._end_frozen_sessions()
                    continue
                time.sleep(pause)
                if not self.is_sqlite:
                    pause = min(pause * 2, 1.0)

    def _end_frozen_sessions(self) -> None:
        with suppress(StoreError), self._transaction(self._reader, writes=False) as transaction:
            transaction.execute(_END_FROZEN_SESSIONS)

    @contextmanager
    def _transaction(self, engine: Engine, *, writes: bool, is_exclusive: bool = False) -> Iterator[Transaction]:
        try:
            with engine.begin() as connection:
                self._has_connected = True
                if self.is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                elif writes:  # a pooler's sessions are not set up
                    connection.exec_driver_sql("; ".join(f"SET LOCAL {setting}" for setting in _POSTGRESQL_SETTINGS))
                yield Transaction(connection, is_exclusive=is_exclusive)
        except exc.TimeoutError as error:
            raise Busy(f"database {self.name}: all connections are in use") from error
        except exc.DBAPIError as error:
            raise translate(error.orig or error, self.name, has_connected=self._has_connected) from error
        except engine.dialect.loaded_dbapi.Error as error:  # bulk writes use the driver directly
            raise translate(error, self.name, has_connected=self._has_connected) from error


def _set_up_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
        connection.execute("PRAGMA journal_mode = WAL")
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _set_up_postgresql(connection: Any, _: Any) -> None:
    """Set up the session, unless it is a pooler's, which would pass the settings on to other programs."""
    # A pooler makes up the process id that it tells its clients.
    if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
        connection.execute("; ".join(f"SET {setting}" for setting in _POSTGRESQL_SETTINGS))
    connection.commit()
