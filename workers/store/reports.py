"""Reading the views, and how the queue stands."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import sqlalchemy

from workers.errors import UsageError
from workers.store.jobs import Lane
from workers.store.transaction import Row, Transaction

Record = dict[str, Any]
STATES = ("queued", "running", "waiting", "done", "not_found", "failed")
VIEW_ORDER = {
    "report_jobs": "id",
    "report_attempts": "job, ended_at",
    "report_entities": "uri",
    "report_summaries": "uri, rank",
    "report_types": "uri, rank",
    "report_doubted_types": "confidence, uri",
    "report_matches": "job, uri, match",
    "report_match_candidates": "job, uri, confidence DESC",
    "report_communities": "job, community, uri",
    "report_digests": "digest, position",
    "report_links": "document, start_offset, end_offset",
    "report_link_candidates": "document, start_offset, end_offset, rank",
}
_FLAGS = ("truncated", "incoming")


def records(transaction: Transaction, sql: str, **parameters: Any) -> list[Record]:
    with transaction.execute(sql, **parameters) as result:
        return list(_as_records(list(result.keys()), result.cursor.fetchall()))


def _as_records(columns: list[str], rows: Iterable[Row]) -> Iterator[Record]:
    """SQLite has no booleans."""
    flags = [name for name in _FLAGS if name in columns]
    for row in rows:
        record = dict(zip(columns, row, strict=True))
        for name in flags:
            record[name] = bool(record[name])
        yield record


def view_named(name: str) -> str:
    view = "report_" + name.lower().removeprefix("report_")
    if view not in VIEW_ORDER:
        raise UsageError(f"there is no view {name!r}; choose one of {', '.join(VIEW_ORDER)}")
    return view


def stream_view(transaction: Transaction, view: str) -> tuple[list[str], Iterator[Record]]:
    """A view's columns, and its rows without holding them all."""
    streaming = transaction.connection.execution_options(yield_per=5000)
    result = streaming.execute(sqlalchemy.text(f"SELECT * FROM {view} ORDER BY {VIEW_ORDER[view]}"))
    columns = list(result.keys())
    return columns, _as_records(columns, result)


def failures(transaction: Transaction, keys: Collection[int] | None = None) -> list[Record]:
    """Failed and waiting jobs, among all or these, grouped by cause and host."""
    return records(
        transaction,
        f"""SELECT state, cause, host, count(*) AS jobs, min(error) AS example FROM jobs
        WHERE state IN ('failed', 'waiting') {"" if keys is None else "AND key IN :keys"}
        GROUP BY state, cause, host ORDER BY count(*) DESC, cause, host""",
        keys=keys,
    )


def job_counts(transaction: Transaction) -> dict[str, int]:
    counted = transaction.rows("SELECT state, count(*) FROM jobs GROUP BY state")
    return dict.fromkeys(STATES, 0) | dict(counted)


def lag_seconds(transaction: Transaction) -> float:
    """How long the oldest queued job has been due."""
    oldest = (
        transaction.value(f"SELECT min(due_at) FROM jobs WHERE state = 'queued' AND lane = {lane}") for lane in Lane
    )
    return max((round(transaction.now - moment, 3) for moment in oldest if moment is not None), default=0.0)


def count_entities(transaction: Transaction) -> int:
    return int(transaction.value("SELECT count(*) FROM entities"))


def list_jobs(transaction: Transaction, after: int, limit: int, /, **wanted: object) -> list[Record]:
    """Rows of `report_jobs` that have the `wanted` values, or one of them where a list is given."""
    given = {name: value for name, value in wanted.items() if value is not None}
    conditions = "".join(f" AND {name} {'IN' if isinstance(given[name], list) else '='} :{name}" for name in given)
    query = f"SELECT * FROM report_jobs WHERE id > :after{conditions} ORDER BY id LIMIT :limit"
    return records(transaction, query, after=after, limit=limit, **given)
