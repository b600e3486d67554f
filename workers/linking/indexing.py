"""Building the index of names from the graph, and keeping it up to date."""

import time
from contextlib import suppress

import msgspec
import numpy as np
import zstandard

from models.arrays import Ints
from models.graph.profile import ancestors
from models.linking import INDEX_FORMAT
from models.linking.entries import Entry
from models.linking.indexing import index_node
from models.linking.knowledge_base import COUNTED_BUCKETS, SAMPLED_ENTRIES, are_mostly_terms, count_words
from models.text.words import search_words
from workers.config.store import read_recipe
from workers.context import Context
from workers.db import state
from workers.db.transaction import Transaction
from workers.graph.reading import Graph
from workers.graph.store import sources
from workers.linking.dependencies import report_index_change
from workers.linking.store import index
from workers.linking.store.index import EntryRow, NameRow
from workers.queue.leases import Lease, LeaseLost, try_lease
from workers.queue.store import leases

NODES_AT_A_TIME = 20_000
QUICKLY_INDEXED_NODES = 5000
decode_entry = msgspec.msgpack.Decoder(Entry).decode


def update_index(context: Context, *, is_needed: bool = True) -> None:
    """Take in what has changed. Unless the index `is_needed` now, neither create it nor wait for another indexer."""
    while context.database.read(_is_behind, is_needed):
        with suppress(LeaseLost), try_lease(context, leases.INDEXER) as lease:
            if lease:
                _take_in_changes(lease)
                return
        if not is_needed:
            return
        time.sleep(0.1)


def is_far_behind(transaction: Transaction) -> bool:
    """Whether `update_index` would take more than a second or two."""
    count = index.count_changes if index.stamp(transaction) == _wanted_stamp(transaction) else index.count_nodes
    return count(transaction, QUICKLY_INDEXED_NODES) >= QUICKLY_INDEXED_NODES


def read_word_counts(transaction: Transaction) -> Ints:
    """Return how often the words of each bucket occur in all entries."""
    packed = state.read(transaction, "word_counts")
    return np.frombuffer(zstandard.decompress(packed), "<i8") if packed else np.zeros(COUNTED_BUCKETS, np.int64)


def holds_mostly_terms(transaction: Transaction) -> bool:
    """Whether the knowledge base is a vocabulary, by a sample of its entries."""
    sample = index.read_entries(transaction, index.sample(transaction, SAMPLED_ENTRIES))
    return are_mostly_terms(map(decode_entry, sample.values()), read_recipe(transaction).language)


def _wanted_stamp(transaction: Transaction) -> str:
    """All that the index depends on besides the triples."""
    settings = read_recipe(transaction).model_dump_json(include={"vocabulary", "language"})
    return f"{INDEX_FORMAT} {sources.linked_graph(transaction)} {settings}"


def _is_behind(transaction: Transaction, is_needed: bool) -> bool:
    stamp = index.stamp(transaction)
    if stamp is None:
        return is_needed
    return stamp != _wanted_stamp(transaction) or index.has_changes(transaction)


def _restart_if_outdated(transaction: Transaction) -> None:
    wanted = _wanted_stamp(transaction)
    if index.stamp(transaction) != wanted:
        index.restart(transaction, wanted)
        report_index_change(transaction, None)


def _take_in_changes(lease: Lease) -> None:
    context, database = lease.context, lease.context.database
    lease.write(_restart_if_outdated)
    total = database.read(index.count_changes)
    for done in range(0, total, NODES_AT_A_TIME):
        context.listener.progress("indexing names", done, total)
        changes = database.read(index.read_changes, NODES_AT_A_TIME)
        _index_nodes(lease, Graph(context, name=database.read(sources.linked_graph)), changes)
    context.listener.progress("indexing names", total, total)


def _index_nodes(lease: Lease, graph: Graph, changes: dict[int, int]) -> None:
    database, keys = lease.context.database, set(changes.values())
    entries, names = _read_nodes(graph, keys)
    replaced = map(decode_entry, database.read(index.read_entries, keys).values())
    counts = database.read(read_word_counts) + count_words(entries.values()) - count_words(replaced)
    packed_counts = zstandard.compress(counts.astype("<i8").tobytes())
    rows = [EntryRow(key, search_words(entry.title), msgspec.msgpack.encode(entry)) for key, entry in entries.items()]
    names.sort()

    def store(transaction: Transaction) -> None:
        was_vocabulary = holds_mostly_terms(transaction)
        changed = index.replace_nodes(transaction, changes, rows, names)
        state.update(transaction, word_counts=packed_counts)
        report_index_change(transaction, changed if holds_mostly_terms(transaction) == was_vocabulary else None)

    lease.write(store)


def _read_nodes(graph: Graph, keys: set[int]) -> tuple[dict[int, Entry], list[NameRow]]:
    """Return the entries of those of these nodes that are entities, and the names that any of them gives."""
    profile, gone = graph.profile, graph.tombstones(keys)
    nodes = [node for iri, node in graph.describe(keys).items() if node.description.outgoing and iri not in gone]
    types = {node.key: profile.node(node.description.iri, node.description.outgoing).types for node in nodes}
    combinations = set(types.values())
    class_nodes = graph.nodes(graph.with_superclasses({iri for own in combinations for iri in own}))
    classes = {own: set(own).union(*(ancestors(iri, class_nodes) for iri in own)) for own in combinations}
    entries, names = {}, []
    for node in nodes:
        iri, outgoing = node.description.iri, node.description.outgoing
        entry, keyed_names = index_node(iri, outgoing, node.in_links, classes[types[node.key]], profile)
        if entry:
            entries[node.key] = entry
        names += [NameRow(key, entity, int(match), weight, node.key) for key, (entity, match, weight) in keyed_names]
    return entries, names
