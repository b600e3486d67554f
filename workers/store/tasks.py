"""Jobs on whole inputs, such as two graphs to match: what was asked for, and what came of it."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson

from workers.store import jobs
from workers.store.reports import Record, records
from workers.store.transaction import Row, Transaction

RESULT_COLUMNS = {
    "matches": "uri, match, confidence, kind, accepted, method",
    "communities": "uri, community, name, method",
    "digests": "rank, position, sentence, document, method",
}
ON_ENTITIES = 0
"""The task key of matches to the reference graph, which entity jobs make."""


def submit(transaction: Transaction, kind: str, requests: dict[str, Any]) -> list[int]:
    """Store requests by name, and queue their jobs."""
    rows = [(jobs.job_key(name, kind), name, orjson.dumps(request)) for name, request in requests.items()]
    transaction.insert(
        "tasks", "key, name, request", rows, "ON CONFLICT (key) DO UPDATE SET request = excluded.request"
    )
    return jobs.submit_named(transaction, kind, requests)


def request(transaction: Transaction, key: int) -> Any:
    return orjson.loads(transaction.value("SELECT request FROM tasks WHERE key = :key", key=key))


def replace_results(transaction: Transaction, table: str, key: int, job_id: int, rows: Sequence[Row]) -> None:
    transaction.execute(f"DELETE FROM {table} WHERE task_key = :key", key=key)
    transaction.insert(table, f"task_key, job_id, {RESULT_COLUMNS[table]}", [(key, job_id, *row) for row in rows])


def results(transaction: Transaction, table: str, key: int, order: str) -> list[dict[str, Any]]:
    """Nothing unless its job is done."""
    columns = RESULT_COLUMNS[table]
    rows = transaction.rows(
        f"""SELECT {columns} FROM {table} WHERE task_key = :key
            AND EXISTS (SELECT 1 FROM jobs WHERE key = :key AND state = 'done') ORDER BY {order}""",
        key=key,
    )
    return [dict(zip(columns.split(", "), row, strict=True)) for row in rows]


def replace_entity_matches(
    transaction: Transaction, uris: Collection[str], rows: Sequence[tuple[int, str, str, float]]
) -> None:
    """Rows of job, URI, match and confidence."""
    transaction.execute(f"DELETE FROM matches WHERE uri IN :uris AND task_key + 0 = {ON_ENTITIES}", uris=uris)
    full = [(ON_ENTITIES, *row, "instance", True, "reference") for row in rows]
    transaction.insert("matches", f"task_key, job_id, {RESULT_COLUMNS['matches']}", full)


def renew_digests(transaction: Transaction, uris: Collection[str]) -> list[int]:
    """Queue again the digests that were asked for of these entities."""
    keys = [jobs.job_key(uri, "digest") for uri in uris]
    return jobs.submit_named(
        transaction, "digest", transaction.column("SELECT name FROM tasks WHERE key IN :keys", keys=keys)
    )


def digest(transaction: Transaction, name: str) -> list[Record]:
    return records(transaction, "SELECT * FROM report_digests WHERE digest = :name ORDER BY position", name=name)
