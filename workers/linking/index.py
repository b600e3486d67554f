"""The index of names as the linker reads it: a `KnowledgeBase` with a cache in front of the database."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import orjson

from models.arrays import Floats
from models.linking import weights
from models.linking.entries import Entry
from models.linking.expansion import Expansion
from models.linking.knowledge_base import LARGE_BASE, KnowledgeBase, to_background
from models.linking.linker import Linker
from models.linking.names import Name
from models.linking.ranked import RankedLinker
from workers.config.store import read_recipe
from workers.context import Context
from workers.errors import InputError
from workers.graph.store import sources
from workers.linking.indexing import decode_entry, holds_mostly_terms, read_word_counts, update_index
from workers.linking.store import index
from workers.training.weights import load_trained

MAX_CACHED = 500_000


class NameIndex:
    """The names and entries of the knowledge base, and the linker's weights, as of one `revision`."""

    def __init__(self, context: Context) -> None:
        self._database = context.database
        self.revision: int = context.database.read(index.JOURNAL.revision)
        self._names: dict[int, list[Name]] = {}
        self._entries: dict[int, Entry] = {}

    def names(self, keys: Iterable[int]) -> Mapping[int, list[Name]]:
        if missing := {key: list[Name]() for key in keys if key not in self._names}:
            for key, entity, match, weight in self._database.read(index.read_names, missing):
                missing[key].append(Name(entity, match, weight))
            self._names |= missing
        return self._names

    def entries(self, keys: Iterable[int]) -> Mapping[int, Entry]:
        if missing := {key for key in keys if key not in self._entries}:
            stored = self._database.read(index.read_entries, missing)
            self._entries |= {key: decode_entry(data) for key, data in stored.items()}
        return self._entries

    def language(self) -> str:
        return self._language

    def is_vocabulary(self) -> bool:
        return self._is_vocabulary

    def size(self) -> int:
        return self._size

    def background(self) -> Floats:
        return self._background

    @cached_property
    def linker(self) -> RankedLinker:
        """The ranked linker, with the user's weights if there are any."""
        own = load_trained(self._database, "linker", lambda trained: weights.from_bytes(trained.weights))
        return own or weights.shipped()

    def method_for(self, options: str) -> Linker:
        """Return the method that a stored document's options ask for."""
        settings = orjson.loads(options)
        return self.linker if settings is None else Expansion(**settings)

    def is_current(self) -> bool:
        """Whether this may be used on: the index is unchanged, and the cache is not too large."""
        is_small = len(self._names) + len(self._entries) <= MAX_CACHED
        return is_small and self._database.read(index.JOURNAL.revision) == self.revision

    @cached_property
    def _language(self) -> str:
        return self._database.read(read_recipe).language

    @cached_property
    def _is_vocabulary(self) -> bool:
        return self._database.read(holds_mostly_terms)

    @cached_property
    def _size(self) -> int:
        return self._database.read(index.count_entries, LARGE_BASE)

    @cached_property
    def _background(self) -> Floats:
        return to_background(self._database.read(read_word_counts))


class IndexCache:
    """Keeps a `NameIndex` between batches or requests."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._index: NameIndex | None = None

    def current(self) -> NameIndex:
        """Bring the stored index up to date, and return it."""
        update_index(self._context)
        if self._index is None or not self._index.is_current():
            self._index = NameIndex(self._context)
        return self._index


class RecordedIndex:
    """A knowledge base that notes the key of every name and entry that it is asked for."""

    def __init__(self, base: KnowledgeBase) -> None:
        self.asked: set[int] = set()
        self._base = base
        self.language = base.language
        self.is_vocabulary = base.is_vocabulary
        self.size = base.size
        self.background = base.background

    def names(self, keys: Iterable[int]) -> Mapping[int, list[Name]]:
        return self._base.names(self._note(keys))

    def entries(self, keys: Iterable[int]) -> Mapping[int, Entry]:
        return self._base.entries(self._note(keys))

    def _note(self, keys: Iterable[int]) -> set[int]:
        distinct = set(keys)
        self.asked |= distinct
        return distinct


def open_base(context: Context) -> NameIndex:
    """Return the knowledge base, brought up to date. It is an error if it has no entities."""
    base, database = IndexCache(context).current(), context.database
    if not base.size():
        raise InputError("there are no entities to link to; give --reference FILE, or fetch some with `kgbrief run`")
    if all(source.is_remote for source in database.read(sources.of_graph, database.read(sources.linked_graph))):
        context.listener.note(f"linking to the {database.read(index.count_entries):,} entities fetched so far")
    return base
