"""How many attempts ended lately, and how."""

from sqlalchemy import select

from workers.db.tables import throughput
from workers.db.transaction import Transaction
from workers.queue.job import JobState

OUTCOMES = (JobState.DONE, JobState.NOT_FOUND, JobState.WAITING, JobState.FAILED)
KEPT_SECONDS = 3600


def note(transaction: Transaction, outcome: JobState, count: int) -> None:
    if count:
        transaction.execute(throughput.insert(), ended_at=transaction.now, outcome=outcome.value, jobs=count)


def prune(transaction: Transaction) -> None:
    transaction.execute(throughput.delete().where(throughput.c.ended_at < transaction.now - KEPT_SECONDS))


def by_minute(transaction: Transaction, minutes: int) -> list[dict[str, int]]:
    """Count the outcomes of each of the last minutes, the latest first."""
    counts = [{outcome.value: 0 for outcome in OUTCOMES} for _ in range(minutes)]
    now = transaction.now
    recent = select(throughput).where(throughput.c.ended_at >= now - 60 * minutes)
    for ended_at, outcome, count in transaction.rows(recent):
        counts[min(int((now - ended_at) / 60), minutes - 1)][outcome] += count
    return counts
