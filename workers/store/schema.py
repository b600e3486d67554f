"""Opening a database: the schema is created or brought up to date on first use."""

from pathlib import Path

import sqlalchemy

from workers.errors import StoreError
from workers.store.database import Database
from workers.store.transaction import Transaction

HEAD = "0001"
_LOCK = 0x6B676272696566


def migrations_folder() -> Path:
    """Inside this package in a wheel, and at the top of a checkout."""
    packaged = Path(__file__).with_name("migrations")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "alembic"


def open_database(location: str, create: bool = True) -> Database:
    database = Database(location)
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
            database.write(_migrate)
    except BaseException:
        database.close()
        raise
    return database


def _revision(transaction: Transaction) -> str | None:
    if not sqlalchemy.inspect(transaction.connection).has_table("kgbrief_version"):
        return None
    revision: str | None = transaction.value("SELECT version_num FROM kgbrief_version")
    return revision


def _migrate(transaction: Transaction) -> None:
    # Imported here because most commands find the schema in place and should not wait for Alembic.
    from alembic import command
    from alembic.config import Config

    if not transaction.is_sqlite:
        transaction.execute("SELECT pg_advisory_xact_lock(:lock)", lock=_LOCK)
    config = Config(attributes={"connection": transaction.connection})
    config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    command.upgrade(config, "head")
