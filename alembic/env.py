"""Runs the migrations: inside kgbrief's own transaction, or in a new one for Alembic's commands."""

import sys
from contextlib import closing

from alembic import context

from workers.config.settings import load_settings
from workers.db import schema, tables
from workers.db.database import Database
from workers.db.transaction import Transaction
from workers.errors import KgbriefError


def is_ours(name: str | None, kind: str, _: object) -> bool:
    """The database may hold the user's own tables too, which autogenerate must not drop."""
    return kind != "table" or name in tables.metadata.tables


def run_migrations(transaction: Transaction) -> None:
    schema.lock_for_migration(transaction)
    context.configure(
        connection=transaction.connection,
        version_table=schema.VERSION_TABLE,
        target_metadata=tables.metadata,
        include_name=is_ours,
        render_as_batch=True,
    )
    context.run_migrations()


if context.is_offline_mode():
    sys.exit("kgbrief's migrations read the stored data, so --sql cannot print them")
elif "transaction" in context.config.attributes:
    run_migrations(context.config.attributes["transaction"])
else:
    try:
        with closing(Database(load_settings().db)) as database:
            database.write(run_migrations)
    except KgbriefError as error:
        sys.exit(f"error: {error}")
