"""What a database holds, and lists of cards: by name, by class, by topic, and by a node that they show."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from models.arrays import Ints
from models.graph.terms import key_of
from models.graph.wording import name_from_iri
from workers.browsing import store
from workers.browsing.census import Census, ClassCount
from workers.browsing.explorer import Explorer
from workers.context import Context
from workers.db.views import Record
from workers.enrichment.store import cards
from workers.errors import NotStoredError
from workers.graph.store import sources
from workers.linking.catalogue import Catalogue
from workers.linking.search import search_uris
from workers.linking.store import library
from workers.paging import Slice, slice_of

MAX_RESULTS = 1000
CHARTED_CLASSES = 10
WELL_KNOWN = 6
LARGE_SHARE = 0.01
"""Well-known entities come from the classes that have this share of all."""


@dataclass(frozen=True)
class SourceSummary:
    graph: str
    """`source`, `reference`, or `input` and a path for a file that was given to `match` or `align`."""
    location: str
    triples: int | None
    """Null for an endpoint."""


@dataclass(frozen=True)
class Overview:
    """What a database holds."""

    entities: int
    documents: int
    sources: list[SourceSummary]
    classes: Slice[ClassCount]
    well_known: list[Record]
    """The cards of the entities with the most triples, from each of the largest classes in turn."""


def overview(explorer: Explorer) -> Overview:
    census, read = explorer.census.current(), explorer.context.database.read
    return Overview(
        entities=len(census.keys),
        documents=read(library.count),
        sources=[
            SourceSummary(graph, source.location, None if source.is_remote else source.triples)
            for graph in sorted(read(sources.graphs), reverse=True)
            for source in read(sources.of_graph, graph)
        ],
        classes=slice_of(list(census.classes.values()), 0, CHARTED_CLASSES),
        well_known=_cards(explorer.context, _well_known(census)),
    )


def _well_known(census: Census) -> list[int]:
    large = [
        census.members[uri][:WELL_KNOWN].tolist()
        for uri, counted in islice(census.classes.items(), CHARTED_CLASSES)
        if counted.entities >= LARGE_SHARE * len(census.keys)
    ]
    in_turn = filter(None, chain.from_iterable(zip_longest(*large)))
    return list(dict.fromkeys([*in_turn, *census.keys[:WELL_KNOWN].tolist()]))[:WELL_KNOWN]


def list_classes(explorer: Explorer, skip: int, limit: int) -> Slice[ClassCount]:
    """Return the classes that entities have, the largest first."""
    return slice_of(list(explorer.census.current().classes.values()), skip, limit)


def class_label(explorer: Explorer, uri: str) -> str:
    counted = explorer.census.current().classes.get(uri)
    return counted.label if counted else name_from_iri(uri)


def search(context: Context, catalogue: Catalogue, query: str, skip: int, limit: int) -> Slice[Record]:
    """Return the cards that a name, an alias, an identifier or a URI finds, the best first."""
    uris = search_uris(context, catalogue, query, MAX_RESULTS + 1)
    found = context.database.read(cards.read, uris[:MAX_RESULTS][skip : skip + limit])
    return Slice(found, skip, min(len(uris), MAX_RESULTS), has_more=len(uris) > MAX_RESULTS)


def all_cards(explorer: Explorer, skip: int, limit: int) -> Slice[Record]:
    """Return all cards, those with the most triples first."""
    return _slice(explorer.context, explorer.census.current().keys, skip, limit)


def of_class(explorer: Explorer, uri: str, skip: int, limit: int) -> Slice[Record]:
    """Return the cards that have this very class among their types, those with the most triples first."""
    return _slice(explorer.context, explorer.census.current().members.get(uri, np.zeros(0, np.int64)), skip, limit)


def showing(explorer: Explorer, uri: str, skip: int, limit: int) -> Slice[Record]:
    """Return the cards that show this node in a fact, those with the most triples first."""
    census = explorer.census.current()
    theirs = np.array(explorer.context.database.read(store.showing, key_of(uri)), np.int64)
    return _slice(explorer.context, census.keys[np.sort(census.ranks_of(theirs))], skip, limit)


def of_topic(explorer: Explorer, number: int, skip: int, limit: int) -> tuple[Record, Slice[Record]]:
    """Return a topic, and the cards whose main topic it is, the most typical first."""
    with explorer.enricher() as enricher:
        topic = next((topic for topic in explorer.topics() if topic["topic"] == number), None)
        if enricher is None or topic is None:
            raise NotStoredError(f"there is no topic {number}; topics get new numbers when they are learned again")
        vectors = enricher.models.vectors
        keys = np.array(vectors.typical(number - 1, len(vectors.keys)), np.int64)
    census = explorer.census.current()
    return topic, _slice(explorer.context, census.keys[census.ranks_of(keys)], skip, limit)


def _slice(context: Context, keys: Ints, skip: int, limit: int) -> Slice[Record]:
    return Slice(_cards(context, keys[skip : skip + limit].tolist()), skip, len(keys))


def _cards(context: Context, keys: Sequence[int]) -> list[Record]:
    uris = context.database.read(store.uris_of, keys)
    return context.database.read(cards.read, [uris[key] for key in keys if key in uris])
