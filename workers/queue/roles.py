"""The roles of helper processes: the dispatcher, the learner, and a worker without a broker."""

import logging
import os
import time

from kombu.exceptions import OperationalError

from workers.context import Context
from workers.db import state
from workers.queue.broker import make_app, wake_workers
from workers.queue.celery_task import local_task
from workers.queue.leases import announce
from workers.queue.store import backlog, leases
from workers.queue.upkeep import Upkeep

POLL_SECONDS = 0.05
LEARNER_POLL_SECONDS = 0.25
LEARNER_REST_FACTOR = 4
"""The learner rests this many times as long as it has worked, so that a growing corpus leaves time for its jobs."""
log = logging.getLogger("kgbrief")


def dispatch(context: Context, concurrency: int) -> None:
    """Send wake-ups while SQL shows due work. A broker that loses them therefore loses nothing."""
    app = make_app(context.settings, context.database.read(state.database_id))
    upkeep = Upkeep(context, context.features.open_handlers(context), refreshes=True)
    with announce(context, leases.WORKER):
        while True:
            with app.connection_for_write() as connection:
                try:
                    while True:
                        if upkeep.tend().has_queued:
                            wake_workers(app, connection, concurrency)
                        time.sleep(POLL_SECONDS)
                except (*connection.connection_errors, *connection.channel_errors, OperationalError) as error:
                    log.warning("cannot reach the broker at %s: %s", connection.as_uri(), error)
                    connection.collect()
                    time.sleep(1)


def learn(context: Context) -> None:
    """Make model versions as they fall due, at a lower priority than the jobs have."""
    if hasattr(os, "nice"):
        os.nice(5)
    handlers = context.features.open_handlers(context)
    rests_until = 0.0
    while True:
        began = time.monotonic()
        is_awaited = context.database.read(backlog.snapshot).held_for is not None
        if (is_awaited or began > rests_until) and handlers.learn():
            seconds = time.monotonic() - began
            rests_until = time.monotonic() + LEARNER_REST_FACTOR * seconds
            log.info("learned a new model version in %.1f s", seconds)
        handlers.use_idle_time()
        time.sleep(LEARNER_POLL_SECONDS)


def work(context: Context) -> None:
    """Run jobs as they are queued, by polling the database."""
    run_task = local_task(context, context.features.open_handlers(context))
    while True:
        if not (context.database.read(backlog.snapshot).has_queued and run_task()):
            time.sleep(POLL_SECONDS / 2)
