"""The entries that a query may mean: by its own name, by its alternative names, or by a near match."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from models.arrays import Floats, Ints, owners_of, spans, starts_of
from models.linking import near_matches
from models.linking.entries import EntityType, Entry
from models.linking.knowledge_base import KnowledgeBase
from models.linking.lookup import WHOLE_NAMES, Evidence, NameLookup
from models.linking.names import NameMatch
from models.linking.passages import Passage, Span
from models.linking.queries import Query, Route, to_queries

MAX_NEAR_MATCHES = 12
MIN_COVERAGE_UNMARKED = 0.7
"""Most of what a text abbreviates is not in the base, so there a near match must have most of its words."""

EntryArray = Literal["links", "places", "title_words", "text_words"]


@dataclass(frozen=True)
class CandidateSources:
    """Which ways of finding candidates a linker uses."""

    local_names: bool = True
    """Whether the document's other names are tried."""
    matches: frozenset[NameMatch] = WHOLE_NAMES
    near_matches: bool = True


_NOT_FOUND = Evidence()


@dataclass
class Candidates:
    """The candidates of a batch, as columns. Query `q` has candidates `starts[q]:starts[q + 1]`."""

    queries: list[Query]
    starts: Ints
    entry: Ints
    """For each candidate, a position in `entries` and `keys`."""
    routes: Ints
    priors: Floats
    examples: Floats
    similarities: Floats
    coverages: Floats
    containments: Floats
    query_examples: Floats
    """For each query, how many training documents mark its name, whatever they link it to."""
    entries: list[Entry]
    keys: Ints

    def __len__(self) -> int:
        return len(self.entry)

    @cached_property
    def query(self) -> Ints:
        """For each candidate, the number of its query."""
        return owners_of(self.starts)

    @cached_property
    def document(self) -> Ints:
        return np.array([query.document for query in self.queries], np.int64)[self.query]

    def of_entries(self, values: Sequence[float]) -> Floats:
        """Spread a value for each of `entries` over the candidates."""
        return np.array(values, np.float64)[self.entry]

    def of_queries(self, values: Sequence[float]) -> Floats:
        """Spread a value for each of `queries` over the candidates."""
        return np.array(values, np.float64)[self.query]

    def items(self, name: EntryArray) -> tuple[Ints, Ints]:
        """Join one of the entries' arrays for all candidates. Return whose each item is, and the items."""
        dtype = np.dtype(np.int32 if name.endswith("words") else np.int64)
        blobs = [getattr(entry, name) for entry in self.entries]
        sizes = np.fromiter(map(len, blobs), np.int64, len(blobs)) // dtype.itemsize
        items: Ints = np.frombuffer(b"".join(blobs), dtype)[spans(starts_of(sizes)[self.entry], sizes[self.entry])]
        return owners_of(starts_of(sizes[self.entry])), items

    def has(self, route: NameMatch | Route) -> Floats:
        """1 for each candidate that was found in this way, and else 0."""
        return (self.routes >> route & 1).astype(np.float64)

    def best_of_query(self, values: Floats) -> Floats:
        """For each candidate, the highest value among its query's."""
        best = np.full(len(self.queries), -np.inf)
        np.maximum.at(best, self.query, values)
        return best[self.query]

    def total_of_query(self, values: Floats) -> Floats:
        """For each candidate, the sum of its query's values."""
        return np.bincount(self.query, values, len(self.queries)).astype(np.float64)[self.query]

    def softmax_with_nil(self, scores: Floats) -> Floats:
        """Turn scores into probabilities. NIL scores 0, and has what a query's candidates leave."""
        top = np.maximum(self.best_of_query(scores), 0)
        odds = np.exp(scores - top)
        return odds / (self.total_of_query(odds) + np.exp(-top))


def find_candidates(
    passages: Sequence[Passage],
    mentions: Sequence[Collection[Span]],
    given: Sequence[bool],
    base: KnowledgeBase,
    sources: CandidateSources,
) -> Candidates:
    """Find the candidates for each passage's mentions. `given` tells for each passage whether the user marked them."""
    queries = to_queries(passages, mentions, given, sources.local_names)
    wanted = {(name, query.language) for query in queries for name in (query.name, *query.alternatives)}
    lookup = NameLookup(wanted, base, sources.matches)
    found = [_by_names(query, lookup) for query in queries]
    if sources.near_matches:
        _add_near_matches(queries, found, lookup, base)

    entries = base.entries(entity for evidence in found for entity in evidence)
    numbers: dict[int, int] = {}
    entry = [numbers.setdefault(entity, len(numbers)) for evidence in found for entity in evidence]
    rows = [row for evidence in found for row in evidence.values()]
    routes, priors, examples, similarities, coverages, containments = (
        np.array(rows, np.float64).reshape(-1, len(_NOT_FOUND)).T
    )
    return Candidates(
        queries=queries,
        starts=starts_of(np.array(list(map(len, found)), np.int64)),
        entry=np.array(entry, np.int64),
        routes=routes.astype(np.int64),
        priors=priors,
        examples=examples,
        similarities=similarities,
        coverages=coverages,
        containments=containments,
        query_examples=np.array([lookup.count((query.name, query.language), NameMatch.EXAMPLE) for query in queries]),
        entries=[entries[entity] for entity in numbers],
        keys=np.array(list(numbers), np.int64),
    )


def _by_names(query: Query, lookup: NameLookup) -> dict[int, Evidence]:
    """The candidates of a query's own name and of its alternatives. The result may be shared, so it is not changed."""
    own = lookup.found[query.name, query.language]
    merged = own
    for name, route in query.alternatives.items():
        for entity in lookup.found[name, query.language]:
            if route == Route.LONGER_NAME and _is_beaten_by_exact_name(entity, own, lookup):
                continue
            evidence = merged.get(entity, _NOT_FOUND)
            merged = merged | {entity: evidence._replace(routes=evidence.routes | 1 << route)}
    return merged


def _is_beaten_by_exact_name(entity: int, own: Mapping[int, Evidence], lookup: NameLookup) -> bool:
    """The city is meant by "Zurich" even beside "ETH Zurich". Only people go by a part of their name regardless."""
    if entity in own or lookup.entries[entity].entity_type == EntityType.PERSON:
        return False
    return any(evidence.has(NameMatch.TITLE) for evidence in own.values())


def _add_near_matches(
    queries: list[Query], found: list[dict[int, Evidence]], lookup: NameLookup, base: KnowledgeBase
) -> None:
    """Add near matches for the given mentions, and the long forms of abbreviations, that lead nowhere."""
    unknown: dict[int, tuple[str, str]] = {}
    for number, query in enumerate(queries):
        if query.long_form:
            is_defined_here = query.is_given or " " not in query.name
            if is_defined_here and not lookup.found[query.long_form, query.language]:
                unknown[number] = query.long_form, query.language
        elif query.is_given and not found[number]:
            unknown[number] = query.name, query.language
    near = {}
    for is_given, min_coverage in ((True, 0), (False, MIN_COVERAGE_UNMARKED)):
        names = {name for number, name in unknown.items() if queries[number].is_given == is_given}
        near[is_given] = near_matches.find(names, base, MAX_NEAR_MATCHES, min_coverage) if names else {}
    for number, name in unknown.items():
        merged = dict(found[number])
        for match in near[queries[number].is_given][name]:
            evidence = merged.get(match.entity, _NOT_FOUND)
            merged[match.entity] = evidence._replace(
                routes=evidence.routes | 1 << Route.NEAR | match.is_typo << Route.TYPO,
                similarity=match.similarity,
                coverage=match.coverage,
                containment=match.containment,
            )
        found[number] = merged
