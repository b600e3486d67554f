"""Waiting for jobs, and doing them when there is no broker."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from workers.context import Context
from workers.queue.holding import holding
from workers.store import claims, jobs, leases
from workers.store.transaction import Transaction, in_batches

LARGE_RUN = 5000
"""Jobs from which it pays to start a process for each core."""
POLL_SECONDS = 0.1
POLLING_SHARE = 0.03
OPEN_STATES = ("queued", "running", "waiting")


@dataclass
class Tally:
    """How a command's jobs stand."""

    keys: list[int]
    open_keys: list[int]
    finished: Counter[str] = field(default_factory=Counter)
    unfinished: Counter[str] = field(default_factory=Counter)
    """By state, with `held` for jobs that are fetched and wait for a model."""

    def update(self, transaction: Transaction) -> None:
        finished, unfinished, open_keys = Counter[str](), Counter[str](), []
        for batch in in_batches(self.open_keys, 50_000):
            rows = jobs.progress(transaction, batch)
            open_keys += [key for key, state, _ in rows if state in OPEN_STATES]
            for (state, is_held), count in Counter(row[1:] for row in rows).items():
                (unfinished if state in OPEN_STATES else finished)["held" if is_held else state] += count
        self.finished, self.unfinished, self.open_keys = self.finished + finished, unfinished, open_keys

    @property
    def unfetched(self) -> int:
        return self.unfinished.total() - self.unfinished["held"]

    @property
    def succeeded(self) -> bool:
        return not (self.finished["failed"] or self.open_keys)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Waiter:
    """Create it before submitting: the first model then waits until all that is submitted is fetched."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._first_fetch = ExitStack()
        holder = self._first_fetch.enter_context(holding(context))
        context.database.write(leases.acquire, leases.FIRST_FETCH + holder, holder, context.settings.lease_seconds)

    def close(self) -> None:
        self._first_fetch.close()

    def wait(self, keys: Iterable[int], concurrency: int | None = None) -> Tally:
        """Returns once the jobs have ended, or nothing has moved for `max_wait` seconds."""
        distinct = sorted(set(keys))
        tally = Tally(distinct, distinct)
        if self._context.settings.broker:
            self._follow(tally, step=lambda: False)
            return tally
        from workers.queue.embedded import Embedded  # brings in Celery and Numba

        processes = concurrency or (cores() if len(tally.open_keys) >= LARGE_RUN else 1)
        with closing(Embedded(self._context, processes if processes > 1 else 0)) as embedded:
            self._follow(tally, embedded.step)
            while embedded.step():  # what the last model version has outdated
                pass
        return tally

    def _follow(self, tally: Tally, step: Callable[[], bool]) -> None:
        database, total = self._context.database, len(tally.open_keys)
        moved_at, next_poll = time.monotonic(), 0.0
        while tally.open_keys:
            is_busy = step()
            if is_busy and time.monotonic() < next_poll:
                continue
            time.sleep(0 if is_busy or not self._context.settings.broker else max(next_poll - time.monotonic(), 0))
            began, before = time.monotonic(), (len(tally.open_keys), tally.unfinished["held"])
            database.read(tally.update)
            now = time.monotonic()
            next_poll = now + max(POLL_SECONDS, (now - began) / POLLING_SHARE)
            self._report(tally, total)
            if not tally.unfetched:
                self.close()
            if before != (len(tally.open_keys), tally.unfinished["held"]) or database.read(_is_served, tally):
                moved_at = now
            elif now - moved_at > self._context.settings.max_wait:
                if not tally.unfinished["held"] or not database.read(leases.live, leases.FIRST_FETCH):
                    break
                self.close()  # stop holding up those that were fetched
            if not is_busy:
                time.sleep(POLL_SECONDS / 2)
        self.close()

    def _report(self, tally: Tally, total: int) -> None:
        if tally.unfinished["held"]:
            self._context.listener.progress("fetching", total - tally.unfetched, total)
        else:
            self._context.listener.progress("enriching", total - len(tally.open_keys), total)


def _is_served(transaction: Transaction, tally: Tally) -> bool:
    """Whether these jobs are only standing in line behind work that is being done."""
    if tally.unfinished["held"] and leases.live(transaction, leases.LEARNER):
        return True
    return claims.is_any_on_first_attempt(transaction) and bool(
        tally.unfinished["queued"] or tally.unfinished["running"]
    )
