"""Which digests a change outdates."""

from collections.abc import Collection, Iterable

from models.graph.terms import key_of
from workers.db.transaction import Transaction
from workers.digests.store import DIGEST
from workers.graph.changes import Change, GraphReplaced, MentionsChanged, NodesChanged, RecipeChanged, VisibilityChanged
from workers.graph.store.sources import REFERENCE_GRAPH, SOURCE_GRAPH
from workers.queue.job import Priority
from workers.queue.store import tasks


def requeue_digests(transaction: Transaction, change: Change) -> Iterable[int]:
    """Queue the digests that rest on `change`, and return their jobs' keys."""
    match change:
        case NodesChanged() if change.graph in (SOURCE_GRAPH, REFERENCE_GRAPH):
            return _renew_about(transaction, change.described, change.priority)
        case GraphReplaced() if change.graph in (SOURCE_GRAPH, REFERENCE_GRAPH):
            return _renew_about(transaction, None, change.priority)
        case VisibilityChanged():
            return _renew_about(transaction, change.nodes, Priority.FRESH)
        case MentionsChanged():
            return _renew_about(transaction, change.entities, Priority.FRESH)
        case RecipeChanged() if change.changes_profile:
            return DIGEST.renew(transaction, tasks.names_of_kind(transaction, DIGEST.name), Priority.NORMAL)
    return ()


def _renew_about(transaction: Transaction, entities: Collection[str] | None, priority: Priority) -> list[int]:
    keys = None if entities is None else map(key_of, entities)
    return DIGEST.renew(transaction, tasks.names_about(transaction, DIGEST.name, keys), priority)
