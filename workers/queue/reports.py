"""What commands and routes may ask about jobs."""

from collections.abc import Collection

from workers.context import Context
from workers.db.views import Record
from workers.paging import Slice
from workers.queue.job import FINISHED_STATES
from workers.queue.store import backlog, leases, throughput, unsuccessful
from workers.queue.store.backlog import JobFilter as JobFilter
from workers.queue.store.backlog import JobStatus
from workers.queue.store.unsuccessful import UnsuccessfulState as UnsuccessfulState


def list_jobs(context: Context, wanted: JobFilter, limit: int, after: int = 0) -> list[Record]:
    """Return the rows of `report_jobs` that follow the id `after`."""
    return context.database.read(backlog.list_jobs, wanted, after, limit)


def job_ids(context: Context, keys: Collection[int]) -> dict[int, int]:
    """Return the ids that reports show for these jobs, by key."""
    return context.database.read(backlog.ids_of, keys)


def job_status(context: Context, kind: str, name: str) -> JobStatus | None:
    """Return how the job of this kind and name stands, or None if there is none or it was pruned."""
    return context.database.read(backlog.status_of, kind, name)


def failures(context: Context, keys: Collection[int]) -> list[Record]:
    """Group those of these jobs that failed or wait for a retry by cause and host, the largest group first."""
    return context.database.read(backlog.failures, keys)


def count_open_jobs(context: Context) -> int:
    return sum(context.database.read(backlog.count_open).values())


def count_workers(context: Context) -> int:
    return len(context.database.read(leases.live, leases.WORKER))


def finished_by_minute(context: Context, minutes: int) -> list[dict[str, int]]:
    """Count the jobs that finished in each of the last minutes, by state, the latest minute first."""
    outcomes = context.database.read(throughput.by_minute, minutes)
    return [{state: count for state, count in minute.items() if state in FINISHED_STATES} for minute in outcomes]


def list_unsuccessful(
    context: Context, state: UnsuccessfulState, cause: str | None, host: str | None, skip: int, limit: int
) -> Slice[Record]:
    """Return the rows of `report_jobs` in this state, the newest first: all, or those of one cause and host."""
    return context.database.read(unsuccessful.page, state, cause, host, skip, limit)
