"""Doing the work with no broker: in this process, or in helpers when there is much of it."""

import time

from workers.context import Context
from workers.errors import KgbriefError
from workers.pipeline.learning import learn_if_due
from workers.queue import roles
from workers.queue.helpers import GAVE_UP, Helper
from workers.queue.holding import recover_from_dead_processes
from workers.queue.tasks import Worker
from workers.queue.upkeep import Upkeep
from workers.store import backlog, state


class Crew:
    """Helpers that are started again when they die, and whose jobs are then taken back at once."""

    def __init__(self, context: Context, workers: int, learner: bool = False) -> None:
        self._context = context
        context.database.write(recover_from_dead_processes)
        self._helpers = [Helper(context.settings, role) for role in [roles.work] * workers + [roles.learn] * learner]

    def watch(self) -> None:
        statuses = {helper.revive() for helper in self._helpers} - {None}
        if GAVE_UP in statuses:
            raise KgbriefError("a worker process stopped because of the error above")
        if statuses:
            self._context.database.write(recover_from_dead_processes)

    def close(self) -> None:
        Helper.stop_all(self._helpers)


class Embedded:
    """Works a step at a time for a command that waits, and learns when there is nothing else to do."""

    def __init__(self, context: Context, helpers: int) -> None:
        self._context = context
        self._upkeep = Upkeep(context)
        context.database.write(recover_from_dead_processes)
        if context.database.read(backlog.has_entity_work):
            learn_if_due(context)
        self._crew = Crew(context, helpers) if helpers else None
        self._worker = Worker(context.settings, context.database.read(state.read).database_id)

    def step(self) -> bool:
        """Returns whether there was anything to do."""
        outlook = self._upkeep.tend()
        if self._crew:
            self._crew.watch()
        elif outlook.claimable and self._worker.work_here():
            return True
        if outlook.claimable or outlook.running:
            time.sleep(roles.POLL_SECONDS)
            return bool(self._crew)
        return learn_if_due(self._context, self._worker.desk)

    def close(self) -> None:
        self._worker.close()
        if self._crew:
            self._crew.close()
