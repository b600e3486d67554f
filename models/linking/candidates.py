"""Queries, their alternative names, and the entries that those names lead to."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from models.arrays import Floats, Ints, owners_of, spans, starts_of
from models.linking.entries import EntityType, Entry, KnowledgeBase, Match, Name, name_key
from models.linking.passages import Passage, Span

MAX_CANDIDATES = 60
"""For each name, the best known."""
MAX_ALTERNATIVES = 4
_POSSESSIVE = re.compile(r"['’]s?$")


class Route(IntEnum):
    """Besides the `Match` of the query's own name: how an alternative name was found."""

    LONGER_NAME = len(Match)
    JOINED_PLACE = len(Match) + 1
    SPELLED_OUT = len(Match) + 2


@dataclass(slots=True)
class Query:
    """All mentions of one name in one document, which are taken to mean one thing."""

    document: int
    name: str
    spans: list[Span]
    entity_type: EntityType = EntityType.UNKNOWN
    alternatives: dict[str, Route] = field(default_factory=dict)
    qualifier: int = -1
    """The query that follows it after a comma, as Texas follows Paris."""
    is_part_of_name: bool = False


def to_queries(passages: Sequence[Passage], mentions: Sequence[Collection[Span]], expand: bool = True) -> list[Query]:
    queries: list[Query] = []
    for document, (passage, its_mentions) in enumerate(zip(passages, mentions, strict=True)):
        numbers: dict[str, int] = {}
        previous, previous_end = -1, -9
        for start, end in sorted(its_mentions):
            name = " ".join(passage.text[start:end].split())
            number = numbers.setdefault(name, len(queries))
            if number == len(queries):
                queries.append(Query(document, name, []))
            query = queries[number]
            query.spans.append((start, end))
            query.entity_type = query.entity_type or (
                passage.type_at(start, end) if len(query.spans) < 4 else EntityType.UNKNOWN
            )
            if (
                start - previous_end < 4
                and passage.text[previous_end:start].strip() == ","
                and queries[previous].qualifier < 0
            ):
                queries[previous].qualifier = number
            previous, previous_end = number, end
        if expand and numbers:
            _add_local_names(passage, [queries[number] for number in numbers.values()], queries)
    return queries


def _add_local_names(passage: Passage, own: list[Query], queries: list[Query]) -> None:
    """The paper's local alternatives: the document's longer names, and a place joined to other places."""
    by_word: dict[str, list[str]] = {}
    by_initials: dict[str, str] = {}
    for name in dict.fromkeys([query.name for query in own] + [passage.text[start:end] for start, end in passage.runs]):
        if len(parts := name.split()) > 1:
            by_initials.setdefault("".join([part[0] for part in parts if part[0].isupper()]), name)
            for part in parts:
                by_word.setdefault(part, []).append(name)
    places = [query.name for query in own if query.entity_type == EntityType.PLACE][:MAX_ALTERNATIVES]
    for query in own:
        holders = by_word.get(query.name.partition(" ")[0], ())[:20]
        longer = [name for name in holders if name != query.name and f" {query.name} " in f" {name} "]
        query.is_part_of_name = any(name.endswith(query.name) for name in longer)
        query.alternatives = dict.fromkeys(longer[:MAX_ALTERNATIVES], Route.LONGER_NAME)
        joined = (
            [queries[query.qualifier].name]
            if query.qualifier >= 0
            else places * (query.entity_type == EntityType.PLACE)
        )
        query.alternatives |= {f"{query.name} {other}": Route.JOINED_PLACE for other in joined if other != query.name}
        if spelled_out := by_initials.get(query.name.replace(".", "")):
            query.alternatives[spelled_out] = Route.SPELLED_OUT


def name_keys(name: str) -> Iterator[int]:
    yield name_key(_POSSESSIVE.sub("", name))
    if name[-2:-1] in "'’":
        yield name_key(name)
    if len(name) < 9 and ("." in name or name.isupper()):
        yield name_key(name, Match.ABBREVIATION)
    if name[:4].lower() == "the ":
        yield name_key(name[4:])


@dataclass
class Candidates:
    """Query `q` has candidates `starts[q]:starts[q + 1]`."""

    queries: list[Query]
    starts: Ints
    entry: Ints
    """For each candidate, a position in `entries` and `keys`."""
    routes: Ints
    """A bit for each `Match` and `Route` that leads to it."""
    priors: Floats
    entries: list[Entry]
    keys: Ints

    @cached_property
    def query(self) -> Ints:
        return owners_of(self.starts)

    @cached_property
    def document(self) -> Ints:
        return np.array([query.document for query in self.queries], np.int64)[self.query]

    def column(self, name: str) -> Floats:
        return np.array([getattr(entry, name) for entry in self.entries], np.float64)[self.entry]

    def sizes(self, name: str) -> Ints:
        return np.array([len(getattr(entry, name)) for entry in self.entries], np.int64)[self.entry]

    def ragged(self, name: str, dtype: type) -> tuple[Ints, Ints]:
        """One of the entries' arrays for all candidates: whose each item is, and the items."""
        blobs = [getattr(entry, name) for entry in self.entries]
        sizes = np.fromiter(map(len, blobs), np.int64, len(blobs)) // np.dtype(dtype).itemsize
        items: Ints = np.frombuffer(b"".join(blobs), dtype)[spans(starts_of(sizes)[self.entry], sizes[self.entry])]
        return owners_of(starts_of(sizes[self.entry])), items

    def has(self, route: int) -> Ints:
        return self.routes >> route & 1


def find_candidates(queries: list[Query], base: KnowledgeBase, matches: Sequence[int] = tuple(Match)) -> Candidates:
    """Only names of the kinds in `matches` count."""
    keys = {
        name: list(name_keys(name))
        for name in {name for query in queries for name in (query.name, *query.alternatives)}
    }
    names = base.names(key for each in keys.values() for key in each)
    known = base.entries(name.entity for each in keys.values() for key in each for name in names[key])
    found: dict[str, dict[int, tuple[int, float]]] = {
        text: _gather(
            [name for key in each for name in names[key] if name.match in matches and name.entity in known], known
        )
        for text, each in keys.items()
    }
    numbers: dict[int, int] = {}
    entry: list[int] = []
    traits: list[tuple[int, float]] = []
    starts = [0]
    for query in queries:
        own = found[query.name]
        for text, route in query.alternatives.items():
            for entity in found[text]:
                routes, prior = own.get(entity, (0, 0.0))
                own = own | {entity: (routes | 1 << route, prior)}
        entry += [numbers.setdefault(entity, len(numbers)) for entity in own]
        traits += own.values()
        starts.append(len(entry))
    routes_of, priors = np.array(traits, np.float64).reshape(-1, 2).T
    return Candidates(
        queries,
        np.array(starts),
        np.array(entry, np.int64),
        routes_of.astype(np.int64),
        priors,
        [known[entity] for entity in numbers],
        np.array(list(numbers), np.int64),
    )


def _gather(names: list[Name], known: Mapping[int, Entry]) -> dict[int, tuple[int, float]]:
    found: dict[int, tuple[int, float]] = {}
    for entity, match, weight in names:
        routes, prior = found.get(entity, (0, 0.0))
        found[entity] = routes | 1 << match, prior + weight
    if len(found) < 2:
        return found
    best = sorted(found, key=lambda key: (-found[key][1], -known[key].in_links, -known[key].popularity, known[key].iri))
    return {entity: found[entity] for entity in best[:MAX_CANDIDATES]}
