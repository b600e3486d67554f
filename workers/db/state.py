"""The one row of the `state` table, which holds facts about the whole database."""

from typing import Any

from sqlalchemy import select

from workers.db import tables
from workers.db.transaction import Transaction

_READ = {column.name: select(column) for column in tables.state.c}


def read(transaction: Transaction, column: str) -> Any:
    """Return one column of the row."""
    return transaction.value(_READ[column])


def update(transaction: Transaction, /, **values: Any) -> None:
    """Set columns of the row."""
    transaction.lock_exclusive()
    transaction.execute(tables.state.update().values(values))


def database_id(transaction: Transaction) -> str:
    """Return the random id that keeps this database's messages apart from another's on a shared broker."""
    return str(read(transaction, "database_id"))
