"""The one Celery task. It carries no arguments, because SQL says what there is to do."""

import time
from collections.abc import Callable

from celery import Celery

from workers.context import Context
from workers.queue.broker import WORK_TASK, make_app
from workers.queue.runner import Handlers, run_batch

SECONDS_FOR_A_TASK = 0.5


def register_task(app: Celery, get_worker: Callable[[], tuple[Context, Handlers]]) -> Callable[[], int]:
    """Add the task to `app`. Returns a function that runs it in this process, and tells how many jobs it took."""

    def work() -> int:
        context, handlers = get_worker()
        taken, ends_at = 0, time.monotonic() + SECONDS_FOR_A_TASK
        while time.monotonic() < ends_at and (count := run_batch(context, handlers)):
            taken += count
        return taken

    task = app.task(name=WORK_TASK, shared=False, lazy=False)(work)
    return lambda: int(task.apply(throw=True).result)


def local_task(context: Context, handlers: Handlers) -> Callable[[], int]:
    """Return the task as a function, for working with no broker."""
    return register_task(make_app(context.settings, "local"), lambda: (context, handlers))
