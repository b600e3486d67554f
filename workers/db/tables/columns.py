"""The kinds of column and index that the tables share."""

from typing import Any

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, text
from sqlalchemy.types import TypeEngine

metadata = MetaData()
ColumnType = type[TypeEngine[Any]] | TypeEngine[Any]


def serial_id() -> Column[int]:
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def primary(name: str, kind: ColumnType) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def required(name: str, kind: ColumnType, default: str | None = None) -> Column[Any]:
    """A column that is never null. `default` is SQL."""
    return Column(name, kind, nullable=False, server_default=None if default is None else text(default))


def partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


def equality_index(name: str, column: str) -> Index:
    """An index for texts that may be too long for PostgreSQL's B-trees."""
    return Index(name, column, postgresql_using="hash")
