"""Working on whatever is queued, until stopped."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from workers.context import Context
from workers.operations.waiting import cores
from workers.queue.embedded import Crew
from workers.queue.holding import holding
from workers.queue.roles import POLL_SECONDS
from workers.queue.upkeep import Upkeep
from workers.queue.worker import run_worker
from workers.store import claims, leases, state


def work_until_stopped(context: Context, concurrency: int | None = None) -> int:
    """Returns the exit status."""
    concurrency = concurrency or cores()
    context.listener.note(f"working on {context.database.name} at concurrency {concurrency}; Ctrl-C stops")
    if context.settings.broker:
        database_id = context.database.read(state.read).database_id
        context.database.close()
        return run_worker(context.settings, database_id, concurrency)
    with working_alongside(context, concurrency) as tend:
        while True:
            tend()
            time.sleep(POLL_SECONDS)


@contextmanager
def working_alongside(context: Context, concurrency: int) -> Iterator[Callable[[], claims.Outlook]]:
    """Have helper processes work and learn. The caller must call what is yielded every so often."""
    upkeep = Upkeep(context, refreshes=True)
    with holding(context) as holder, closing(Crew(context, concurrency, learner=True)) as crew:
        context.database.write(leases.acquire, leases.WORKER + holder, holder, context.settings.lease_seconds)

        def tend() -> claims.Outlook:
            crew.watch()
            return upkeep.tend()

        yield tend
