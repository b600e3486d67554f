"""Questions that people ask of the database."""

from collections.abc import Collection, Iterator
from typing import Any

import sqlalchemy

from api_client.iris import other_spellings
from workers.errors import InputError, UsageError
from workers.inputs.uris import named
from workers.store.jobs import Lane, job_key
from workers.store.transaction import Transaction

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


def _records(transaction: Transaction, sql: str, **parameters: Any) -> list[Record]:
    return [_record(row) for row in transaction.execute(sql, **parameters).mappings()]


def _record(row: sqlalchemy.RowMapping) -> Record:
    """SQLite has no booleans."""
    return {name: bool(value) if name in _FLAGS else value for name, value in row.items()}


def view_named(name: str) -> str:
    view = "report_" + name.lower().removeprefix("report_")
    if view not in VIEW_ORDER:
        raise UsageError(f"there is no view {name!r}; choose one of {', '.join(VIEW_ORDER)}")
    return view


def stream_view(transaction: Transaction, view: str) -> tuple[list[str], Iterator[Record]]:
    """A view's columns, and its rows without holding them all."""
    streaming = transaction.connection.execution_options(yield_per=5000)
    result = streaming.execute(sqlalchemy.text(f"SELECT * FROM {view} ORDER BY {VIEW_ORDER[view]}"))
    return list(result.keys()), map(_record, result.mappings())


def resolve(transaction: Transaction, typed: str) -> str | None:
    """The IRI under which results are kept for what somebody typed or once submitted."""
    submitted, iri, *_ = named(typed)
    spellings = [iri, *other_spellings(iri)]
    resolved = transaction.column("SELECT uri FROM jobs WHERE key IN :keys", keys=map(job_key, (submitted, iri)))
    stored = transaction.column("SELECT uri FROM entities WHERE uri IN :uris", uris=[*resolved, *spellings])
    return next((uri for uri in (*resolved, *spellings) if uri in stored), None)


def find_entity(transaction: Transaction, typed: str) -> str:
    """As `resolve`, but says why there is no result."""
    if uri := resolve(transaction, typed):
        return uri
    submitted, iri, *_ = named(typed)
    for state, error in transaction.rows("SELECT state, error FROM jobs WHERE uri = :uri", uri=iri):
        raise InputError(f"{submitted} has no results: its job is {state}" + (f" ({error})" if error else ""))
    raise InputError(f"{submitted} is not in the database; add it with `kgbrief run`")


def card(transaction: Transaction, uri: str) -> Record:
    """An entity with its types, summary, matches and digest."""
    entity = _records(transaction, "SELECT * FROM report_entities WHERE uri = :uri", uri=uri)[0]
    for part, view in (("types", "report_types"), ("summary", "report_summaries")):
        entity[part] = _records(transaction, f"SELECT * FROM {view} WHERE uri = :uri ORDER BY rank", uri=uri)
    entity["matches"] = _records(
        transaction, "SELECT match, confidence FROM report_matches WHERE uri = :uri ORDER BY job", uri=uri
    )
    entity["digest"] = _records(
        transaction, "SELECT sentence, document FROM report_digests WHERE digest = :uri ORDER BY position", uri=uri
    )
    return entity


def richest(transaction: Transaction, keys: Collection[int], limit: int) -> list[str]:
    """Of these jobs' entities, a few that have much to show."""
    return transaction.column(
        """SELECT uri FROM entities WHERE uri IN (SELECT uri FROM jobs WHERE key IN :keys AND state = 'done')
        ORDER BY truncated, triples DESC, uri LIMIT :limit""",
        keys=keys,
        limit=limit,
    )


def failures(transaction: Transaction, keys: Collection[int] | None = None) -> list[Record]:
    """Failed and waiting jobs, among all or these, grouped by cause and host."""
    return _records(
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
