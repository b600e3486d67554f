"""What a change to the graph means for the index of names, and what a change to the index means for links.

A document's links depend on every name that the linker looked for, found or not. So a change first goes into the
index, and the `relink` job then queues the documents whose look-ups would now have another answer.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from models.graph.terms import key_of
from workers.db import state
from workers.db.transaction import Transaction
from workers.graph.changes import Change, GraphReplaced, NodesChanged, RecipeChanged, VisibilityChanged
from workers.graph.store import sources
from workers.graph.store.sources import REFERENCE_GRAPH
from workers.linking.store import documents, index
from workers.linking.store.documents import LINK
from workers.queue.job import Priority
from workers.queue.store import submissions
from workers.queue.tasks import TaskKind

SMALL_BASE = 1000
"""In a base of up to this many entries, any change moves the size and word counts that all links rest on."""
TOLERATED_DRIFT = 0.1
"""In a larger base, all documents are linked again once this share of it has changed."""


@dataclass(frozen=True)
class RelinkRequest:
    """Bring the index up to date, and queue the documents that its changes affect."""


RELINK = TaskKind("relink", RelinkRequest)
_RELINK_NAME = "changed names"


def requeue_documents(transaction: Transaction, change: Change) -> Iterable[int]:
    """Note for the index what `change` has touched, and queue the work that follows. Returns the jobs' keys."""
    if index.stamp(transaction) is None:  # nothing has been linked
        return ()
    keys: list[int] = []
    match change:
        case NodesChanged() if change.described and change.graph == sources.linked_graph(transaction):
            index.add_changes(transaction, list(map(key_of, change.described)))
        case GraphReplaced() if change.graph in (REFERENCE_GRAPH, sources.linked_graph(transaction)):
            index.outdate(transaction)
        case RecipeChanged() if change.changes_profile:
            pass  # the index's stamp no longer matches
        case VisibilityChanged():
            index.add_changes(transaction, list(map(key_of, change.nodes)))
            linking = documents.linking_to(transaction, change.nodes)
            keys = submissions.renew_named(transaction, LINK, linking, Priority.FRESH)
        case _:
            return ()
    _queue_relinking(transaction)
    return keys


def report_index_change(transaction: Transaction, changed: Collection[int] | None) -> None:
    """Tell all processes that these names and entries have changed, or with None that any link may."""
    if changed is not None and not changed:
        return
    transaction.lock_exclusive()
    if not documents.any_linked(transaction):
        state.update(transaction, relinked_revision=index.JOURNAL.append(transaction, None), index_drift=0)
        return
    drift = 0 if changed is None else state.read(transaction, "index_drift") + len(changed)
    least_size = max(SMALL_BASE, int(drift / TOLERATED_DRIFT))
    if changed is None or index.count_entries(transaction, least_size + 1) <= least_size:
        changed, drift = None, 0
    index.JOURNAL.append(transaction, changed)
    state.update(transaction, index_drift=drift)
    _queue_relinking(transaction)


def _queue_relinking(transaction: Transaction) -> None:
    if documents.any_linked(transaction):
        RELINK.store(transaction, {_RELINK_NAME: RelinkRequest()})
        RELINK.renew(transaction, [_RELINK_NAME], Priority.BACKGROUND)
