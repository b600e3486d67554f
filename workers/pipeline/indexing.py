"""The knowledge base as the linker reads it: a stored index that is kept up with the graph."""

import time
from collections.abc import Iterable, Mapping

import msgspec
import numpy as np
import zstandard

from models.arrays import Floats, Ints
from models.graph.profile import ancestors
from models.linking.entries import LARGE_BASE, Entry, Name, names_of, to_entry
from models.text.words import BUCKETS, search_words
from workers.context import Context
from workers.queue.holding import holding
from workers.sources.graph import Graph
from workers.store import leases, name_index, sources, state
from workers.store.transaction import Transaction

NODES_AT_A_TIME = 20_000
MAX_CACHED = 500_000
COUNTED_BUCKETS = 1 << 17
_decode = msgspec.msgpack.Decoder(Entry).decode


def _wanted_stamp(transaction: Transaction) -> tuple[str, str]:
    """The graph that text is linked to, and all that its index depends on."""
    graph = sources.linked_graph(transaction)
    return graph, graph + state.read(transaction).recipe().model_dump_json(include={"vocabulary", "language"})


class NameIndex:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._database = context.database
        self._version = -1
        self._forget()

    def _forget(self) -> None:
        self._names: dict[int, list[Name]] = {}
        self._entries: dict[int, Entry] = {}
        self._size: int | None = None
        self._background: Floats | None = None

    def names(self, keys: Iterable[int]) -> Mapping[int, list[Name]]:
        if missing := {key: list[Name]() for key in keys if key not in self._names}:
            for key, entity, match, weight in self._database.read(name_index.names, missing):
                missing[key].append(Name(entity, match, weight))
            self._names |= missing
        return self._names

    def entries(self, keys: Iterable[int]) -> Mapping[int, Entry]:
        if missing := {key for key in keys if key not in self._entries}:
            self._entries |= {key: _decode(data) for key, data in self._database.read(name_index.entries, missing)}
        return self._entries

    def size(self) -> int:
        if self._size is None:
            self._size = self._database.read(name_index.count, "entries", LARGE_BASE)
        return self._size

    def background(self) -> Floats:
        if self._background is None:
            counts = self._word_counts() + 1.0
            self._background = np.tile(counts / counts.sum(), BUCKETS // COUNTED_BUCKETS)
        return self._background

    def _word_counts(self) -> Ints:
        packed = self._database.read(name_index.word_counts)
        return np.frombuffer(zstandard.decompress(packed), "<i8") if packed else np.zeros(COUNTED_BUCKETS, np.int64)

    def catch_up(self, wait: bool = True) -> None:
        """Take in what has changed. Without `wait`, leave it if there is no index or somebody else is at it."""
        while self._database.read(_is_behind, wait):
            with holding(self._context) as holder:
                if self._database.write(leases.acquire, leases.INDEXER, holder, self._context.settings.lease_seconds):
                    self._take_in()
                    break
            if not wait:
                return
            time.sleep(0.1)
        version = self._database.read(state.read).index_version
        if version != self._version or len(self._names) + len(self._entries) > MAX_CACHED:
            self._version = version
            self._forget()

    def _take_in(self) -> None:
        database = self._database
        graph_name, stamp = database.read(_wanted_stamp)
        if database.read(state.read).index_stamp != stamp:
            database.write(name_index.restart, stamp)
        total = database.read(name_index.count, "index_changes")
        for done in range(0, total, NODES_AT_A_TIME):
            self._context.listener.progress("indexing names", done, total)
            changed = database.read(name_index.changes, NODES_AT_A_TIME)
            profile = database.read(state.read).recipe().profile()
            self._index(Graph(database, profile, self._context.settings.neighbour_seconds, graph_name), changed)
        self._context.listener.progress("indexing names", total, total)

    def _index(self, graph: Graph, changed: dict[int, int]) -> None:
        profile, keys = graph.profile, set(changed.values())
        gone = graph.gone(keys)
        found = [each for iri, each in graph.describe(keys).items() if each.description.outgoing and iri not in gone]
        types = {each.key: profile.node(each.description.iri, each.description.outgoing).types for each in found}
        nodes = graph.nodes(
            [iri for level in graph.climb({iri for its in types.values() for iri in its}) for iri in level]
        )
        classes = {its: set(its).union(*(ancestors(iri, nodes) for iri in its)) for its in set(types.values())}
        entries, names = {}, []
        for each in found:
            iri, outgoing = each.description.iri, each.description.outgoing
            if profile.vocabulary.is_entity(iri, outgoing) and not profile.vocabulary.disambiguation_targets(outgoing):
                in_links = each.links_from_files or sum(map(len, each.description.incoming.values()))
                entries[each.key] = to_entry(iri, outgoing, in_links, classes[types[each.key]], profile)
            names += [(*name, 0.0, each.key) for name in names_of(iri, outgoing, entries.get(each.key), profile)]
        replaced = [_decode(data) for _, data in self._database.read(name_index.entries, keys)]
        counts = self._word_counts() + _count_words(entries.values()) - _count_words(replaced)
        rows = [(key, search_words(entry.title), msgspec.msgpack.encode(entry)) for key, entry in entries.items()]
        self._database.write(
            name_index.replace, changed, rows, sorted(names), zstandard.compress(counts.astype("<i8").tobytes())
        )


def _count_words(entries: Iterable[Entry]) -> Ints:
    buckets = np.frombuffer(b"".join(each.title_words + each.text_words for each in entries), np.int32)
    return np.bincount(buckets % COUNTED_BUCKETS, minlength=COUNTED_BUCKETS)


def _is_behind(transaction: Transaction, is_needed: bool) -> bool:
    stamp = state.read(transaction).index_stamp
    if stamp is None:
        return is_needed
    return stamp != _wanted_stamp(transaction)[1] or bool(name_index.changes(transaction, 1))
