"""Doing the work with no broker: in this process, or in helper processes when there is much of it."""

import time
from collections.abc import Sequence

from workers.context import Context
from workers.errors import KgbriefError
from workers.queue import roles
from workers.queue.celery_task import local_task
from workers.queue.leases import recover_from_dead_processes
from workers.queue.processes import GAVE_UP, LOST_DATABASE, HelperProcess, Role
from workers.queue.store import backlog
from workers.queue.upkeep import Upkeep


class ProcessPool:
    """Helper processes that are started again when they die, and whose jobs are then taken back at once."""

    def __init__(self, context: Context, their_roles: Sequence[Role]) -> None:
        self._context = context
        recover_from_dead_processes(context)
        self._helpers = [HelperProcess(context.settings, context.features, role) for role in their_roles]

    def supervise(self) -> None:
        """Restart those that have died. Raises if one stopped with an error that the user must mend."""
        statuses = {helper.keep_alive() for helper in self._helpers} - {None}
        if statuses & {GAVE_UP, LOST_DATABASE}:
            raise KgbriefError("a worker process stopped because of the error above")
        if statuses:
            recover_from_dead_processes(self._context)

    def close(self) -> None:
        HelperProcess.stop_all(self._helpers)


class EmbeddedWorker:
    """Works a step at a time for a command that waits, and learns when there is nothing else to do."""

    def __init__(self, context: Context, processes: int) -> None:
        self._context = context
        # The learner and the jobs share their handlers, so that neither reads what the other has cached.
        self._handlers = context.features.open_handlers(context)
        self._upkeep = Upkeep(context, self._handlers)
        recover_from_dead_processes(context)
        if context.database.read(backlog.has_entity_work):
            self._handlers.learn()
        self._pool = ProcessPool(context, [roles.work] * processes) if processes > 1 else None
        self._run_task = local_task(context, self._handlers)

    def step(self) -> bool:
        """Work or wait for a moment. Returns whether there was anything to do."""
        snapshot = self._upkeep.tend()
        if self._pool:
            self._pool.supervise()
        elif snapshot.has_queued and self._run_task():
            return True
        if snapshot.has_queued or snapshot.has_running:
            time.sleep(roles.POLL_SECONDS)
            return self._pool is not None
        return self._handlers.learn()

    def close(self) -> None:
        self._handlers.close()
        if self._pool:
            self._pool.close()
