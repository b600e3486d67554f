"""Putting work into the jobs table. `claims` takes it out, and `backlog` looks at it."""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

from models.graph.terms import key_of
from workers.store.transaction import Transaction, in_batches


class Lane(IntEnum):
    """Lower lanes are served first."""

    SUSPECT = 0
    """Was in a batch that crashed, and now runs alone."""
    FRESH = 1
    NORMAL = 2
    BACKGROUND = 3
    HELD = 4
    """Fetched, and waiting for a model. Never claimed."""


class Submission(NamedTuple):
    submitted: str
    uri: str
    revision: int | None = None
    """The source must serve this revision or a later one."""
    published_at: float | None = None
    heard_at: float | None = None
    """Set for news from a feed, which the source may be slow to reflect."""


_FINISHED = "jobs.finished_at IS NOT NULL"
# A finished job starts afresh; a running one will run again, since it may have read the old state.
_REOPEN = f"""
    state = CASE WHEN {_FINISHED} THEN 'queued' ELSE jobs.state END,
    again = jobs.state = 'running',
    crashes = CASE WHEN {_FINISHED} THEN 0 ELSE jobs.crashes END,
    finished_at = NULL"""


def job_key(submitted: str, kind: str = "entity") -> int:
    return key_of(f"{kind} {submitted}")


def submit(
    transaction: Transaction,
    submissions: Sequence[Submission],
    lane: Lane = Lane.NORMAL,
    unless_finished_since: float | None = None,
) -> list[int]:
    """Have these fetched and enriched, and return the keys of their jobs."""
    now = transaction.now
    rows = {}
    for each in submissions:
        key = job_key(each.submitted)
        rows[key] = (key, *each, int(lane), True, now)
    resumed = f"COALESCE(jobs.finished_at, 0) < {unless_finished_since!r}" if unless_finished_since else "true"
    transaction.insert(
        "jobs",
        "key, submitted, uri, revision, published_at, heard_at, lane, refetch, due_at",
        rows.values(),
        f"""ON CONFLICT (key) DO UPDATE SET {_REOPEN},
            refetch = true,
            renewal = false,
            attempts = CASE WHEN {_FINISHED} OR jobs.renewal THEN 0 ELSE jobs.attempts END,
            lane = CASE WHEN {_FINISHED} OR jobs.lane > excluded.lane THEN excluded.lane ELSE jobs.lane END,
            due_at = COALESCE(jobs.due_at, excluded.due_at),
            revision = CASE WHEN {_FINISHED} OR jobs.revision IS NULL OR jobs.revision < excluded.revision
                THEN excluded.revision ELSE jobs.revision END,
            heard_at = CASE WHEN {_FINISHED} THEN excluded.heard_at ELSE COALESCE(excluded.heard_at, jobs.heard_at) END,
            published_at = CASE WHEN jobs.published_at IS NULL OR jobs.published_at < excluded.published_at
                THEN excluded.published_at ELSE jobs.published_at END
        WHERE {resumed} AND (jobs.lane <> {Lane.HELD} OR excluded.lane = {Lane.FRESH})""",
    )
    return list(rows)


def submit_named(transaction: Transaction, kind: str, names: Collection[str]) -> list[int]:
    """Queue jobs whose input is stored under their key. Somebody usually waits for them, so they go first."""
    rows = [(job_key(name, kind), kind, name, int(Lane.FRESH), False, transaction.now) for name in names]
    transaction.insert(
        "jobs",
        "key, kind, submitted, lane, refetch, due_at",
        rows,
        f"ON CONFLICT (key) DO UPDATE SET {_REOPEN}, attempts = 0, due_at = COALESCE(jobs.due_at, excluded.due_at)",
    )
    return [row[0] for row in rows]


