"""The main job in one call: submit, then work until nothing is left."""

from collections.abc import Iterable, Sequence
from contextlib import closing

from workers.context import Context
from workers.operations.submitting import entities_of_files, submit
from workers.operations.waiting import Tally, Waiter
from workers.queue.upkeep import refresh_stale
from workers.store import backlog, hosts, jobs, state
from workers.store.jobs import Submission
from workers.store.transaction import Transaction


def run(context: Context, submissions: Iterable[Submission] | None = None, concurrency: int | None = None) -> Tally:
    """With no `submissions`: every entity of the source files, and whatever is queued already.

    After an interrupted run, the jobs that it finished are not done again.
    """
    database = context.database
    resumed = database.write(state.begin_run)
    with closing(Waiter(context)) as waiter:
        keys = list(submit(context, entities_of_files(context) if submissions is None else submissions, resumed))
        if context.settings.refresh_after:
            keys += database.write(refresh_stale, context.settings.refresh_after, 2**62)
        if submissions is None:
            keys += database.read(backlog.open_keys)
        database.write(_try_now, keys)
        tally = waiter.wait(keys, concurrency)
    database.write(state.end_run)
    return tally


def finish(context: Context, keys: Iterable[int] | None = None, concurrency: int | None = None) -> Tally:
    """Wait for these jobs, or for all that are open."""
    with closing(Waiter(context)) as waiter:
        return waiter.wait(
            context.database.read(backlog.open_keys) if keys is None else keys, concurrency, keys is not None
        )


def _try_now(transaction: Transaction, keys: Sequence[int]) -> None:
    """Whoever runs a command again has usually just mended something."""
    hosts.lift_pauses(transaction)
    jobs.expedite(transaction, set(backlog.open_keys(transaction, ["waiting"])).intersection(keys))
