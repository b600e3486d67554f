"""Which parts of the samples a change removes."""

from collections.abc import Iterable

from workers.curation import store
from workers.db.transaction import Transaction
from workers.graph.changes import Change, VisibilityChanged


def drop_hidden_samples(transaction: Transaction, change: Change) -> Iterable[int]:
    """Take nodes that were deleted or forgotten out of the samples."""
    if isinstance(change, VisibilityChanged) and change.is_hidden:
        store.remove_samples_about(transaction, change.nodes)
    return ()
