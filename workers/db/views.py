"""The reporting views, which the migrations define and docs/sql.md describes, and reading them as records."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Executable, Select, TableClause, column, table

from workers.db.transaction import Transaction

Record = dict[str, Any]
"""A row of a view, or nested rows, on the way to JSON, CSV or a template."""

FLAGS = ("truncated", "incoming", "accepted")
TIMES = ("fetched_at", "finished_at", "next_attempt_at", "ended_at")


def _view(name: str, columns: str) -> TableClause:
    return table(name, *map(column, columns.split()))


jobs = _view("report_jobs", "id kind submitted uri state attempts cause host error next_attempt_at finished_at")
attempts = _view("report_attempts", "job uri ended_at outcome cause host error")
entities = _view("report_entities", "uri label source fetched_at triples truncated description")
summaries = _view(
    "report_summaries",
    "uri label rank triple predicate incoming value predicate_label value_label score method model_version "
    "path other_values",
)
types = _view("report_types", "uri label rank type type_label confidence origin")
doubted_types = _view("report_doubted_types", "uri label type type_label confidence likelier_type")
matches = _view("report_matches", "job uri match confidence kind method label match_label")
match_candidates = _view("report_match_candidates", "job uri match confidence kind method label match_label")
decisions = _view("report_decisions", "uri kind other decision")
communities = _view("report_communities", "job uri community name method")
digests = _view("report_digests", "digest rank position sentence document method")
links = _view("report_links", "document start_offset end_offset mention uri label confidence type method")
link_candidates = _view("report_link_candidates", "document start_offset end_offset mention rank uri label score")


@dataclass(frozen=True)
class OrderedView:
    """A view, with the order in which it is exported."""

    view: TableClause
    order: tuple[Any, ...]

    def query(self) -> Select[Any]:
        return self.view.select().order_by(*self.order)


VIEWS = {
    view.name: OrderedView(view, order)
    for view, order in (
        (jobs, ("id",)),
        (attempts, ("job", "ended_at")),
        (entities, ("uri",)),
        (summaries, ("uri", "rank")),
        (types, ("uri", "rank")),
        (doubted_types, ("confidence", "uri")),
        (matches, ("job", "uri", "match")),
        (match_candidates, ("job", "uri", match_candidates.c.confidence.desc())),
        (decisions, ("uri", "kind", "other")),
        (communities, ("job", "community", "uri")),
        (digests, ("digest", "position")),
        (links, ("document", "start_offset", "end_offset")),
        (link_candidates, ("document", "start_offset", "end_offset", "rank")),
    )
}


def records(transaction: Transaction, query: Executable, **parameters: Any) -> list[Record]:
    """Return the rows of `query` as records."""
    with transaction.execute(query, **parameters) as result:
        return list(_to_records(list(result.keys()), result.cursor.fetchall()))


def stream(transaction: Transaction, name: str) -> Iterator[Record]:
    """Yield all rows of a view, without holding them all."""
    result = transaction.connection.execution_options(yield_per=5000).execute(VIEWS[name].query())
    return _to_records(list(result.keys()), result)


def _to_records(columns: list[str], rows: Iterable[Any]) -> Iterator[Record]:
    """Even out the databases: SQLite has no booleans, and PostgreSQL gives times in the server's zone."""
    columns = list(map(str, columns))  # SQLAlchemy's names are a subclass of str, which orjson refuses as keys
    flags = [name for name in FLAGS if name in columns]
    times = [name for name in TIMES if name in columns]
    for row in rows:
        record = dict(zip(columns, row, strict=True))
        for name in flags:
            record[name] = bool(record[name])
        for name in times:
            if isinstance(record[name], datetime):
                record[name] = record[name].astimezone(UTC)
        yield record
