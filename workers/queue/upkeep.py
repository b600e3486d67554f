"""The chores that keep a queue moving and a database from growing for ever."""

import time

from workers.context import Context
from workers.store import claims, jobs, leases, results, throughput, versions
from workers.store.jobs import Lane
from workers.store.transaction import Transaction

SLOW_CHORES_SECONDS = 1.0
ROWS_AT_A_TIME = 5000


class Upkeep:
    """Safe to run in any number of processes at once."""

    def __init__(self, context: Context, refreshes: bool = False) -> None:
        self._context = context
        self._refresh_after = context.settings.refresh_after if refreshes else None
        self._pruned_up_to = 0
        self._next_slow_chores = 0.0

    def tend(self) -> claims.Outlook:
        database = self._context.database
        if time.monotonic() >= self._next_slow_chores:
            self._next_slow_chores = time.monotonic() + SLOW_CHORES_SECONDS
            database.write(self._slow_chores)
        outlook = database.read(claims.outlook)
        if outlook.recoverable:
            database.write(claims.recover)
        elif outlook.held_for is not None and database.read(versions.has_model):
            database.write(jobs.release_held)  # they were set aside just as the model came out
        else:
            return outlook
        return database.read(claims.outlook)

    def _slow_chores(self, transaction: Transaction) -> None:
        settings = self._context.settings
        self._pruned_up_to = jobs.prune(transaction, settings.keep_seconds, self._pruned_up_to, ROWS_AT_A_TIME)
        leases.prune(transaction)
        throughput.prune(transaction)
        if self._refresh_after and not claims.outlook(transaction).claimable:
            refresh_stale(transaction, self._refresh_after)


def refresh_stale(transaction: Transaction, seconds: float, limit: int = ROWS_AT_A_TIME) -> list[int]:
    """Queue the entities that were fetched more than `seconds` ago, behind all other work."""
    return jobs.requeue(transaction, results.stale(transaction, seconds, limit), Lane.BACKGROUND, refetch=True)
