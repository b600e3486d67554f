"""A Celery worker, with the dispatcher and the learner as helpers that it keeps alive."""

import os
import socket
import warnings
from typing import Any

from celery import bootsteps
from celery.exceptions import SecurityWarning

from workers.queue import roles
from workers.queue.helpers import Helper
from workers.queue.stalls import StallWatch
from workers.queue.tasks import Worker
from workers.settings import Settings

CHECK_SECONDS = 2.0


def run_worker(settings: Settings, database_id: str, concurrency: int) -> int:
    """Work until stopped, and return the exit status. The caller must hold no database connection.

    This process forks its children again whenever one dies, so it has no threads or connections of its own.
    """
    app = Worker(settings, database_id).app

    class Helpers(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.components:Timer", "celery.worker.components:Pool")
        helpers: tuple[Helper, ...] = ()

        def start(self, worker: Any) -> None:
            self.helpers = Helper(settings, roles.dispatch, concurrency), Helper(settings, roles.learn)
            worker.timer.call_repeatedly(CHECK_SECONDS, lambda: [each.revive() for each in self.helpers])
            worker.timer.call_repeatedly(CHECK_SECONDS, StallWatch(worker.consumer, concurrency).check)

        def stop(self, worker: Any) -> None:
            helpers, self.helpers = self.helpers, ()
            Helper.stop_all(helpers)

        terminate = stop

    app.steps["worker"].add(Helpers)
    app.set_current()
    # Celery warns root of pickled messages, which this worker does not accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    worker = app.Worker(
        hostname=f"kgbrief-{os.getpid()}@{socket.gethostname()}",
        concurrency=concurrency,
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    return int(worker.exitcode or 0)