def requeue(transaction: Transaction, uris: Collection[str], lane: Lane, refetch: bool = False) -> list[int]:
    """Have the results of these entities worked out again. IRIs that nobody submitted are ignored."""
    keys: list[int] = []
    for batch in in_batches(uris, 5000):
        reopened = transaction.rows(
            f"""UPDATE jobs SET {_REOPEN},
                refetch = :refetch OR (refetch AND NOT {_FINISHED}),
                renewal = NOT :refetch AND CASE WHEN {_FINISHED} THEN state <> 'not_found' ELSE renewal END,
                attempts = CASE WHEN {_FINISHED} AND (:refetch OR state = 'not_found') THEN 0 ELSE attempts END,
                lane = CASE WHEN {_FINISHED} THEN :lane ELSE lane END,
                due_at = COALESCE(due_at, :now),
                heard_at = CASE WHEN {_FINISHED} THEN NULL ELSE heard_at END
            WHERE uri IN :uris AND kind = 'entity' AND (state <> 'failed' OR :refetch OR EXISTS (
                SELECT 1 FROM entities WHERE entities.uri = jobs.uri))
            RETURNING key, uri""",
            uris=batch,
            refetch=refetch,
            lane=int(lane),
            now=transaction.now,
        )
        jobless = set(batch) - {uri for _, uri in reopened}
        pruned = transaction.column("SELECT uri FROM entities WHERE uri IN :uris", uris=jobless)
        rows = [(job_key(uri), uri, uri, int(lane), refetch, not refetch, transaction.now) for uri in pruned]
        transaction.insert(
            "jobs", "key, submitted, uri, lane, refetch, renewal, due_at", rows, "ON CONFLICT DO NOTHING"
        )
        keys += [key for key, _ in reopened] + [row[0] for row in rows]
    return keys


def requeue_all(transaction: Transaction, lane: Lane) -> list[int]:
    """`requeue` every entity that has results, and any that is being worked on."""
    transaction.execute("UPDATE jobs SET again = true WHERE state = 'running'")
    keys: list[int] = []
    after = 0
    while rows := transaction.rows(
        "SELECT id, uri FROM entities WHERE id > :after ORDER BY id LIMIT 5000", after=after
    ):
        keys += requeue(transaction, [uri for _, uri in rows], lane)
        after = rows[-1][0]
    return keys


def retry(
    transaction: Transaction, uris: Collection[str], host: str | None, cause: str | None, not_found: bool
) -> list[int]:
    """Give failed and waiting jobs a fresh start, now."""
    conditions = ["state IN :states"]
    conditions += ["uri IN :uris OR key IN :keys"] if uris else []
    conditions += ["host = :host OR substr(host, 1, length(:prefix)) = :prefix"] if host else []
    conditions += ["cause = :cause"] if cause else []
    return transaction.column(
        f"""UPDATE jobs SET state = 'queued', lane = {Lane.NORMAL}, refetch = true, renewal = false,
            attempts = 0, crashes = 0, due_at = :now, finished_at = NULL, heard_at = NULL, revision = NULL
        WHERE ({") AND (".join(conditions)}) RETURNING key""",
        states=["failed", "waiting"] + ["not_found"] * (not_found or bool(uris) or cause == "not_found"),
        uris=uris,
        keys=map(job_key, uris),
        host=host,
        prefix=f"{host}:",
        cause=cause,
        now=transaction.now,
    )


def expedite(transaction: Transaction, keys: Collection[int]) -> None:
    """Stop waiting for a retry. A host that asked for a pause still gets it."""
    transaction.execute(
        "UPDATE jobs SET due_at = :now WHERE state = 'waiting' AND key IN :keys", keys=keys, now=transaction.now
    )


def release_held(transaction: Transaction) -> None:
    transaction.execute(f"UPDATE jobs SET lane = {Lane.NORMAL} WHERE state = 'queued' AND lane = {Lane.HELD}")


def cancel(transaction: Transaction, uris: Collection[str]) -> None:
    """Delete the jobs for these entities. A worker that is running one then stores nothing."""
    transaction.execute("DELETE FROM jobs WHERE uri IN :uris AND kind = 'entity'", uris=uris)


def prune(transaction: Transaction, keep_seconds: float, after: int, limit: int) -> int:
    """Delete old finished jobs among the next `limit` ids, and old attempts. Returns where to go on.

    Failed jobs stay: they are work still to be retried.
    """
    before = transaction.now - keep_seconds
    last = transaction.value(
        "SELECT max(id) FROM (SELECT id FROM jobs WHERE id > :after ORDER BY id LIMIT :limit) AS next",
        after=after,
        limit=limit,
    )
    transaction.execute(
        "DELETE FROM jobs WHERE id > :after AND id <= :last AND finished_at < :before AND state <> 'failed'",
        after=after,
        last=last or 0,
        before=before,
    )
    transaction.execute(
        "DELETE FROM attempts WHERE id IN (SELECT id FROM attempts ORDER BY id LIMIT :limit) AND ended_at < :before",
        limit=limit,
        before=before,
    )
    return int(last or 0)
