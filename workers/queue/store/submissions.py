"""Putting jobs into the queue, and taking finished ones out of the table."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, and_, case, func, or_, select

from workers.db.bulk import BulkInsert, Columns
from workers.db.expressions import among
from workers.db.tables import attempts, jobs
from workers.db.transaction import Transaction
from workers.queue.job import ENTITY, FINISHED_STATES, JobState, Priority, Submission, job_key
from workers.queue.transitions import Event, in_state, transition

_IS_FINISHED = in_state(*FINISHED_STATES)
_IS_RUNNING = in_state(JobState.RUNNING)


def _later(stored: ColumnElement[Any], incoming: ColumnElement[Any]) -> ColumnElement[Any]:
    return case((or_(stored.is_(None), stored < incoming), incoming), else_=stored)


def _at_least(priority: int | ColumnElement[int]) -> ColumnElement[int]:
    return case((jobs.c.priority > priority, priority), else_=jobs.c.priority)


def _merge_submission(incoming: Columns) -> dict[str, Any]:
    """A finished job takes the new request. An open one must meet both, and runs again if it is running."""

    def unless_finished(name: str, merged: Any) -> ColumnElement[Any]:
        return case((_IS_FINISHED, incoming[name]), else_=merged)

    return {
        "rerun": _IS_RUNNING,
        "refetch": True,
        "renewal": False,
        "by_name": or_(jobs.c.by_name, incoming.by_name),
        "attempts": case((or_(_IS_FINISHED, jobs.c.renewal), 0), else_=jobs.c.attempts),
        "allow_shrink": unless_finished("allow_shrink", or_(jobs.c.allow_shrink, incoming.allow_shrink)),
        "priority": unless_finished("priority", _at_least(incoming.priority)),
        "revision": unless_finished("revision", _later(jobs.c.revision, incoming.revision)),
        "heard_at": unless_finished("heard_at", func.coalesce(incoming.heard_at, jobs.c.heard_at)),
        "published_at": _later(jobs.c.published_at, incoming.published_at),
    }


_ENTITY_COLUMNS = ("key", *Submission._fields, "priority", "due_at", "refetch", "renewal", "allow_shrink")
_submit_entities = BulkInsert(jobs, _ENTITY_COLUMNS, unique=["key"], merge=_merge_submission)
_add_entities = BulkInsert(jobs, _ENTITY_COLUMNS, unique=["key"])
_add_named = BulkInsert(jobs, ("key", "kind", "submitted", "priority", "due_at", "refetch", "renewal"), unique=["key"])


def submit_entities(
    transaction: Transaction, submissions: Sequence[Submission], priority: Priority, *, allow_shrink: bool = False
) -> list[int]:
    """Have these entities fetched and enriched, and return the keys of their jobs."""
    if not submissions:
        return []
    transaction.lock_exclusive()
    shared = (int(priority), transaction.now, True, False, allow_shrink)
    by_key = {job_key(submission.submitted): submission for submission in submissions}
    last_id = transaction.value(select(func.max(jobs.c.id))) or 0
    _submit_entities(transaction, [(key, *submission, *shared) for key, submission in by_key.items()])
    if transaction.value(select(func.count()).where(jobs.c.id > last_id)) < len(by_key):  # some were there already
        for event in (Event.REOPEN, Event.RELEASE):
            transaction.execute(transition(event, transaction.now, among(jobs.c.key, by_key)))
    return list(by_key)


def add_missing_entities(
    transaction: Transaction, submissions: Sequence[Submission], priority: Priority, *, refetch: bool
) -> list[int]:
    """Create the jobs that these entities lack, and leave the others as they are. Returns the keys of all."""
    transaction.lock_exclusive()
    shared = (int(priority), transaction.now, refetch, not refetch, False)
    by_key = {job_key(submission.submitted): submission for submission in submissions}
    _add_entities(transaction, [(key, *submission, *shared) for key, submission in by_key.items()])
    return list(by_key)


def submit_named(transaction: Transaction, kind: str, names: Collection[str]) -> list[int]:
    """Queue jobs whose requests are stored under their keys. Somebody usually waits for them, so they go first."""
    keys = [job_key(name, kind) for name in names]
    if keys:
        _ask_again(transaction, among(jobs.c.key, keys), Priority.FRESH, {"renewal": False, "attempts": 0}, {})
        wake(transaction, keys)
        shared = (int(Priority.FRESH), transaction.now, False, False)
        _add_named(transaction, [(key, kind, name, *shared) for key, name in zip(keys, names, strict=True)])
    return keys


def renew_named(transaction: Transaction, kind: str, names: Collection[str], priority: Priority) -> list[int]:
    """Queue such jobs again because their results are out of date. Those stay readable meanwhile."""
    keys = [job_key(name, kind) for name in names]
    if keys:
        if_finished = {
            "renewal": in_state(JobState.DONE),
            "attempts": case((in_state(JobState.DONE), jobs.c.attempts), else_=0),
        }
        _ask_again(transaction, among(jobs.c.key, keys), priority, {}, if_finished)
        shared = (int(priority), transaction.now, False, True)
        _add_named(transaction, [(key, kind, name, *shared) for key, name in zip(keys, names, strict=True)])
    return keys


def renew_entities(transaction: Transaction, which: ColumnElement[bool], priority: Priority) -> dict[int, str]:
    """Have these jobs' entities worked out again from what is stored. Returns their URIs by the jobs' keys."""
    was_missing = in_state(JobState.NOT_FOUND)
    if_finished = {
        "refetch": False,
        "renewal": ~was_missing,
        "attempts": case((was_missing, 0), else_=jobs.c.attempts),
        "heard_at": None,
    }
    return _ask_again(transaction, and_(jobs.c.kind == ENTITY, which), priority, {}, if_finished)


def refetch_entities(
    transaction: Transaction, which: ColumnElement[bool], priority: Priority, *, allow_shrink: bool = False
) -> dict[int, str]:
    """Have these jobs' entities fetched again. Returns their URIs by the jobs' keys."""
    always = {"refetch": True, "renewal": False, "allow_shrink": allow_shrink}
    if_finished = {"attempts": 0, "heard_at": None}
    return _ask_again(transaction, and_(jobs.c.kind == ENTITY, which), priority, always, if_finished)


def _ask_again(
    transaction: Transaction,
    which: ColumnElement[bool],
    priority: Priority,
    always: dict[str, Any],
    if_finished: dict[str, Any],
) -> dict[int, str]:
    """Reopen finished jobs. A running one will run once more, since it may have read the old state."""
    transaction.lock_exclusive()
    is_open = jobs.c.finished_at.is_(None)
    flag = jobs.update().where(which, is_open).values(rerun=_IS_RUNNING, priority=_at_least(int(priority)), **always)
    reopen = transition(Event.REOPEN, transaction.now, which, priority=int(priority), **always, **if_finished)
    return {
        key: uri
        for statement in (flag, reopen)
        for key, uri in transaction.rows(statement.returning(jobs.c.key, jobs.c.uri))
    }


def rerun_running(transaction: Transaction, kind: str) -> None:
    """Have every job of this kind that is running now run once more."""
    transaction.lock_exclusive()
    transaction.execute(jobs.update().where(_IS_RUNNING, jobs.c.kind == kind).values(rerun=True))


def retry(
    transaction: Transaction,
    *,
    ids: Collection[int] = (),
    uris: Collection[str] = (),
    host: str | None = None,
    cause: str | None = None,
    not_found: bool = False,
    allow_shrink: bool = False,
) -> list[int]:
    """Give a fresh start to the failed and waiting jobs that meet every condition given. Returns their keys."""
    conditions: list[ColumnElement[bool]] = []
    if ids:
        conditions.append(among(jobs.c.id, ids))
    if uris:
        conditions.append(or_(among(jobs.c.uri, uris), among(jobs.c.key, map(job_key, uris))))
    if host:
        conditions.append(or_(jobs.c.host == host, jobs.c.host.startswith(f"{host}:", autoescape=True)))
    if cause:
        conditions.append(jobs.c.cause == cause)
    states = [JobState.FAILED, JobState.WAITING]
    if not_found or ids or uris or cause == "not_found":
        states.append(JobState.NOT_FOUND)
    fresh_start: dict[str, Any] = {
        "priority": int(Priority.NORMAL),
        "due_at": transaction.now,
        "refetch": True,
        "renewal": False,
        "allow_shrink": allow_shrink,
        "attempts": 0,
        "crashes": 0,
        "heard_at": None,
        "revision": None,
    }
    transaction.lock_exclusive()
    return [
        key
        for event in (Event.REOPEN, Event.WAKE)
        for key in transaction.column(
            transition(event, transaction.now, in_state(*states), *conditions, **fresh_start).returning(jobs.c.key)
        )
    ]


def wake(transaction: Transaction, keys: Collection[int]) -> None:
    """End the wait of these jobs now. A host that asked for a pause still gets it."""
    transaction.lock_exclusive()
    transaction.execute(transition(Event.WAKE, transaction.now, among(jobs.c.key, keys), due_at=transaction.now))


def release_held(transaction: Transaction) -> None:
    """Queue the jobs that were waiting for a model."""
    transaction.lock_exclusive()
    transaction.execute(transition(Event.RELEASE, transaction.now))


def cancel(transaction: Transaction, keys: Collection[int]) -> None:
    """Delete these jobs. A worker that is running one then stores nothing for it."""
    transaction.lock_exclusive()
    transaction.execute(jobs.delete().where(among(jobs.c.key, keys)))


def cancel_entities(transaction: Transaction, uris: Collection[str]) -> None:
    """Delete the jobs that resolved to these entities."""
    transaction.lock_exclusive()
    transaction.execute(jobs.delete().where(among(jobs.c.uri, uris)))


def prune(transaction: Transaction, keep_seconds: float, after: int, limit: int) -> int:
    """Delete old done jobs among the next `limit` ids, and old attempts. Returns the id to go on from.

    Failed jobs stay to be retried, and those that were not found stay so that a refresh or an edit revisits them.
    """
    before = transaction.now - keep_seconds
    following = select(jobs.c.id).where(jobs.c.id > after).order_by(jobs.c.id).limit(limit).subquery()
    last = int(transaction.value(select(func.max(following.c.id))) or 0)
    old_jobs = select(jobs.c.id).where(jobs.c.id > after, jobs.c.id <= last, in_state(JobState.DONE))
    old_jobs = old_jobs.where(jobs.c.finished_at < before).with_for_update(skip_locked=True)
    transaction.execute(jobs.delete().where(jobs.c.id.in_(old_jobs)))
    first_attempts = select(attempts.c.id).order_by(attempts.c.id).limit(limit)
    transaction.execute(attempts.delete().where(attempts.c.id.in_(first_attempts), attempts.c.ended_at < before))
    return last
