"""Connections, transactions, and the patience that a shared database needs."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy
from sqlalchemy import URL, exc

from workers.errors import StoreError, UsageError
from workers.store.transaction import Transaction

P = ParamSpec("P")
T = TypeVar("T")
PATIENCE_SECONDS = 120.0
_PRAGMAS = "cache_size = -131072", "temp_store = MEMORY", "wal_autocheckpoint = 10000", "journal_size_limit = 67108864"

# For each value of these types, sqlite3 would search for an adapter at length and find none.
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(bytes, bytes)
sqlite3.register_adapter(type(None), {None: None}.get)


class _Busy(StoreError):
    """The same transaction may work in a moment."""


def parse_location(location: str) -> URL:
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
    def __init__(self, location: str) -> None:
        self.url = parse_location(location)
        self.is_sqlite = self.url.drivername == "sqlite"
        shown = self.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
        self.name = location if "://" not in location else self.url.database if self.is_sqlite else shown
        self.patience_seconds = PATIENCE_SECONDS
        self._has_connected = False
        # Statements are not prepared: the best plan for a queue changes as it fills and drains.
        options = {"prepare_threshold": None, "connect_timeout": 10, "options": "-c timezone=UTC -c jit=off"}
        if "options" in self.url.query:
            options["options"] = f"{options['options']} {self.url.query['options']}"
        self._engine = sqlalchemy.create_engine(
            self.url,
            connect_args={"timeout": 1, "isolation_level": None} if self.is_sqlite else options,
            hide_parameters=True,
        )
        # PostgreSQL gives each statement its own snapshot anyway, so BEGIN and COMMIT would only slow a read.
        self._reader = self._engine if self.is_sqlite else self._engine.execution_options(isolation_level="AUTOCOMMIT")
        if self.is_sqlite:
            sqlalchemy.event.listen(self._engine, "connect", _tune_sqlite)

    def close(self) -> None:
        self._engine.dispose()

    def read(self, work: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self._patiently(False, lambda transaction: work(transaction, *args, **kwargs))

    def write(self, work: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` and commit. It is run again after a deadlock, a busy file or a lost connection."""
        return self._patiently(True, lambda transaction: work(transaction, *args, **kwargs))

    def _patiently(self, writes: bool, work: Callable[[Transaction], T]) -> T:
        gives_up = time.monotonic() + self.patience_seconds
        pause = 0.005
        while True:
            try:
                with self._transaction(self._engine if writes else self._reader, writes) as transaction:
                    return work(transaction)
            except _Busy:
                if time.monotonic() > gives_up:
                    raise
                time.sleep(pause)
                pause = pause if self.is_sqlite else min(pause * 2, 1.0)

    def streaming(self) -> AbstractContextManager[Transaction]:
        """For reading more rows than should be held at once. It is not tried again."""
        return self._transaction(self._engine, False)

    @contextmanager
    def _transaction(self, engine: sqlalchemy.Engine, writes: bool) -> Iterator[Transaction]:
        try:
            with engine.begin() as connection:
                self._has_connected = True
                if self.is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield Transaction(connection)
        except exc.DBAPIError as error:
            raise self._translate(error.orig or error) from error
        except self._engine.dialect.loaded_dbapi.Error as error:  # bulk writes use the driver directly
            raise self._translate(error) from error

    def _translate(self, error: BaseException) -> StoreError:
        message = f"database {self.name}: {str(error).strip().splitlines()[0]}"
        if self.is_sqlite:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            is_busy = code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
            is_full = code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        else:
            code_class = (getattr(error, "sqlstate", None) or "")[:2]
            is_lost = not code_class and isinstance(error, self._engine.dialect.loaded_dbapi.OperationalError)
            is_busy = self._has_connected and (is_lost or code_class in ("08", "40", "57"))
            is_full = getattr(error, "sqlstate", None) == "53100"
        if is_full:
            message += ". Is the disk full? What was committed is safe: free some space and run this again"
        return _Busy(message) if is_busy else StoreError(message)


def _tune_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
        connection.execute("PRAGMA journal_mode = WAL")
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
