"""Reading a stored graph, in which the files and the fetched descriptions are seen as one."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath

from api_client.entities import Document
from api_client.iris import plain_spelling
from models.graph.description import INCOMING_CAP, Description, Links, Node, merge, merge_by_node, truncate_incoming
from models.graph.discovery import may_be_helper
from models.graph.profile import GraphProfile
from models.graph.records import RecordReader
from models.graph.terms import is_iri, key_of
from workers.config.store import read_recipe
from workers.context import Context
from workers.db.transaction import Transaction
from workers.graph.store import conventions, parts, sources, tombstones
from workers.graph.store import fetched as fetched_store
from workers.graph.store.fetched import Helpers, StoredDescription
from workers.graph.store.sources import LINKED_DATA, SOURCE_GRAPH
from workers.graph.store.tombstones import Tombstone

MAX_CACHED_NODES = 400_000
REMOTE_CACHE_SECONDS = 120.0
KEYS_AT_A_TIME = 20_000
VALUES_OF_NAMELESS = 10
_LOWEST_KEY = -(2**63)

Answers = Iterable[StoredDescription]
"""What remote sources have just said."""


@dataclass(slots=True)
class StoredNode:
    """A node's description, with where and when it was read."""

    key: int
    description: Description
    source: str
    fetched_at: float
    in_links: int
    """How many incoming triples are known, before they were truncated."""
    helpers: Sequence[Helpers] = ()
    """What remote sources said of the nodes around it."""


