"""A Celery worker, with the dispatcher and the learner as helper processes that it keeps alive."""

import functools
import os
import signal
import socket
import warnings
from contextlib import ExitStack
from typing import Any

from celery import bootsteps
from celery.exceptions import SecurityWarning

from workers.config.settings import Settings
from workers.context import Context, Features, open_context
from workers.errors import KgbriefError
from workers.queue import roles
from workers.queue.broker import make_app
from workers.queue.celery_task import register_task
from workers.queue.processes import GAVE_UP, HelperProcess
from workers.queue.runner import Handlers
from workers.queue.stalls import StallWatch

CHECK_SECONDS = 2.0


def run_worker(settings: Settings, features: Features, database_id: str, concurrency: int) -> int:
    """Work until stopped, and return the exit status. The caller must hold no database connection.

    This process forks its children again whenever one dies, so it has no threads or connections of its own.
    """
    app = make_app(settings, database_id)
    connections = ExitStack()
    given_up: list[HelperProcess] = []

    @functools.cache
    def connect_in_child() -> tuple[Context, Handlers]:
        context = connections.enter_context(open_context(settings, features))
        return context, features.open_handlers(context)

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

    register_task(app, connect_in_child)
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
