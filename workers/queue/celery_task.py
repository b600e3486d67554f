"""The one Celery task. It carries no arguments, because SQL says what there is to do."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property

from celery import Celery

from workers.context import Context, open_context
from workers.queue.broker import WORK_TASK, make_app
from workers.queue.runner import Handlers, run_batch
from workers.runtime import tune_process

SECONDS_FOR_A_TASK = 0.5


class WorkerApp(Celery):  # type: ignore[misc]
    """A Celery app that has the task in each of its child processes, whether they are forked or spawned.

    A spawned child, as on macOS, gets only the app's class and configuration. So the class adds the task,
    and the configuration holds `kgbrief_settings` and `kgbrief_features`.
    """

    def on_init(self) -> None:
        self._connections = ExitStack()
        _register_task(self, lambda: self._connected)

    @cached_property
    def _connected(self) -> tuple[Context, Handlers]:
        tune_process()
        context = self._connections.enter_context(open_context(self.conf.kgbrief_settings, self.conf.kgbrief_features))
        return context, context.features.open_handlers(context)


def local_task(context: Context, handlers: Handlers) -> Callable[[], int]:
    """Return the task as a function, for working with no broker."""
    return _register_task(make_app(context.settings, "local"), lambda: (context, handlers))


def _register_task(app: Celery, get_worker: Callable[[], tuple[Context, Handlers]]) -> Callable[[], int]:
    """Add the task to `app`. Returns a function that runs it in this process, and tells how many jobs it took."""

    def work() -> int:
        context, handlers = get_worker()
        taken, ends_at = 0, time.monotonic() + SECONDS_FOR_A_TASK
        while time.monotonic() < ends_at and (count := run_batch(context, handlers)):
            taken += count
        return taken

    task = app.task(name=WORK_TASK, shared=False)(work)
    return lambda: int(task.apply(throw=True).result)
