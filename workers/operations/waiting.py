"""Waiting for jobs, and doing them when there is no broker."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from workers.context import Context
from workers.queue.holding import holding
from workers.store import backlog, claims, leases
from workers.store.transaction import Transaction, in_batches

LARGE_RUN = 5000
"""Jobs from which it pays to start a process for each core."""
POLL_SECONDS = 0.1
LAST_CHANCE_SECONDS = 2.0
OPEN_STATES = ("queued", "running", "waiting")


@dataclass
class Tally:
    """How a command's jobs stand."""

    keys: list[int]
    states: Counter[str] = field(default_factory=Counter)
    """With `held` for queued jobs that are fetched and wait for a model."""

    def update(self, transaction: Transaction) -> None:
        self.states = sum(
            (backlog.count_states(transaction, batch) for batch in in_batches(self.keys, 50_000)), Counter()
        )

    @property
    def unfetched(self) -> int:
        return sum(self.states[state] for state in OPEN_STATES)

    @property
    def unfinished(self) -> int:
        return self.unfetched + self.states["held"]

    @property
    def succeeded(self) -> bool:
        return not (self.states["failed"] or self.unfinished)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Waiter:
    """Create it before submitting: the first model then waits until all that is submitted is fetched."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._first_fetch = ExitStack()
        self._holds_first_fetch = True
        holder = self._first_fetch.enter_context(holding(context))
        context.database.write(leases.acquire, leases.FIRST_FETCH + holder, holder, context.settings.lease_seconds)

    def close(self) -> None:
        self._first_fetch.close()
        self._holds_first_fetch = False

    def wait(self, keys: Iterable[int], concurrency: int | None = None, only_these: bool = False) -> Tally:
        """Returns once the jobs have ended, or nothing has moved for `max_wait` seconds."""
        distinct = sorted(set(keys))
        tally = Tally(distinct, Counter(queued=len(distinct)))
        if self._context.settings.broker:
            self._follow(tally, step=self._watch_workers)
            return tally
        from workers.queue.embedded import Embedded  # brings in Celery and Numba

        processes = concurrency or (cores() if len(distinct) >= LARGE_RUN else 1)
        with closing(Embedded(self._context, processes if processes > 1 else 0)) as embedded:
            self._follow(tally, embedded.step)
            while not only_these and embedded.step():  # what the last model version has outdated
                pass
        return tally

    def _follow(self, tally: Tally, step: Callable[[], bool]) -> None:
        """`step` takes a moment, and tells whether work is going on."""
        database = self._context.database
        counting, reporting = _Throttle(0.005), _Throttle(0.01)
        moved_at = time.monotonic()
        while tally.unfinished:
            is_busy = step()
            if reporting.is_due():
                with reporting:
                    self._report(tally)
            if is_busy and not counting.is_due():
                continue
            before = tally.unfinished, tally.unfetched
            with counting:
                database.read(tally.update)
            if not tally.unfetched:
                self.close()
            if before != (tally.unfinished, tally.unfetched) or database.read(_is_served, tally):
                moved_at = time.monotonic()
            elif time.monotonic() - moved_at > self._context.settings.max_wait:
                if not (tally.states["held"] and self._holds_first_fetch):
                    break
                self.close()  # stop holding up those that were fetched, and give them a moment
                moved_at = time.monotonic() - self._context.settings.max_wait + LAST_CHANCE_SECONDS
            elif not is_busy:
                time.sleep(POLL_SECONDS / 2)
        self.close()

    def _watch_workers(self) -> bool:
        time.sleep(POLL_SECONDS / 2)
        outlook = self._context.database.read(claims.outlook)
        return outlook.claimable or outlook.running

    def _report(self, tally: Tally) -> None:
        """Counting all open jobs is far cheaper than counting these, and mostly gives the same."""
        unfinished, held = self._context.database.read(backlog.count_open)
        left = min(unfinished - held, tally.unfetched) if held else min(unfinished, tally.unfinished)
        if left:
            self._context.listener.progress(
                "fetching" if held else "enriching", len(tally.keys) - left, len(tally.keys)
            )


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


def _is_served(transaction: Transaction, tally: Tally) -> bool:
    """Whether these jobs are only standing in line behind work that is being done."""
    if tally.states["held"] and leases.live(transaction, leases.LEARNER):
        return True
    return claims.is_any_on_first_attempt(transaction) and bool(tally.states["queued"] or tally.states["running"])