class Graph:
    """One stored graph, read by its conventions. It caches the labels and types of the nodes that it has looked up."""

    def __init__(self, context: Context, profile: GraphProfile | None = None, name: str = SOURCE_GRAPH) -> None:
        self.name = name
        self._database = context.database
        profile = profile or context.database.read(read_recipe).profile()
        self.profile = profile.with_conventions(context.database.read(conventions.read, name).conventions)
        self._neighbour_seconds = context.settings.neighbour_seconds
        self._nodes: dict[str, Node] = {}
        self._unfetched: set[str] = set()
        self._in_other_language: set[str] = set()
        self.hidden: set[str] = set()
        """Those of the cached nodes that were deleted or forgotten."""
        self.possible_helpers: set[str] = set()
        """Those of the cached nodes that were fetched, and look as if they might be helpers."""
        self.unsaved: dict[str, Links] = {}
        """The neighbours that were given to `remember`, and are not in the database yet."""
        self._made_at = time.monotonic()
        self._read_sources()

    def _read_sources(self) -> None:
        named = self._database.read(sources.of_graph, self.name)
        self._has_tombstones = self._database.read(tombstones.exist)
        self.has_files = not all(source.is_remote for source in named)
        self.remotes = [source for source in named if source.is_remote] if named else [LINKED_DATA]
        self._files_reader = self._reader(Helpers({}, {}))
        self._checked_at = {source.id: source.checked_at for source in named}
        self._source_names = {
            source.id: source.location if source.is_remote else PurePath(source.location).name
            for source in (*named, LINKED_DATA)
        }

    def evict(self, iris: Collection[str]) -> None:
        """Drop what is cached of these nodes, and of the list of sources."""
        for iri in iris:
            self._nodes.pop(iri, None)
        self._unfetched.difference_update(iris)
        self.hidden.difference_update(iris)
        self.possible_helpers.difference_update(iris)
        self._read_sources()

    def is_worn_out(self) -> bool:
        """Whether to start afresh, because the cache is large or its fetched neighbours may have expired."""
        lifetime = min(REMOTE_CACHE_SECONDS, self._neighbour_seconds)
        is_old = bool(self.remotes) and time.monotonic() - self._made_at > lifetime
        return is_old or len(self._nodes) > MAX_CACHED_NODES

    def describe(
        self, keys: Collection[int], with_incoming: bool = True, answers: Answers | None = None
    ) -> dict[str, StoredNode]:
        """Return the nodes with these keys by IRI, as records. Helper nodes themselves are left as they are."""
        found, is_helper = self.read(keys, with_incoming, answers), self.profile.vocabulary.is_helper
        owners = [node for iri, node in found.items() if not is_helper(iri, node.description.outgoing)]
        for node, record in zip(owners, self.fold(owners), strict=True):
            if record is not node.description:
                found[record.iri] = replace(node, description=record)
        return found

    def fold(self, nodes: Sequence[StoredNode]) -> list[Description]:
        """Return as records, with the facts of their helper nodes, nodes that `read` or `entities` has given."""
        fetched = [helpers for node in nodes for helpers in node.helpers]
        reader = self._reader(Helpers.union(fetched)) if fetched else self._files_reader
        return reader.fold([node.description for node in nodes])

    def _reader(self, fetched: Helpers) -> RecordReader:
        """Make a reader that finds helper nodes in the files and among `fetched`."""

        def read(side: Callable[..., dict[str, Links]], known: dict[str, Links], iris: Collection[str]) -> Document:
            found = self._database.read(side, iris, self.name) if self.has_files else {}
            if known:
                found = merge_by_node([*found.items(), *((iri, known[iri]) for iri in iris if iri in known)])
            gone = self.tombstones(list(map(key_of, found))) if self._has_tombstones else {}
            return {iri: links for iri, links in found.items() if iri not in gone} if gone else found

        return RecordReader(
            self.profile.vocabulary,
            self.profile.language,
            partial(read, parts.read_outgoing, fetched.outgoing),
            partial(read, parts.read_incoming, fetched.incoming),
            has_named_helpers=any(map(is_iri, fetched.outgoing)),
            has_helpers=self.has_files or bool(fetched.outgoing),
        )

    def read(
        self, keys: Collection[int], with_incoming: bool = True, answers: Answers | None = None
    ) -> dict[str, StoredNode]:
        """Return the nodes with these keys by IRI, each with its own triples. `answers` replace stored descriptions."""

        def read(transaction: Transaction) -> tuple[list[parts.Part], list[StoredDescription], float]:
            from_files = parts.read(transaction, keys, with_incoming, self.name) if self.has_files else []
            reads_stored = answers is None and self.name == SOURCE_GRAPH
            stored = fetched_store.read_descriptions(transaction, keys, with_incoming) if reads_stored else []
            return from_files, stored, transaction.now if self.remotes else 0.0

        from_files, from_remotes, now = self._database.read(read)
        from_remotes += [answer._replace(fetched_at=now) for answer in answers or ()]
        pieces: dict[str, list[StoredDescription]] = {}
        uncut = _count_crowded(from_files)
        for iri, source_id, outgoing, incoming, _ in from_files:
            # Beside remote sources, an entity's age is that of their answer, even if they had nothing to add.
            read_at = now or self._checked_at.get(source_id, 0.0)
            piece = StoredDescription(iri, source_id, outgoing, incoming, truncate_incoming(incoming), read_at)
            pieces.setdefault(iri, []).append(piece)
        for piece in from_remotes:
            pieces.setdefault(piece.iri, []).append(piece)
        return {iri: self._assemble(its_pieces, uncut.get(iri, {})) for iri, its_pieces in pieces.items()}

    def _assemble(self, pieces: list[StoredDescription], uncut_sizes: dict[str, int]) -> StoredNode:
        iri, source_id, outgoing, incoming, truncated, fetched_at, _ = pieces[0]
        source = self._source_names.get(source_id, "")
        if len(pieces) > 1:
            outgoing = merge(piece.outgoing for piece in pieces)
            incoming = merge(piece.incoming for piece in pieces)
            truncated = truncate_incoming(incoming) or any(piece.truncated for piece in pieces)
            fetched_at = min(piece.fetched_at for piece in pieces)
            source = ", ".join(sorted({self._source_names.get(piece.source_id, "") for piece in pieces}))
        in_links = sum(uncut_sizes.get(predicate, len(terms)) for predicate, terms in incoming.items())
        description = Description(iri, outgoing, incoming, truncated, uncut_sizes=uncut_sizes)
        helpers = [piece.helpers for piece in pieces if piece.helpers]
        return StoredNode(key_of(iri), description, source, fetched_at, in_links, helpers)

    def spellings(self, iris: Collection[str]) -> dict[str, str]:
        """Return how the files spell those of `iris` that they percent-encode in another way."""
        if not (iris and self.has_files):
            return {}
        found = self._database.read(parts.spellings, iris)
        spelled = {iri: found.get(plain_spelling(iri), iri) for iri in iris}
        return {iri: spelling for iri, spelling in spelled.items() if spelling != iri}

    def all_keys(self, with_fetched: bool = True) -> Iterator[int]:
        """Yield in order the keys of all nodes that files mention or that were fetched, and maybe others."""
        readers = (parts.next_keys, fetched_store.next_keys) if with_fetched else (parts.next_keys,)
        after = _LOWEST_KEY
        while found := {key for reader in readers for key in self._database.read(reader, after, KEYS_AT_A_TIME)}:
            keys = sorted(found)[:KEYS_AT_A_TIME]
            yield from keys
            after = keys[-1]

    def iris_of(self, keys: Collection[int]) -> dict[int, str]:
        return self._database.read(fetched_store.iris_of, keys) | self._database.read(parts.iris_of, list(keys))

    def entities(self, keys: Collection[int], answers: Answers | None = None) -> list[StoredNode]:
        """Return those of these nodes that are entities, in order of key, with only their own outgoing triples."""
        if len(self._nodes) > MAX_CACHED_NODES:
            self._nodes.clear()
        is_entity, gone = self.profile.vocabulary.is_entity, self.tombstones(keys)
        found = self.read(keys, with_incoming=False, answers=answers)
        kept = [node for iri, node in found.items() if is_entity(iri, node.description.outgoing) and iri not in gone]
        return sorted(kept, key=lambda node: node.key)

    def tombstones(self, keys: Collection[int]) -> Mapping[str, Tombstone]:
        """Return the tombstones of those of these nodes that were deleted or forgotten."""
        return self._database.read(tombstones.read, keys) if self._has_tombstones else {}

    def nodes(self, iris: Collection[str]) -> Mapping[str, Node]:
        """Return a mapping that has the label, types and categories of at least these IRIs."""
        if missing := [iri for iri in iris if iri not in self._nodes]:
            fetched, unfetched = self._read_neighbours(missing)
            self._unfetched.update(unfetched)
            self._cache(missing, fetched)
        return self._nodes

    def unfetched(self, iris: Collection[str]) -> list[str]:
        """Return those of `iris` that the remote sources have not been asked about lately."""
        fetched, unfetched = self._read_neighbours([iri for iri in iris if iri not in self._nodes])
        self._cache(fetched.keys() - unfetched, fetched)
        return sorted(unfetched | self._unfetched.intersection(iris))

    def in_other_language(self, iris: Collection[str]) -> list[str]:
        """Return those of `iris` whose labels were fetched before the language was changed."""
        return sorted(self._in_other_language.intersection(self.unfetched(iris)))

    def _read_neighbours(self, iris: list[str]) -> tuple[dict[str, Links], set[str]]:
        """Return what was fetched of these neighbours, and those of them that are missing or out of date."""
        if not (self.remotes and iris):
            return {}, set()
        stored = self._database.read(fetched_store.read_neighbours, list(map(key_of, iris)))
        usable = (None, self.profile.language.partition("-")[0])
        foreign = {iri for iri, neighbour in stored.items() if neighbour.language not in usable}
        self._in_other_language |= foreign
        fresh = {iri for iri, neighbour in stored.items() if neighbour.age < self._neighbour_seconds} - foreign
        return {iri: neighbour.outgoing for iri, neighbour in stored.items()}, set(iris).difference(fresh)

    def remember(self, outgoing: Mapping[str, Links], helpers: Document | None = None) -> None:
        """Keep what the remote sources have just said of these nodes. Their names may be on `helpers`."""
        reader = self._reader(Helpers(helpers, {})) if helpers else self._files_reader
        fetched = {iri: self._as_neighbour(links) for iri, links in reader.fold_names(outgoing).items()}
        self.unsaved |= fetched
        self._unfetched.difference_update(fetched)
        self._cache(fetched, fetched)

    def _as_neighbour(self, outgoing: Links) -> Links:
        """What to keep of a neighbour. One with no name keeps a little of all, since any may turn out a name."""
        needed = self.profile.node_links(outgoing)
        if len(needed) == len(outgoing) or not self.profile.vocabulary.labels.isdisjoint(needed):
            return needed
        return {predicate: terms[:VALUES_OF_NAMELESS] for predicate, terms in outgoing.items()} | needed

    def _cache(self, iris: Collection[str], fetched: dict[str, Links]) -> None:
        known = fetched
        if self.has_files and iris:
            of_files = self._files_reader.fold_names(self._database.read(parts.read_outgoing, iris, self.name))
            known = merge_by_node([*of_files.items(), *fetched.items()]) if fetched else of_files
        for iri in iris:
            self._nodes[iri] = self.profile.node(iri, known.get(iri, {}))
        vocabulary = self.profile.vocabulary
        self.possible_helpers.difference_update(fetched)
        self.possible_helpers.update(iri for iri, links in fetched.items() if may_be_helper(vocabulary, iri, links))
        if self._has_tombstones:
            for iri in self.tombstones(list(map(key_of, iris))):
                self._nodes[iri].hidden = True
                self.hidden.add(iri)

    def climb(self, classes: Iterable[str]) -> Iterator[set[str]]:
        """Yield `classes`, then their superclasses, a level at a time. A level is read once it has been yielded."""
        level, seen = set(classes), set[str]()
        while level:
            yield level
            seen |= level
            nodes = self.nodes(level)
            level = {parent for iri in level for parent in nodes[iri].parents} - seen

    def with_superclasses(self, classes: Iterable[str]) -> list[str]:
        """Return `classes` and all that are above them. All of them are then among the cached `nodes`."""
        return [iri for level in self.climb(classes) for iri in level]


def _count_crowded(from_files: Sequence[parts.Part]) -> dict[str, dict[str, int]]:
    """For each node, how many subjects each of its incoming predicates has that is about to be truncated."""
    linked = merge_by_node((part.iri, part.incoming) for part in from_files)
    return {
        iri: {predicate: len(terms) for predicate, terms in incoming.items() if len(terms) > INCOMING_CAP}
        for iri, incoming in linked.items()
    }
