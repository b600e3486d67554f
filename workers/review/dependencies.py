"""Which decisions a change removes."""

from collections.abc import Iterable

from models.graph.terms import key_of
from workers.db.transaction import Transaction
from workers.graph.changes import Change, VisibilityChanged
from workers.graph.store import tombstones
from workers.review import store


def drop_forgotten_decisions(transaction: Transaction, change: Change) -> Iterable[int]:
    """Delete the decisions that name a forgotten node. Those about a deleted one stay, since it may come back."""
    if isinstance(change, VisibilityChanged) and change.is_hidden:
        hidden = tombstones.read(transaction, list(map(key_of, change.nodes)))
        store.remove_about(transaction, [iri for iri, tombstone in hidden.items() if tombstone.forgotten])
    return ()
