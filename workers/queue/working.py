"""Working on whatever is queued until stopped, as `worker`, `serve` and `follow` do."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from workers.context import Context
from workers.db import state
from workers.queue import roles
from workers.queue.celery_worker import run_worker
from workers.queue.embedded import ProcessPool
from workers.queue.leases import announce
from workers.queue.store import leases
from workers.queue.upkeep import Upkeep
from workers.runtime import count_cores


def work_until_stopped(context: Context, concurrency: int | None = None) -> int:
    """Be a worker, through Celery if there is a broker. Returns the exit status."""
    concurrency = concurrency or count_cores()
    context.listener.note(f"working on {context.database.name} at concurrency {concurrency}; Ctrl-C stops")
    if context.settings.broker:
        database_id = context.database.read(state.database_id)
        context.database.close()
        return run_worker(context.settings, context.features, database_id, concurrency)
    with working_alongside(context, concurrency) as tend:
        while True:
            tend()
            time.sleep(roles.POLL_SECONDS)


@contextmanager
def working_alongside(context: Context, concurrency: int | None = None) -> Iterator[Callable[[], None]]:
    """Have helper processes work and learn, unless a broker's workers do. Call what is yielded every so often."""
    if context.settings.broker:
        yield lambda: None
        return
    their_roles = [roles.work] * (concurrency or count_cores()) + [roles.learn]
    with (
        announce(context, leases.WORKER),
        closing(ProcessPool(context, their_roles)) as pool,
        closing(context.features.open_handlers(context)) as handlers,
    ):
        upkeep = Upkeep(context, handlers, refreshes=True)

        def tend() -> None:
            pool.supervise()
            upkeep.tend()

        yield tend
