"""When the next model version is due, and who makes it."""

import time
from collections.abc import Callable

from workers.context import Context
from workers.db.transaction import Transaction
from workers.graph import conventions
from workers.graph.cache import GraphCache
from workers.graph.store import fetched, sources
from workers.graph.store.sources import SOURCE_GRAPH
from workers.queue.leases import LeaseLost, try_lease
from workers.queue.store import backlog, leases
from workers.training.store import versions

FIRST_MODEL_AFTER_SECONDS = 1.0
REFRESH_SECONDS = 3600
CHANGED_SHARE = 0.1
SETTLED_ENTITIES = 10_000
"""Past so many fetched entities, only a refit looks for other conventions, since those outdate every result."""


def is_due(transaction: Transaction) -> bool:
    """Whether jobs wait for a first model, or enough has changed since the last one."""
    version = versions.newest(transaction)
    if version and versions.has_model(transaction):
        changes = versions.count_changes(transaction)
        is_old = transaction.now - version.published_at > REFRESH_SECONDS
        return changes > 0 and (changes / max(version.entities, 1) >= CHANGED_SHARE or is_old)
    named = sources.of_graph(transaction)
    if named and not any(source.is_remote for source in named):
        return backlog.has_entity_work(transaction)
    snapshot = backlog.snapshot(transaction)
    if snapshot.held_for is None or leases.live(transaction, leases.FIRST_FETCH):
        return False
    return snapshot.held_for > FIRST_MODEL_AFTER_SECONDS or not (snapshot.has_queued or snapshot.has_running)


def learn_if_due(context: Context, cache: GraphCache, when: Callable[[Transaction], bool] = is_due) -> bool:
    """Make a version if `when` says so and nobody else is at it. Returns whether this call made one."""
    if not context.database.read(when):
        return False
    from workers.training.learner import Learner  # brings in Numba

    with try_lease(context, leases.LEARNER) as lease:
        if lease is None or not context.database.read(when):
            return False
        _update_conventions(context)
        try:
            Learner(lease, cache).run()
        except LeaseLost:
            return False
    return True


def _update_conventions(context: Context) -> None:
    """Fetching counts no edits, so a fetched graph is surveyed for each version while it is small."""
    conventions.update(context)
    version = context.database.read(versions.newest)
    is_settled = version and version.entities >= SETTLED_ENTITIES and context.database.read(versions.has_model)
    if not is_settled and context.database.read(fetched.count_described):
        conventions.survey(context, SOURCE_GRAPH)


def learn_now(context: Context, cache: GraphCache) -> None:
    """Make a version for the current recipe if there is none or one is due, or wait for whoever is at it."""

    def is_wanted(transaction: Transaction) -> bool:
        return not versions.has_model(transaction) or is_due(transaction)

    while not learn_if_due(context, cache, is_wanted) and not context.database.read(versions.has_model):
        time.sleep(0.2)
