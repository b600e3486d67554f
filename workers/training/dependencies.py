"""What a change means for the models."""

from collections.abc import Iterable

from models.graph.terms import key_of
from workers.config.store import read_recipe, write_recipe
from workers.db.transaction import Transaction
from workers.graph.changes import Change, GraphReplaced, NodesChanged, VisibilityChanged
from workers.graph.store.sources import REFERENCE_GRAPH, SOURCE_GRAPH
from workers.training.store import versions


def note_change(transaction: Transaction, change: Change) -> Iterable[int]:
    """Have the next version take in the changed nodes, or be fitted from nothing. This queues no job."""
    match change:
        case NodesChanged() if change.graph == SOURCE_GRAPH:
            _relearn(transaction, {*change.described, *change.neighbours})
        case GraphReplaced(keeps_models=True):
            pass
        case NodesChanged() | GraphReplaced() if change.graph in (SOURCE_GRAPH, REFERENCE_GRAPH):
            _refit(transaction)
        case VisibilityChanged():
            # Its neighbours have a node as a word in their share of the model.
            _relearn(transaction, {*change.nodes, *change.neighbours})
            if REFERENCE_GRAPH in change.other_graphs:
                _refit(transaction)
    return ()


def _relearn(transaction: Transaction, iris: Iterable[str]) -> None:
    versions.add_changes(transaction, list(map(key_of, iris)))


def _refit(transaction: Transaction) -> None:
    transaction.lock_exclusive()
    recipe = read_recipe(transaction)
    write_recipe(transaction, recipe.model_copy(update={"refits": recipe.refits + 1}))
