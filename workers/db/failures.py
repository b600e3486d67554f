"""Translating the drivers' errors: try again at once, try later, or never with these values."""

import sqlite3

from workers.errors import DatabaseUnavailable, DataRejected, StoreError

_FULL_DISK_ADVICE = "Is the disk full? What was committed is safe: free some space and run this again"


class Busy(DatabaseUnavailable):
    """The same transaction may work in a moment."""


class LockTimeout(Busy):
    """Another session on PostgreSQL has held a lock for long, and may be frozen."""


def translate(error: BaseException, database_name: str, *, has_connected: bool) -> StoreError:
    """Return kgbrief's error for a driver's. A server that has never answered is not waited for."""
    first_line = str(error).strip().partition("\n")[0]
    message = f"database {database_name}: {first_line}"
    if isinstance(error, sqlite3.Error):
        return _from_sqlite(error, message)
    return _from_postgresql(error, message, has_connected)


def _from_sqlite(error: sqlite3.Error, message: str) -> StoreError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
        return Busy(message)
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return DatabaseUnavailable(f"{message}. {_FULL_DISK_ADVICE}")
    if isinstance(error, sqlite3.IntegrityError | sqlite3.DataError):
        return DataRejected(message)
    return StoreError(message)


def _from_postgresql(error: BaseException, message: str, has_connected: bool) -> StoreError:
    import psycopg  # only on PostgreSQL, where it is loaded already

    code = getattr(error, "sqlstate", None) or ""
    code_class = code[:2]
    if code == "55P03":
        return LockTimeout(message)
    if code == "53100":
        return DatabaseUnavailable(f"{message}. {_FULL_DISK_ADVICE}")
    is_lost = not code and isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
    # A connection fault, a rollback, an operator's intervention, or a session that was idle for too long.
    if is_lost or code_class in ("08", "40", "57") or code == "25P03":
        return Busy(message) if has_connected else DatabaseUnavailable(message)
    if code_class == "53" or code == "25006":  # out of resources, or read-only during a failover
        return DatabaseUnavailable(message)
    # Besides bad values: a row given twice, a value past a limit, or a trigger's own error.
    if isinstance(error, psycopg.IntegrityError | psycopg.DataError) or code_class in ("21", "54", "P0"):
        return DataRejected(message)
    return StoreError(message)
