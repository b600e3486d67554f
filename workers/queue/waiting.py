"""Waiting for jobs, and doing them meanwhile when there is no broker."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from workers.batching import in_batches
from workers.context import Context
from workers.db.transaction import Transaction
from workers.queue.job import JobState
from workers.queue.leases import announce
from workers.queue.store import backlog, leases, submissions
from workers.runtime import count_cores

LARGE_RUN = 5000
"""From this many jobs on, it pays to start a process for each core."""
POLL_SECONDS = 0.1
LAST_CHANCE_SECONDS = 2.0
LONGEST_CHAIN = 3
"""The most renewals that follow from one another: the index, then links, then digests."""


@dataclass
class JobCounts:
    """How a command's jobs stand."""

    keys: list[int]
    states: Counter[JobState] = field(default_factory=Counter)

    def update(self, transaction: Transaction) -> None:
        counts = (backlog.count_states(transaction, keys) for keys in in_batches(self.keys, 50_000))
        self.states = sum(counts, Counter())

    @property
    def unfetched(self) -> int:
        return self.states[JobState.QUEUED] + self.states[JobState.RUNNING] + self.states[JobState.WAITING]

    @property
    def unfinished(self) -> int:
        return self.unfetched + self.states[JobState.HELD]

    @property
    def succeeded(self) -> bool:
        return not (self.states[JobState.FAILED] or self.unfinished)


def wait_for(context: Context, keys: Iterable[int], concurrency: int | None = None) -> JobCounts:
    """Wait for these jobs, and then for the links, digests and the like that they have outdated."""
    with closing(Waiter(context)) as waiter:
        return waiter.wait(keys, concurrency)


def wait_for_all(context: Context, concurrency: int | None = None) -> JobCounts:
    """Wait for every job that is open now."""
    with closing(Waiter(context)) as waiter:
        return waiter.wait(context.database.read(backlog.open_keys), concurrency, drain=True)


def wait_briefly(context: Context, keys: Collection[int], seconds: float) -> None:
    """Give other processes a moment to end these jobs."""
    gives_up_at, under_way = time.monotonic() + seconds, {JobState.QUEUED, JobState.RUNNING, JobState.HELD}
    while time.monotonic() < gives_up_at and under_way.intersection(context.database.read(backlog.count_states, keys)):
        time.sleep(0.02)


class Waiter:
    """Follows a command's jobs. Create it before submitting: the first model then waits until all are fetched."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._first_fetch = ExitStack()
        self._first_fetch.enter_context(announce(context, leases.FIRST_FETCH))
        self._delays_first_model = True

    def close(self) -> None:
        """Stop delaying the first model."""
        self._first_fetch.close()
        self._delays_first_model = False

    def wait(self, keys: Iterable[int], concurrency: int | None = None, *, drain: bool = False) -> JobCounts:
        """Return once the jobs have ended, or nothing has moved for `max_wait` seconds.

        With `drain` and no broker, go on until nothing at all is queued and the model is up to date.
        """
        distinct = sorted(set(keys))
        if self._context.settings.broker or self._context.has_workers:
            return self._follow_chain(distinct, self._watch_workers)
        from workers.queue.embedded import EmbeddedWorker  # brings in Celery

        processes = concurrency or (count_cores() if len(distinct) >= LARGE_RUN else 1)
        with closing(EmbeddedWorker(self._context, processes)) as worker:
            counts = self._follow_chain(distinct, worker.step)
            while drain and worker.step():
                pass
        return counts

    def _follow_chain(self, keys: list[int], step: Callable[[], bool]) -> JobCounts:
        database = self._context.database
        counts = latest = self._follow(keys, step)
        for _ in range(LONGEST_CHAIN):
            # A feed keeps outdating results, so while one is followed they are never all up to date.
            if latest.unfinished or database.read(leases.live, leases.FOLLOWER):
                break
            renewals = database.read(backlog.open_renewals)
            if not renewals:
                break
            database.write(submissions.wake, renewals)
            latest = self._follow(renewals, step)
        return counts

    def _follow(self, keys: list[int], step: Callable[[], bool]) -> JobCounts:
        """`step` takes a moment, and tells whether work is going on."""
        database, max_wait = self._context.database, self._context.settings.max_wait
        counts = JobCounts(keys, Counter({JobState.QUEUED: len(keys)}))
        counting, reporting = _Throttle(0.005), _Throttle(0.01)
        moved_at = time.monotonic()
        while counts.unfinished:
            is_busy = step()
            if reporting.is_due():
                with reporting:
                    self._report(counts)
            if is_busy and not counting.is_due():
                continue
            before = counts.unfinished, counts.unfetched
            with counting:
                database.read(counts.update)
            if not counts.unfetched:
                self.close()
            if before != (counts.unfinished, counts.unfetched) or database.read(_are_in_line, counts):
                moved_at = time.monotonic()
            elif time.monotonic() - moved_at > max_wait:
                if not (counts.states[JobState.HELD] and self._delays_first_model):
                    break
                self.close()  # stop holding up those that were fetched, and give them a moment
                moved_at = time.monotonic() - max_wait + LAST_CHANCE_SECONDS
            elif not is_busy:
                time.sleep(POLL_SECONDS / 2)
        self.close()
        return counts

    def _watch_workers(self) -> bool:
        time.sleep(POLL_SECONDS / 2)
        snapshot = self._context.database.read(backlog.snapshot)
        return snapshot.has_queued or snapshot.has_running

    def _report(self, counts: JobCounts) -> None:
        # Counting all open jobs is far cheaper than counting these, and mostly gives the same.
        open_jobs = self._context.database.read(backlog.count_open)
        is_fetching = open_jobs.pop(JobState.HELD) > 0
        left = min(sum(open_jobs.values()), counts.unfetched if is_fetching else counts.unfinished)
        if left:
            total = len(counts.keys)
            self._context.listener.progress("fetching" if is_fetching else "enriching", total - left, total)


class _Throttle:
    """Lets what is done inside it take at most `share` of the time."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._due_at = 0.0

    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    def __enter__(self) -> None:
        self._began = time.monotonic()

    def __exit__(self, *_: object) -> None:
        now = time.monotonic()
        self._due_at = now + min(max(POLL_SECONDS, (now - self._began) / self._share), 20.0)


def _are_in_line(transaction: Transaction, counts: JobCounts) -> bool:
    """Whether these jobs are only standing in line behind work that is being done."""
    if counts.states[JobState.HELD] and leases.live(transaction, leases.LEARNER):
        return True
    are_next = counts.states[JobState.QUEUED] or counts.states[JobState.RUNNING]
    return bool(are_next) and backlog.is_any_on_first_attempt(transaction)
