"""A database as any other program opens it."""

import sqlite3
from contextlib import closing, contextmanager

import psycopg


def is_postgres(db):
    return db.startswith("postgresql://")


@contextmanager
def connected(db):
    """A plain connection that commits each statement, and upgrades nothing."""
    connection = psycopg.connect(db, autocommit=True) if is_postgres(db) else sqlite3.connect(db, isolation_level=None)
    with closing(connection):
        yield connection
