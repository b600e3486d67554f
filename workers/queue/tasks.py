"""The Celery application. Its one task carries no arguments: SQL says what there is to do."""

import time
from contextlib import ExitStack

from celery import Celery

from workers.context import connect
from workers.pipeline.desk import Desk
from workers.pipeline.working import work_on_batch
from workers.queue.broker import WORK, make_app
from workers.settings import Settings

SECONDS_FOR_A_TASK = 0.5


class Worker:
    """Connects on first use, so that each forked process has connections of its own."""

    def __init__(self, settings: Settings, database_id: str) -> None:
        self._settings = settings
        self._open = ExitStack()
        self.desk: Desk | None = None
        self.app: Celery = make_app(settings, database_id)

        def work() -> int:
            return self._work()

        self._task = self.app.task(name=WORK, shared=False, lazy=False)(work)

    def work_here(self) -> int:
        """Run the task in this process, with no broker. Returns how many jobs it took."""
        return int(self._task.apply(throw=True).result)

    def close(self) -> None:
        self._open.close()

    def _work(self) -> int:
        if self.desk is None:
            self.desk = Desk(self._open.enter_context(connect(self._settings)))
            self._open.callback(self.desk.close)
        taken, ends = 0, time.monotonic() + SECONDS_FOR_A_TASK
        while time.monotonic() < ends and (count := work_on_batch(self.desk)):
            taken += count
        return taken
