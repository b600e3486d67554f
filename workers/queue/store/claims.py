"""Taking jobs under a lease, and ending them or giving them back."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Double, Text, and_, bindparam, literal, or_, select, union

from workers.db.expressions import among
from workers.db.tables import attempts, jobs, leases
from workers.db.transaction import Transaction
from workers.queue.job import Job, JobState, RetryDecision
from workers.queue.store import throughput
from workers.queue.transitions import Event, in_state, transition

MAX_CRASHES = 3
"""A job fails when its worker has died this often while running it alone."""
_IDS_IN_A_LOG_LINE = 20
_SUCCESS = RetryDecision(JobState.DONE, None, None, None)
_ENDINGS = {JobState.DONE: Event.SUCCEED, JobState.NOT_FOUND: Event.MISS, JobState.FAILED: Event.FAIL}
_IS_RUNNING = in_state(JobState.RUNNING)
_HEAD_OF_QUEUE = (
    select(jobs.c.id, jobs.c.kind, jobs.c.batch_limit)
    .where(in_state(JobState.QUEUED))
    .order_by(jobs.c.priority, jobs.c.due_at, jobs.c.id)
    .limit(bindparam("limit"))
    .with_for_update(skip_locked=True)
)
_OWNED = select(jobs.c.id).where(_IS_RUNNING, jobs.c.lease_owner == bindparam("owner"))
_OWNERS = union(select(jobs.c.lease_owner).where(_IS_RUNNING), select(leases.c.owner))
log = logging.getLogger("kgbrief")


def name_jobs(ids: Iterable[int]) -> str:
    """Name jobs in a log line, by the ids that `report_jobs` has."""
    listed = sorted(ids)
    shown = ", ".join(map(str, listed[:_IDS_IN_A_LOG_LINE]))
    if len(listed) > _IDS_IN_A_LOG_LINE:
        shown += f" and {len(listed) - _IDS_IN_A_LOG_LINE:,} more"
    return f"job {shown}" if len(listed) == 1 else f"jobs {shown}"


def next_kind(transaction: Transaction) -> str | None:
    """Return the kind of the job that is first in the queue."""
    return next((kind for _, kind, _ in transaction.rows(_HEAD_OF_QUEUE, limit=1)), None)


def claim(transaction: Transaction, owner: str, limit: int, lease_seconds: float) -> list[Job]:
    """Take the first job of the queue, and those behind it that may share its batch."""
    head = transaction.rows(_HEAD_OF_QUEUE, limit=limit)
    if not head:
        return []
    _, first_kind, first_limit = head[0]
    ids = [job_id for job_id, kind, batch_limit in head if (kind, batch_limit) == (first_kind, first_limit)]
    now = transaction.now
    taking = transition(
        Event.CLAIM, now, among(jobs.c.id, ids[:first_limit]), lease_owner=owner, lease_ends_at=now + lease_seconds
    )
    return sorted(map(Job._make, transaction.rows(taking.returning(*jobs.c[Job._fields]))))


def owned(transaction: Transaction, owner: str) -> set[int]:
    """Return the jobs whose lease `owner` has at this moment."""
    return set(transaction.column(_OWNED, owner=owner))


def confirm_owned(transaction: Transaction, owner: str) -> set[int]:
    """Return the jobs whose lease `owner` has, and keep them so until the commit. Store results for these only."""
    transaction.lock_shared()
    return owned(transaction, owner)


def owners(transaction: Transaction) -> list[str]:
    """Return everybody who has a lease on a job or on anything else."""
    return transaction.column(_OWNERS)


def renew(transaction: Transaction, owner: str, lease_seconds: float) -> None:
    """Extend the leases of `owner`. This never waits for a lock, and so cannot be part of a deadlock."""
    unlocked = select(jobs.c.id).where(_owned_by(owner)).with_for_update(skip_locked=True)
    extend = jobs.update().where(jobs.c.id.in_(unlocked)).values(lease_ends_at=transaction.now + lease_seconds)
    transaction.execute(extend)


def set_uris(transaction: Transaction, uris: Mapping[int, str]) -> None:
    """Record what jobs, given by id, resolved to."""
    for job_id, uri in uris.items():
        transaction.execute(jobs.update().where(jobs.c.id == job_id).values(uri=uri))


def finish(transaction: Transaction, ids: Collection[int]) -> None:
    """End jobs whose results are stored."""
    if not ids:
        return
    renewals = transaction.rows(select(jobs.c.id, jobs.c.cause).where(among(jobs.c.id, ids), jobs.c.renewal))
    # A renewal is no attempt. After it, a job whose last fetch failed is failed still.
    _close(transaction, [job_id for job_id, cause in renewals if cause is None], Event.SUCCEED, {}, {})
    _close(transaction, [job_id for job_id, cause in renewals if cause is not None], Event.FAIL, {}, {})
    throughput.note(transaction, JobState.DONE, len(renewals))
    end_attempt(transaction, set(ids).difference(job_id for job_id, _ in renewals), _SUCCESS)


def end_attempt(transaction: Transaction, ids: Collection[int], decision: RetryDecision) -> None:
    """End the running of these jobs as `decision` says, and record the attempt."""
    if not ids:
        return
    now = transaction.now
    reason = {"cause": decision.cause, "host": decision.host, "error": decision.error}
    values = reason | {"renewal": False, "attempts": jobs.c.attempts + int(decision.uses_attempt)}
    if decision.state is JobState.WAITING:
        postpone(transaction, ids, decision.delay, **values)
    else:
        _close(transaction, ids, _ENDINGS[decision.state], values, {"attempts": 0})
    if decision.state is JobState.FAILED:
        log.warning("%s failed (%s)", name_jobs(ids), decision.cause)
    if decision.uses_attempt:
        throughput.note(transaction, decision.state, len(ids))
        texts = (literal(text, Text) for text in (decision.state.value, *reason.values()))
        ended = select(jobs.c.id, literal(now, Double), *texts).where(among(jobs.c.id, ids))
        transaction.execute(attempts.insert().from_select(["job_id", "ended_at", "outcome", *reason], ended))


def _close(
    transaction: Transaction, ids: Collection[int], event: Event, values: dict[str, Any], if_rerun: dict[str, Any]
) -> None:
    """Move jobs to a finished state, except that those which were asked for again go back to the queue."""
    if not ids:
        return
    now, these = transaction.now, among(jobs.c.id, ids)
    if transaction.execute(transition(event, now, these, ~jobs.c.rerun, **values)).rowcount < len(ids):
        transaction.execute(transition(Event.RERUN, now, these, due_at=now, batch_limit=None, **values | if_rerun))


def postpone(transaction: Transaction, ids: Collection[int], seconds: float, **values: Any) -> None:
    """Have running jobs wait for so many seconds."""
    now = transaction.now
    transaction.execute(transition(Event.POSTPONE, now, among(jobs.c.id, ids), due_at=now + seconds, **values))


def hold(transaction: Transaction, ids: Collection[int]) -> None:
    """Set fetched jobs aside until there is a model."""
    now, still_to_fetch = transaction.now, and_(jobs.c.rerun, jobs.c.refetch)
    transaction.execute(transition(Event.HOLD, now, among(jobs.c.id, ids), due_at=now, refetch=still_to_fetch))


def give_back(transaction: Transaction, owner: str) -> None:
    """Send whatever `owner` has not ended to the back of the queue, at no cost."""
    transaction.lock_shared()
    transaction.execute(transition(Event.GIVE_BACK, transaction.now, _owned_by(owner), due_at=transaction.now))


def bisect(transaction: Transaction, ids: Collection[int]) -> None:
    """Queue a batch that went wrong to run as two halves, so that the job at fault is soon alone."""
    half = (len(ids) + 1) // 2
    transaction.execute(transition(Event.GIVE_BACK, transaction.now, among(jobs.c.id, ids), batch_limit=half))


def wake_due(transaction: Transaction) -> None:
    """Queue the jobs whose wait is over."""
    due = select(jobs.c.id).where(in_state(JobState.WAITING), jobs.c.due_at <= transaction.now)
    unlocked = jobs.c.id.in_(due.with_for_update(skip_locked=True))
    transaction.execute(transition(Event.WAKE, transaction.now, unlocked))


def recover(transaction: Transaction, dead_owners: Sequence[str] = ()) -> None:
    """Take back the jobs whose lease has run out, or whose owner is known to be dead."""
    is_abandoned = or_(jobs.c.lease_ends_at <= transaction.now, among(jobs.c.lease_owner, dead_owners))
    abandoned = select(jobs.c.lease_owner, jobs.c.id, jobs.c.crashes).where(_IS_RUNNING, is_abandoned)
    if not transaction.rows(abandoned.limit(1)):
        return
    transaction.lock_exclusive()
    batches: dict[str, dict[int, int]] = {}
    for owner, job_id, crashes in transaction.rows(abandoned.with_for_update()):
        batches.setdefault(owner, {})[job_id] = crashes
    for crashes_by_job in batches.values():
        log.warning("taking back %s from a worker that died or stalled", name_jobs(crashes_by_job))
        if len(crashes_by_job) == 1:  # only a crash while running alone counts against a job
            _count_crash(transaction, *crashes_by_job.popitem())
        else:
            bisect(transaction, crashes_by_job)


def _count_crash(transaction: Transaction, job_id: int, earlier_crashes: int) -> None:
    transaction.execute(jobs.update().where(jobs.c.id == job_id).values(crashes=earlier_crashes + 1))
    if earlier_crashes + 1 < MAX_CRASHES:
        bisect(transaction, [job_id])
    else:
        error = f"its worker died {MAX_CRASHES} times while running it"
        end_attempt(transaction, [job_id], RetryDecision(JobState.FAILED, "crash", "", error))


def _owned_by(owner: str) -> ColumnElement[bool]:
    return and_(_IS_RUNNING, jobs.c.lease_owner == owner)
