"""What helper processes do, each until it is stopped."""

import logging
import os
import socket
import time

from kombu.exceptions import OperationalError

from workers.context import Context
from workers.pipeline.indexing import NameIndex
from workers.pipeline.learning import learn_if_due
from workers.queue.broker import make_app, wake_workers
from workers.queue.holding import holding
from workers.queue.tasks import Worker
from workers.queue.upkeep import Upkeep
from workers.store import claims, leases, state, versions

POLL_SECONDS = 0.05
LEARNER_POLL_SECONDS = 0.25
LEARNER_RESTS = 4
"""Times as long as it has just worked, so that a growing corpus leaves the processor to its jobs."""
log = logging.getLogger("kgbrief")


def dispatch(context: Context, concurrency: int) -> None:
    """Send wake-ups while SQL shows due work. A broker that loses them therefore loses nothing."""
    app = make_app(context.settings, context.database.read(state.read).database_id)
    upkeep = Upkeep(context, refreshes=True)
    with holding(context) as holder:
        name = f"{leases.WORKER}{socket.gethostname()} {os.getppid()}"
        while True:
            context.database.write(leases.acquire, name, holder, context.settings.lease_seconds)
            with app.connection_for_write() as connection:
                try:
                    while True:
                        if upkeep.tend().claimable:
                            wake_workers(app, connection, concurrency)
                        time.sleep(POLL_SECONDS)
                except (*connection.connection_errors, *connection.channel_errors, OperationalError) as error:
                    log.warning("cannot reach the broker at %s: %s", connection.as_uri(), error)
                    connection.collect()
                    time.sleep(1)


def learn(context: Context) -> None:
    """Apart from inference, and behind it for the processor."""
    if hasattr(os, "nice"):
        os.nice(5)
    index = NameIndex(context)
    rests_until = 0.0
    while True:
        began = time.monotonic()
        is_awaited = context.database.read(claims.outlook).held_for is not None
        if (is_awaited or began > rests_until) and learn_if_due(context):
            rests_until = time.monotonic() + LEARNER_RESTS * (time.monotonic() - began)
            if version := context.database.read(versions.newest):
                log.info("model version %d has learned from %s entities", version.id, f"{version.entities:,}")
        index.catch_up(wait=False)
        time.sleep(LEARNER_POLL_SECONDS)


def work(context: Context) -> None:
    worker = Worker(context.settings, context.database.read(state.read).database_id)
    while True:
        if not (context.database.read(claims.outlook).claimable and worker.work_here()):
            time.sleep(POLL_SECONDS / 2)
