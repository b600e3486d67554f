"""Invalidation: the one owner of what is stale.

Whoever changes something that results rest on calls `invalidate` in the same transaction, and decides nothing more.
That tells every process's caches through the journal, and has each feature requeue what depends on the change.
So once the queue is empty, every view equals that of a fresh run, apart from the scores of an older model.
"""

from collections.abc import Collection, Mapping

from workers.config.recipe import StoredRecipe
from workers.config.store import read_recipe, write_recipe
from workers.context import Context
from workers.db import tables
from workers.db.journal import EVERYTHING, Journal
from workers.db.transaction import Transaction
from workers.graph.changes import Change, GraphReplaced, NodesChanged, RecipeChanged, SourcesChanged, VisibilityChanged
from workers.graph.store import fetched

JOURNAL = Journal[str]("graph", tables.state.c.graph_revision)
"""The IRIs of the nodes that have changed. Caches drop them, and a batch that read them meanwhile runs again."""


def invalidate(context: Context, transaction: Transaction, change: Change) -> list[int]:
    """Outdate all that depends on `change`, and return the keys of the jobs that will renew it."""
    transaction.lock_shared()
    match change:
        case NodesChanged(fetched_by=None):
            JOURNAL.append(transaction, {*change.described, *change.renamed})
        case NodesChanged() if change.renamed or change.reclassed:  # of what is fetched, only neighbours are cached
            JOURNAL.append(transaction, {*change.renamed, *change.reclassed})
        case VisibilityChanged():
            JOURNAL.append(transaction, change.nodes)
        case SourcesChanged():
            JOURNAL.append(transaction, EVERYTHING if change.has_new_endpoint else ())
        case GraphReplaced() | RecipeChanged():
            JOURNAL.append(transaction, EVERYTHING)
    return [key for dependent in context.features.dependents for key in dependent(transaction, change)]


def change_recipe(context: Context, transaction: Transaction, values: Mapping[str, object]) -> Collection[str]:
    """Store these recipe settings, and outdate what they shape. Returns the names of those that were different."""
    transaction.lock_exclusive()
    old = read_recipe(transaction)
    changed = old.differences(values)
    if changed:
        new = StoredRecipe.model_validate(old.model_dump() | dict(values))
        write_recipe(transaction, new)
        if "vocabulary" in changed:
            fetched.expire_neighbours(transaction)  # they were fetched with other predicates
        invalidate(context, transaction, RecipeChanged(old, new))
    return changed
