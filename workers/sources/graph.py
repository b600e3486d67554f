"""The source graph as the database holds it: files and fetched descriptions, seen as one."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath

from api_client.entities import Fetched
from api_client.iris import plain_spelling
from models.graph.description import Description, Links, Node, merge, truncate_incoming
from models.graph.profile import GraphProfile
from models.graph.terms import key_of
from workers.store import sources, tombstones, triples
from workers.store.database import Database
from workers.store.packing import unpack
from workers.store.transaction import Transaction

MAX_CACHED_NODES = 400_000
REMOTE_CACHE_SECONDS = 120.0
_LOWEST_KEY = -(2**63)


@dataclass(slots=True)
class Stored:
    key: int
    description: Description
    source: str
    fetched_at: float
    links_from_files: int
    """How many incoming triples the files have, before the cap."""


Piece = tuple[int, Links, Links, bool, float]
"""What one source says of a node: its id, outgoing, incoming, whether truncated, and as of when."""


class Graph:
    """Reads descriptions, and caches nodes for as long as the epoch lasts."""

    def __init__(
        self, database: Database, profile: GraphProfile, neighbour_seconds: float, name: str = sources.SOURCE_GRAPH
    ) -> None:
        self._name = name
        self._database = database
        self.profile = profile
        self._neighbour_seconds = neighbour_seconds
        named = database.read(sources.of_graph, name)
        self._has_tombstones = database.read(tombstones.exist)
        self.has_files = any(source.kind == "file" for source in named)
        self.remotes = [source for source in named if source.kind != "file"] if named else [sources.LINKED_DATA]
        self._names = {
            source.id: PurePath(source.location).name if source.kind == "file" else source.location
            for source in (*named, sources.LINKED_DATA)
        }
        self._nodes: dict[str, Node] = {}
        self._unfetched: set[str] = set()
        self.unsaved: dict[str, Links] = {}
        self._made_at = time.monotonic()

    def is_worn_out(self) -> bool:
        """Whether to start afresh: the cache is large, or other workers may have fetched newer nodes."""
        lifetime = min(REMOTE_CACHE_SECONDS, self._neighbour_seconds)
        is_old = bool(self.remotes) and time.monotonic() - self._made_at > lifetime
        return is_old or len(self._nodes) > MAX_CACHED_NODES

    def describe(
        self, keys: Collection[int], with_incoming: bool = True, fetched: Iterable[tuple[int, Fetched]] | None = None
    ) -> dict[str, Stored]:
        """The nodes with these keys. `fetched`, by source, takes the place of stored descriptions."""
        pieces: dict[str, list[Piece]] = {}
        in_links: dict[str, int] = {}

        def read(transaction: Transaction) -> float:
            pieces.clear()
            in_links.clear()
            now = transaction.now
            if self.has_files:
                for iri, source_id, outgoing, incoming in triples.parts(transaction, keys, with_incoming, self._name):
                    linked = unpack(incoming)
                    in_links[iri] = in_links.get(iri, 0) + sum(map(len, linked.values()))
                    pieces.setdefault(iri, []).append(
                        (source_id, unpack(outgoing), linked, truncate_incoming(linked), now)
                    )
            if fetched is None and self._name == sources.SOURCE_GRAPH:
                for iri, source_id, outgoing, incoming, cut, at in triples.descriptions(
                    transaction, keys, with_incoming
                ):
                    pieces.setdefault(iri, []).append((source_id, unpack(outgoing), unpack(incoming), bool(cut), at))
            return now

        now = self._database.read(read)
        for source_id, each in fetched or ():
            pieces.setdefault(each.iri, []).append((source_id, each.outgoing, each.incoming or {}, each.truncated, now))
        return {iri: self._assemble(iri, each, in_links.get(iri, 0)) for iri, each in pieces.items()}

    def _assemble(self, iri: str, pieces: list[Piece], in_links: int) -> Stored:
        if len(pieces) == 1:
            source_id, outgoing, incoming, truncated, fetched_at = pieces[0]
            source = self._names.get(source_id, "")
        else:
            source_ids, own, linked, cuts, moments = zip(*pieces, strict=True)
            outgoing, incoming = merge(own), merge(linked)
            truncated, fetched_at = truncate_incoming(incoming) or any(cuts), min(moments)
            source = ", ".join(sorted({self._names.get(each, "") for each in source_ids}))
        return Stored(key_of(iri), Description(iri, outgoing, incoming, truncated), source, fetched_at, in_links)

    def spellings(self, iris: Collection[str]) -> dict[str, str]:
        """How the files spell those of `iris` that they percent-encode in another way."""
        if not (iris and self.has_files):
            return {}
        found = self._database.read(triples.spellings, iris)
        return {iri: spelled for iri in iris if (spelled := found.get(plain_spelling(iri), iri)) != iri}

    def all_keys(self, with_fetched: bool = True) -> Iterator[int]:
        after = _LOWEST_KEY
        while keys := self._database.read(triples.next_keys, after, 20_000, with_fetched):
            yield from keys
            after = keys[-1]

    def entities(self, keys: Collection[int], fetched: Iterable[tuple[int, Fetched]] | None = None) -> list[Stored]:
        """Those of these nodes that are entities, by key, without their incoming triples."""
        if len(self._nodes) > MAX_CACHED_NODES:
            self._nodes.clear()
        is_entity, gone = self.profile.vocabulary.is_entity, self.gone(keys)
        found = self.describe(keys, False, fetched).items()
        kept = [each for iri, each in found if is_entity(iri, each.description.outgoing) and iri not in gone]
        return sorted(kept, key=lambda each: each.key)

    def gone(self, keys: Collection[int]) -> Mapping[str, tombstones.Tombstone]:
        return self._database.read(tombstones.among, keys) if self._has_tombstones else {}

    def nodes(self, iris: Collection[str]) -> Mapping[str, Node]:
        """A mapping that has at least these IRIs."""
        if missing := [iri for iri in iris if iri not in self._nodes]:
            briefs, unfetched = self._read_briefs(missing)
            self._unfetched.update(unfetched)
            self._cache(missing, briefs)
        return self._nodes

    def unfetched(self, iris: Collection[str]) -> list[str]:
        """Those of `iris` that remote sources have not been asked about lately."""
        briefs, unfetched = self._read_briefs([iri for iri in iris if iri not in self._nodes])
        self._cache(briefs.keys() - unfetched, briefs)
        return sorted(unfetched | self._unfetched.intersection(iris))

    def _read_briefs(self, iris: list[str]) -> tuple[dict[str, Links], set[str]]:
        """What was fetched of these neighbours, and those of them that are missing or too old."""
        if not (self.remotes and iris):
            return {}, set()
        rows = self._database.read(triples.neighbours, list(map(key_of, iris)))
        fresh = [iri for iri, _, age in rows if age < self._neighbour_seconds]
        return {iri: unpack(outgoing) for iri, outgoing, _ in rows}, set(iris).difference(fresh)

    def remember(self, outgoing: Mapping[str, Links]) -> None:
        """Keep what remote sources just said of these nodes. Other workers learn of it through `unsaved`."""
        briefs = {iri: self.profile.node_links(links) for iri, links in outgoing.items()}
        self.unsaved |= briefs
        self._unfetched.difference_update(briefs)
        self._cache(briefs, briefs)

    def _cache(self, iris: Collection[str], briefs: dict[str, Links]) -> None:
        if self.has_files and iris:
            pieces = {iri: [node_links] for iri, node_links in briefs.items()}
            for iri, _, outgoing, _ in self._database.read(triples.parts, list(map(key_of, iris)), False, self._name):
                pieces.setdefault(iri, []).append(self.profile.node_links(unpack(outgoing)))
            briefs = {iri: merge(each) for iri, each in pieces.items()}
        for iri in iris:
            self._nodes[iri] = self.profile.node(iri, briefs.get(iri, {}))
        if self._has_tombstones:
            for iri in self.gone(list(map(key_of, iris))):
                self._nodes[iri].hidden = True

    def climb(self, classes: Iterable[str]) -> Iterator[set[str]]:
        """`classes`, then their superclasses, a level at a time. A level is read once it has been yielded."""
        level, seen = set(classes), set[str]()
        while level:
            yield level
            seen |= level
            nodes = self.nodes(level)
            level = {parent for iri in level for parent in nodes[iri].parents} - seen
