"""Questions about the jobs table."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, exists, func, or_, select, union_all

from workers.db import views
from workers.db.expressions import among, among_parameter
from workers.db.tables import jobs
from workers.db.transaction import Transaction
from workers.db.views import Record
from workers.queue.job import ENTITY, OPEN_STATES, JobState, Priority, job_key
from workers.queue.transitions import in_state


class QueueSnapshot(NamedTuple):
    """What the queue holds at one moment, read from its small indexes alone."""

    has_queued: bool
    has_running: bool
    held_for: float | None
    """Seconds since the oldest held job was set aside."""
    has_expired_leases: bool
    has_due_retries: bool


class JobStatus(NamedTuple):
    """How one job stands, as `report_jobs` has it."""

    state: JobState
    error: str | None


def _of_state(state: JobState, value: ColumnElement[Any]) -> Select[Any]:
    return select(value).select_from(jobs).where(in_state(state))


IS_PENDING = and_(~in_state(JobState.DONE), ~jobs.c.renewal)
"""The condition that a job's stored results, if any, do not answer its latest request."""
_SNAPSHOT = select(
    _of_state(JobState.QUEUED, func.min(jobs.c.priority)).scalar_subquery(),
    _of_state(JobState.RUNNING, func.min(jobs.c.lease_ends_at)).scalar_subquery(),
    _of_state(JobState.HELD, func.min(jobs.c.due_at)).scalar_subquery(),
    _of_state(JobState.WAITING, func.min(jobs.c.due_at)).scalar_subquery(),
)
_COUNT_OPEN = select(*(_of_state(state, func.count()).scalar_subquery() for state in OPEN_STATES))
_INDEXED_STATES = [state for state in JobState if state is not JobState.DONE]
"""Each of these has a small index. The done jobs are all the rest."""
_COUNT_ALL = select(
    select(func.count()).select_from(jobs).scalar_subquery(),
    *(_of_state(state, func.count()).scalar_subquery() for state in _INDEXED_STATES),
)
_COUNT_STATES = select(jobs.c.state, func.count()).where(among_parameter(jobs.c.key, "keys")).group_by(jobs.c.state)


def snapshot(transaction: Transaction) -> QueueSnapshot:
    first_priority, first_lease_end, held_since, first_retry_at = transaction.rows(_SNAPSHOT)[0]
    return QueueSnapshot(
        has_queued=first_priority is not None,
        has_running=first_lease_end is not None,
        held_for=None if held_since is None else transaction.now - held_since,
        has_expired_leases=first_lease_end is not None and first_lease_end <= transaction.now,
        has_due_retries=first_retry_at is not None and first_retry_at <= transaction.now,
    )


def is_pending(transaction: Transaction, key: int) -> bool:
    """Whether this job has yet to succeed since it was last asked for."""
    return bool(transaction.rows(select(jobs.c.id).where(jobs.c.key == key, IS_PENDING)))


def has_entity_work(transaction: Transaction) -> bool:
    """Whether any entity is queued or held."""
    return any(
        transaction.value(select(exists().where(in_state(state), jobs.c.kind == ENTITY)))
        for state in (JobState.HELD, JobState.QUEUED)
    )


def is_any_on_first_attempt(transaction: Transaction) -> bool:
    """Whether a live worker is doing something other than trying again."""
    is_live = jobs.c.lease_ends_at > transaction.now
    return bool(transaction.value(select(exists().where(in_state(JobState.RUNNING), is_live, jobs.c.cause.is_(None)))))


def open_keys(transaction: Transaction, states: Sequence[JobState] = OPEN_STATES) -> list[int]:
    """Return the keys of all jobs in these open states."""
    # One query for each state, because each has its own index.
    return transaction.column(union_all(*(_of_state(state, jobs.c.key) for state in states)))


def open_requests(transaction: Transaction) -> list[int]:
    """Return the keys of the open jobs that somebody asked for, as against renewals."""
    return transaction.column(
        union_all(*(_of_state(state, jobs.c.key).where(~jobs.c.renewal) for state in OPEN_STATES))
    )


