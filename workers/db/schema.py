"""Opening a database, whose schema is created or brought up to date on first use."""

from pathlib import Path

import sqlalchemy

from workers.db.database import Database
from workers.db.transaction import Transaction
from workers.errors import StoreError

HEAD = "0006"
"""The newest revision in `alembic/versions`. It is repeated here so that most commands need not load Alembic."""
VERSION_TABLE = "kgbrief_version"
_MIGRATION_LOCK = 0x6B676272696566


def migrations_folder() -> Path:
    """Return the migrations' folder, which is inside this package in a wheel, and at the top of a checkout."""
    packaged = Path(__file__).with_name("migrations")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "alembic"


def open_database(location: str, create: bool = True, frozen_seconds: float = 30) -> Database:
    """Connect and migrate. Without `create`, a database that kgbrief has not used is an error."""
    database = Database(location, frozen_seconds)
    missing = StoreError(f"there is no kgbrief database at {database.name}; check --db, or start with `kgbrief run`")
    if database.is_sqlite and not create and not Path(database.url.database or "").is_file():
        raise missing
    try:
        revision = database.read(_revision)
        if revision is None and not create:
            raise missing
        if revision is not None and revision > HEAD:
            raise StoreError(f"{database.name} was made by a newer kgbrief; upgrade this one")
        if revision != HEAD:
            database.write(migrate)
    except BaseException:
        database.close()
        raise
    return database


def lock_for_migration(transaction: Transaction) -> None:
    """Keep other processes from migrating until this transaction ends."""
    if not transaction.is_sqlite:
        transaction.execute(sqlalchemy.select(sqlalchemy.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))


def migrate(transaction: Transaction, revision: str = "head") -> None:
    """Apply the migrations up to `revision`."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"transaction": transaction})
    config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    command.upgrade(config, revision)


def _revision(transaction: Transaction) -> str | None:
    if not sqlalchemy.inspect(transaction.connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = transaction.value(sqlalchemy.table(VERSION_TABLE, sqlalchemy.column("version_num")).select())
    return revision
