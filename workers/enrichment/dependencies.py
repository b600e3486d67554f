"""Which entities' results a change outdates."""

from collections.abc import Collection, Iterable

from models.graph.terms import key_of
from workers.db.transaction import Transaction
from workers.enrichment.store import renewals, results, usage
from workers.graph.changes import (
    Change,
    DecisionsChanged,
    GraphReplaced,
    ModelPublished,
    NodesChanged,
    RecipeChanged,
    VisibilityChanged,
)
from workers.graph.store.sources import REFERENCE_GRAPH, SOURCE_GRAPH
from workers.queue.job import Priority
from workers.queue.store import submissions

MAX_RENEWED_AT_ONCE = 10_000
"""If more entities use a class or predicate that was renamed, all are renewed, a chunk at a time."""


def requeue_entities(transaction: Transaction, change: Change) -> Iterable[int]:
    """Queue the entities whose results rest on `change`, and return their jobs' keys."""
    match change:
        case NodesChanged() if change.graph == SOURCE_GRAPH:
            return _after_edit(transaction, change)
        case GraphReplaced() if change.graph == SOURCE_GRAPH:
            renewals.renew_not_found(transaction, change.priority)
            renewals.retry_redirect_loops(transaction, change.priority)
            return renewals.recompute_all(transaction, change.priority)
        case NodesChanged() | GraphReplaced() if change.graph == REFERENCE_GRAPH:  # any entity's match may change
            return renewals.recompute_all(transaction, change.priority)
        case VisibilityChanged():
            return _after_visibility_change(transaction, change)
        case RecipeChanged() if change.old.outcome() != change.new.outcome():
            return renewals.renew_all(transaction, Priority.NORMAL)
        case DecisionsChanged():
            return renewals.renew(transaction, change.entities, Priority.NORMAL)
        case ModelPublished():
            submissions.release_held(transaction)
            outgrown = usage.provisional_up_to(transaction, change.entities // 2)
            return renewals.renew(transaction, outgrown, Priority.BACKGROUND)
    return ()


def _after_edit(transaction: Transaction, change: NodesChanged) -> list[int]:
    outdated = {*usage.showing(transaction, change.renamed), *change.neighbours}
    if not change.fetched_by:  # whose own batch is about to enrich what it fetched
        outdated.update(change.described)
        renewals.retry_redirect_loops(transaction, change.priority)
    keys = renewals.renew(transaction, outdated, change.priority, except_for=change.fetched_by)
    if usage.terms_among(transaction, change.reclassed):
        return keys + renewals.recompute_all(transaction, Priority.BACKGROUND)
    return keys + _renew_users_of_terms(transaction, change.renamed, change.priority, change.fetched_by)


def _renew_users_of_terms(
    transaction: Transaction, renamed: Collection[str], priority: Priority, except_for: str | None
) -> list[int]:
    terms = usage.terms_among(transaction, renamed)
    if not terms:
        return []
    users = usage.using_terms(transaction, terms, MAX_RENEWED_AT_ONCE)
    if len(users) == MAX_RENEWED_AT_ONCE:
        return renewals.recompute_all(transaction, Priority.BACKGROUND)
    usage.outdate(transaction, users)  # a predicted class is no part of an entity's checksum
    return renewals.renew(transaction, users, priority, except_for)


def _after_visibility_change(transaction: Transaction, change: VisibilityChanged) -> list[int]:
    if change.is_hidden:
        submissions.cancel_entities(transaction, change.nodes)
        results.remove(transaction, list(map(key_of, change.nodes)))
        showing = usage.showing(transaction, change.nodes)
        keys = renewals.renew(transaction, showing, Priority.FRESH)
        # The others may count it among their other values.
        keys += renewals.renew(transaction, set(change.neighbours).difference(showing), Priority.BACKGROUND)
    else:
        outdated = {*change.neighbours, *usage.pop_omitting(transaction, change.nodes)}
        keys = renewals.renew(transaction, outdated, Priority.BACKGROUND)
    if REFERENCE_GRAPH in change.other_graphs or usage.terms_among(transaction, change.nodes):
        keys += renewals.recompute_all(transaction, Priority.BACKGROUND)
    return keys
