"""Deleting and forgetting nodes, which hides them behind tombstones, and restoring them."""

import sys
from collections.abc import Collection, Mapping

from models.graph.description import Links
from models.graph.terms import is_iri, key_of
from workers.batching import in_batches
from workers.context import Context
from workers.db.transaction import Transaction
from workers.graph.changes import VisibilityChanged
from workers.graph.invalidation import invalidate
from workers.graph.owners import HelperWalk
from workers.graph.store import fetched, parts, sources, tombstones
from workers.graph.store.conventions import read_vocabulary
from workers.graph.store.sources import SOURCE_GRAPH
from workers.graph.store.tombstones import Tombstone


def delete(context: Context, transaction: Transaction, gone: Mapping[str, Tombstone]) -> list[int]:
    """Hide these nodes from all results. Returns the keys of the jobs that renew what mentioned them."""
    if not gone:
        return []
    keys = list(map(key_of, gone))
    change = _describe_change(transaction, gone, is_hidden=True)
    fetched.drop_descriptions(transaction, keys)
    fetched.erase_neighbours(transaction, keys)
    tombstones.add(transaction, gone)
    return invalidate(context, transaction, change)


def restore(context: Context, transaction: Transaction, iris: Collection[str]) -> None:
    """Let those of these nodes that were deleted or forgotten be found and mentioned again."""
    if not (iris and tombstones.exist(transaction)):
        return
    if restored := tombstones.read(transaction, list(map(key_of, iris))):
        tombstones.remove(transaction, list(map(key_of, restored)))
        invalidate(context, transaction, _describe_change(transaction, restored, is_hidden=False))


def follow_files(context: Context, transaction: Transaction, subjects: Collection[str]) -> None:
    """Bring tombstones in line with the files, for subjects whose own triples have just changed.

    A node is deleted while changesets have removed triples of it and none are left. This depends only on what is
    stored, and so not on the order in which files arrived.
    """
    may_be_remote = any(source.is_remote for source in sources.of_graph(transaction))
    for batch in in_batches(subjects, 2000):
        keys = list(map(key_of, batch))
        stored = list(parts.read_by_id(transaction, keys).values())
        described = {part.iri for part in parts.apply_removals(stored) if part.outgoing}
        emptied = (
            set() if may_be_remote else {part.iri for part in stored if part.removes and part.outgoing} - described
        )
        existing = tombstones.read(transaction, keys)
        delete(context, transaction, dict.fromkeys(emptied - existing.keys(), Tombstone(forgotten=False)))
        # A deletion with a time came from a feed of events, and only new triples overrule it.
        back = [
            iri
            for iri, tombstone in existing.items()
            if not tombstone.forgotten and iri not in emptied and (iri in described or tombstone.published_at is None)
        ]
        restore(context, transaction, back)


def linked_iris(*sides: Links) -> set[str]:
    """Return the IRIs at the far ends of these triples."""
    return {term for links in sides for terms in links.values() for term in terms if is_iri(term)}


def _describe_change(transaction: Transaction, nodes: Mapping[str, Tombstone], *, is_hidden: bool) -> VisibilityChanged:
    keys = list(map(key_of, nodes))
    sides: list[Links] = []
    for description in fetched.read_descriptions(transaction, keys, True):
        sides += [description.outgoing, description.incoming]
        sides += [links for side in description.helpers or () for links in side.values()]
    forgotten = [key_of(iri) for iri, tombstone in nodes.items() if tombstone.forgotten]
    other_graphs = parts.graphs_with(transaction, forgotten) - {SOURCE_GRAPH} if forgotten else set()
    walk = HelperWalk(transaction, SOURCE_GRAPH, read_vocabulary(transaction, SOURCE_GRAPH), sys.maxsize)
    neighbours = linked_iris(*sides).union(filter(is_iri, {*walk.above(nodes), *walk.below(nodes)}))
    return VisibilityChanged(list(nodes), neighbours, is_hidden, other_graphs)
