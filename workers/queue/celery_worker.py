"""A Celery worker, with the dispatcher and the learner as helper processes that it keeps alive."""

import functools
import os
import signal
import socket
import warnings
from typing import Any

from celery import bootsteps
from celery.exceptions import SecurityWarning

from workers.config.settings import Settings
from workers.context import Features
from workers.errors import KgbriefError
from workers.queue import roles
from workers.queue.broker import make_app
from workers.queue.celery_task import WorkerApp
from workers.queue.processes import GAVE_UP, HelperProcess
from workers.queue.stalls import StallWatch

CHECK_SECONDS = 2.0
CHILD_START_SECONDS = 120
"""A spawned child imports everything afresh, which can take longer than the 4 s that Celery allows."""


def run_worker(settings: Settings, features: Features, database_id: str, concurrency: int) -> int:
    """Work until stopped, and return the exit status. The caller must hold no database connection.

    This process may fork its children again whenever one dies, so it has no threads or connections of its own.
    """
    app = make_app(settings, database_id, WorkerApp)
    app.conf.update(kgbrief_settings=settings, kgbrief_features=features, worker_proc_alive_timeout=CHILD_START_SECONDS)
    given_up: list[HelperProcess] = []

    class Helpers(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.components:Timer", "celery.worker.components:Pool")
        helpers: tuple[HelperProcess, ...] = ()

        def start(self, worker: Any) -> None:
            dispatch = functools.partial(roles.dispatch, concurrency=concurrency)
            self.helpers = HelperProcess(settings, features, dispatch), HelperProcess(settings, features, roles.learn)
            worker.timer.call_repeatedly(CHECK_SECONDS, self.supervise)
            worker.timer.call_repeatedly(CHECK_SECONDS, StallWatch(worker.consumer, concurrency).check)

        def supervise(self) -> None:
            for helper in self.helpers:
                if helper.keep_alive() == GAVE_UP:
                    given_up.append(helper)
                    signal.raise_signal(signal.SIGTERM)  # Celery's warm shutdown

        def stop(self, worker: Any) -> None:
            helpers, self.helpers = self.helpers, ()
            HelperProcess.stop_all(helpers)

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
    if given_up:
        raise KgbriefError("the worker stopped because of the error above")
    return int(worker.exitcode or 0)