def open_renewals(transaction: Transaction) -> list[int]:
    """Return the keys of the open jobs that bring results up to date, other than those of entities."""
    queries = (_of_state(state, jobs.c.key).where(jobs.c.renewal, jobs.c.kind != ENTITY) for state in OPEN_STATES)
    return transaction.column(union_all(*queries))


def active_since(transaction: Transaction, moment: float) -> list[int]:
    """Return the keys of the jobs that are open, or have finished since `moment`."""
    return transaction.column(select(jobs.c.key).where(or_(jobs.c.finished_at.is_(None), jobs.c.finished_at >= moment)))


def count_states(transaction: Transaction, keys: Collection[int]) -> Counter[JobState]:
    return Counter({JobState(state): count for state, count in transaction.rows(_COUNT_STATES, keys=keys)})


def count_open(transaction: Transaction) -> dict[JobState, int]:
    """Count all jobs in each open state. This reads only small indexes."""
    return dict(zip(OPEN_STATES, transaction.rows(_COUNT_OPEN)[0], strict=True))


def count_reported_states(transaction: Transaction) -> dict[str, int]:
    """Count all jobs by the states that reports show."""
    total, *of_states = transaction.rows(_COUNT_ALL)[0]
    counted = dict(zip(_INDEXED_STATES, of_states, strict=True))
    counts = {state.value: counted.get(state, total - sum(of_states)) for state in JobState}
    counts[JobState.QUEUED] += counts.pop(JobState.HELD)
    return counts


def lag_seconds(transaction: Transaction) -> float:
    """Return for how long the oldest queued or held job has been due."""
    oldest = func.min(jobs.c.due_at)
    queries = [_of_state(JobState.QUEUED, oldest).where(jobs.c.priority == int(priority)) for priority in Priority]
    moments = map(transaction.value, [*queries, _of_state(JobState.HELD, oldest)])
    return max((round(transaction.now - moment, 3) for moment in moments if moment is not None), default=0.0)


def ids_of(transaction: Transaction, keys: Collection[int]) -> dict[int, int]:
    return dict(transaction.rows(select(jobs.c.key, jobs.c.id).where(among(jobs.c.key, keys))))


def status_of(transaction: Transaction, kind: str, name: str) -> JobStatus | None:
    """Return how the job of this name stands. An entity's job may have been submitted under another."""
    by_key = select(jobs.c.state, jobs.c.error).where(jobs.c.key == job_key(name, kind))
    by_uri = select(jobs.c.state, jobs.c.error).where(jobs.c.uri == name, jobs.c.kind == kind)
    for state, error in transaction.rows(union_all(by_key, by_uri)):
        return JobStatus(JobState.QUEUED if state == JobState.HELD else JobState(state), error)
    return None


def failures(transaction: Transaction, keys: Collection[int] | None = None) -> list[Record]:
    """Group the jobs that failed or wait for a retry, among all or these, by cause and host."""
    group = jobs.c.state, jobs.c.cause, jobs.c.host
    unsuccessful = union_all(
        *(_of_state(state, jobs.c.id).correlate(None) for state in (JobState.FAILED, JobState.WAITING))
    )
    query = (
        select(*group, func.count().label("jobs"), func.min(jobs.c.error).label("example"))
        .where(jobs.c.id.in_(unsuccessful), jobs.c.cause.is_not(None))
        .group_by(*group)
        .order_by(func.count().desc(), jobs.c.cause, jobs.c.host)
    )
    return views.records(transaction, query if keys is None else query.where(among(jobs.c.key, keys)))


class JobFilter(NamedTuple):
    """Conditions on the rows of `report_jobs`. None lets every value through."""

    ids: Collection[int] | None = None
    state: str | None = None
    kind: str | None = None
    cause: str | None = None
    uri: str | None = None


def list_jobs(transaction: Transaction, wanted: JobFilter, after: int, limit: int) -> list[Record]:
    """Return a page of `report_jobs`, in order of id."""
    columns = views.jobs.c
    query = views.jobs.select().where(columns.id > after).order_by(columns.id).limit(limit)
    for name, value in wanted._asdict().items():
        if value is not None:
            query = query.where(among(columns.id, value) if name == "ids" else columns[name] == value)
    return views.records(transaction, query)
