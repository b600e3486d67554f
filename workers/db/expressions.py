"""SQL expressions that SQLAlchemy lacks, or would write in a way that is slow for long lists."""

from collections.abc import Callable, Iterable
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Dialect, Select, bindparam, func, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import UserDefinedType


class _Members(UserDefinedType[Iterable[int | str]]):
    """A collection of integers or texts as one parameter, so that the statement is the same for any number."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], str]:
        def to_json(members: Iterable[int | str]) -> str:
            return orjson.dumps(list(members)).decode()

        def to_array(members: Iterable[int | str]) -> str:
            # JSON's list of integers or printable texts, put in braces, is a PostgreSQL array.
            return "{" + to_json(members)[1:-1] + "}"

        return to_json if dialect.name == "sqlite" else to_array


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among, "sqlite")
def _among_on_sqlite(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, members = (compiler.process(clause, **options) for clause in element.clauses)
    return f"({column} IN (SELECT value FROM json_each({members})))"


@compiles(_Among)
def _among_on_postgresql(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, members = (compiler.process(clause, **options) for clause in element.clauses)
    return f"({column} = ANY({members}))"


def among(column: ColumnElement[Any], members: Iterable[int | str]) -> ColumnElement[bool]:
    """`column IN members`, for any number of members."""
    return _Among(column, bindparam(None, list(members), _Members()))


def among_parameter(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """`column IN :name`, for a statement that is built once and given its members each time that it is run."""
    return _Among(column, bindparam(name, type_=_Members()))


def count_rows(query: Select[Any], limit: int | None = None) -> Select[Any]:
    """A query that counts the rows of `query`, no further than `limit`."""
    return select(func.count()).select_from(query.limit(limit).subquery())
