"""The chores that keep a queue moving, and its tables from growing for ever."""

import time

from workers.context import Context
from workers.db import journal
from workers.db.transaction import Transaction
from workers.queue.runner import Handlers
from workers.queue.store import backlog, claims, leases, submissions, throughput
from workers.queue.store.backlog import QueueSnapshot

SLOW_CHORES_SECONDS = 1.0
PRUNED_AT_A_TIME = 5000


class Upkeep:
    """Does the chores. It is safe to run in any number of processes at once."""

    def __init__(self, context: Context, handlers: Handlers, *, refreshes: bool = False) -> None:
        self._context = context
        self._handlers = handlers
        self._refreshes = refreshes
        self._pruned_up_to = 0
        self._slow_chores_due_at = 0.0

    def tend(self) -> QueueSnapshot:
        """Do the chores that are due, and return how the queue then stands."""
        database = self._context.database
        snapshot = database.read(backlog.snapshot)
        if snapshot.has_expired_leases:
            database.write(claims.recover)
        elif snapshot.has_due_retries:
            database.write(claims.wake_due)
        elif snapshot.held_for is not None and self._handlers.has_model():
            database.write(submissions.release_held)  # they were set aside just as the model came out
        elif time.monotonic() < self._slow_chores_due_at:
            return snapshot
        if time.monotonic() >= self._slow_chores_due_at:
            self._slow_chores_due_at = time.monotonic() + SLOW_CHORES_SECONDS
            self._pruned_up_to = database.write(self._prune)
            if self._refreshes and not snapshot.has_queued:
                self._handlers.queue_refreshes()
        return database.read(backlog.snapshot)

    def _prune(self, transaction: Transaction) -> int:
        leases.prune(transaction)
        throughput.prune(transaction)
        journal.prune(transaction)
        keep_seconds = self._context.settings.keep_seconds
        return submissions.prune(transaction, keep_seconds, self._pruned_up_to, PRUNED_AT_A_TIME)
