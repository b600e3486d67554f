"""Working in the process of a private service, which loads nothing for that until there is a job."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from workers.context import Context
from workers.queue.store import backlog

if TYPE_CHECKING:
    from workers.queue.embedded import EmbeddedWorker


class OnDemandWorker:
    """Does the jobs that nobody waits for, unless `is_left_to_others` says that a long call is doing them."""

    def __init__(self, context: Context, is_left_to_others: Callable[[], bool]) -> None:
        self._context = context
        self._is_left_to_others = is_left_to_others
        self._worker: EmbeddedWorker | None = None

    def tend(self) -> None:
        """Work until nothing is left. Call it every so often."""
        if self._context.settings.broker or self._is_left_to_others():
            return
        if self._worker is None:
            if not any(self._context.database.read(backlog.count_open).values()):
                return
            from workers.queue.embedded import EmbeddedWorker  # brings in Celery

            self._worker = EmbeddedWorker(self._context, processes=1)
        while not self._is_left_to_others() and self._worker.step():
            pass

    def close(self) -> None:
        if self._worker:
            self._worker.close()
