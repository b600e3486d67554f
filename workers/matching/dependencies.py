"""Which matches, alignments and communities a change outdates."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from workers.db.transaction import Transaction
from workers.graph.changes import (
    Change,
    DecisionsChanged,
    GraphReplaced,
    NodesChanged,
    RecipeChanged,
    SourcesChanged,
    VisibilityChanged,
)
from workers.graph.store import sources
from workers.graph.store.sources import INPUT_PREFIX, SOURCE_GRAPH
from workers.matching.store import ALIGN, COMMUNITIES, MATCH, MATCHES, remove_members
from workers.queue.job import Priority
from workers.queue.tasks import TaskKind


def requeue_graph_tasks(transaction: Transaction, change: Change) -> Iterable[int]:
    """Queue the tasks that read a graph which has changed, and remove those whose input was dropped."""
    match change:
        case NodesChanged() if change.described:
            return _renew(transaction, [change.graph])
        case GraphReplaced():
            return _renew(transaction, [change.graph])
        case VisibilityChanged():
            if change.is_hidden:
                remove_members(transaction, change.nodes)
            return _renew(transaction, [SOURCE_GRAPH, *change.other_graphs])
        case RecipeChanged() if change.changes_profile:
            return _renew(transaction, [SOURCE_GRAPH, *sources.graphs(transaction)])
        case DecisionsChanged():
            return _renew(transaction, set(change.matched_graphs) - {SOURCE_GRAPH})
        case SourcesChanged():
            for kind, names in _pairs_that_read(transaction, change.emptied_graphs):
                kind.remove(transaction, names)
                MATCHES.remove(transaction, list(map(kind.key, names)))
    return ()


def _renew(transaction: Transaction, graphs: Collection[str]) -> list[int]:
    keys = []
    if SOURCE_GRAPH in graphs:
        keys += COMMUNITIES.renew(transaction, COMMUNITIES.requests(transaction), Priority.BACKGROUND)
    for kind, names in _pairs_that_read(transaction, graphs):
        keys += kind.renew(transaction, names, Priority.BACKGROUND)
    return keys


def _pairs_that_read(transaction: Transaction, graphs: Collection[str]) -> Iterator[tuple[TaskKind[Any], list[str]]]:
    inputs = {graph for graph in graphs if graph.startswith(INPUT_PREFIX)}
    if inputs:
        for kind in (MATCH, ALIGN):
            requests = kind.requests(transaction)
            yield kind, [name for name, request in requests.items() if not inputs.isdisjoint(request.graphs)]
