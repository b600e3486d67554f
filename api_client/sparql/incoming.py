"""The triples that point at entities, of which a hub such as a country has millions.

A query that reads them all would run into the server's time limit, so each query here has a LIMIT,
or is about entities that such a query showed to be small.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

from api_client import iris
from api_client.entities import Links
from api_client.errors import FetchError, HostUnavailable, TryLater
from api_client.sparql.batching import OUT_OF_TIME, TRIES, Batcher
from api_client.sparql.endpoint import Capped, Endpoint, Row, Value, iri_list

HUB_SIZE = 1000
"""An entity with more incoming triples than this is a hub, and is asked about one predicate at a time."""
PROBE_LIMIT = 100_000
"""How many triples the server may read to answer one count."""
SORT_LIMIT = 5000
"""How many of a hub's subjects the server sorts for each predicate. Up to this, the same are kept as from files."""
PREDICATES_PER_QUERY = 40
SLOW_SECONDS = 10.0


class Incoming(NamedTuple):
    """The subjects that point at one entity, by predicate. `links` is None if the server could not tell in time."""

    links: Links | None
    truncated: bool = False


class IncomingFetcher:
    """Fetches at most `cap` incoming triples of each predicate."""

    def __init__(self, endpoint: Endpoint, cap: int) -> None:
        self._endpoint = endpoint
        self._cap = cap
        self._probes = Batcher(endpoint)
        self._fetches = Batcher(endpoint)
        self._can_scan_hubs = True

    def fetch(self, entities: Sequence[str]) -> dict[str, Incoming | FetchError]:
        """The outcome for each entity that anything points at."""
        probed = self._probes.run(entities, self._find_hubs)
        outcomes = self._fetches.run([iri for iri in entities if iri not in probed], self._fetch_small)
        for iri, outcome in probed.items():
            if isinstance(outcome, FetchError):
                outcomes[iri] = outcome
            else:
                outcomes |= Batcher(self._endpoint).run([iri], self._fetch_hubs)
        for iri, fetched in outcomes.items():
            if isinstance(fetched, FetchError) and fetched.cause in OUT_OF_TIME:
                outcomes[iri] = self._fetch_any(iri, fetched)
        return outcomes

    def _find_hubs(self, batch: Sequence[str]) -> dict[str, int]:
        """The hubs in `batch`, each with a lower bound on its incoming triples."""
        hubs: dict[str, int] = {}
        while unknown := [iri for iri in batch if iri not in hubs]:
            rows = self._count_by("?o", f"{self._endpoint.values('?o', unknown)} ?s ?p ?o")
            counts = {row.o.value: _number(row.total) for row in rows}
            found = {iri: counts[iri] for iri in unknown if counts.get(iri, 0) > HUB_SIZE}
            hubs |= found
            if sum(counts.values()) < PROBE_LIMIT:
                break
            if not found:  # many middling entities used up the limit, and a hub may be behind them
                raise Capped(self._endpoint.host, PROBE_LIMIT)
        return hubs

    def _count_by(self, variable: str, pattern: str) -> list[Row]:
        """Count the first `PROBE_LIMIT` solutions. The largest groups come first, where a row cap spares them."""
        return self._endpoint.select(
            f"SELECT {variable} (COUNT(*) AS ?total) "
            f"WHERE {{ {{ SELECT {variable} WHERE {{ {pattern} }} LIMIT {PROBE_LIMIT} }} }} "
            f"GROUP BY {variable} ORDER BY DESC(?total)"
        )

    def _fetch_small(self, batch: Sequence[str]) -> dict[str, Incoming]:
        pattern = f"{self._endpoint.values('?o', batch)} ?s ?p ?o"
        by_object: dict[str, list[Row]] = {}
        for row in self._endpoint.select_all("?s ?p ?o", pattern, may_page=len(batch) == 1):
            by_object.setdefault(row.o.value, []).append(row)
        return {iri: self._capped(rows) for iri, rows in by_object.items()}

    def _fetch_hubs(self, hubs: Sequence[str]) -> dict[str, Incoming]:
        return {hub: self._fetch_hub(iri_list([hub])) for hub in hubs}

    def _fetch_hub(self, hub: str) -> Incoming:
        # One more than the cap shows whether any were left out.
        branches = [
            f"{{ SELECT ?s WHERE {{ {{ SELECT DISTINCT ?s WHERE {{ ?s {predicate} {hub} }} LIMIT {SORT_LIMIT} }} }} "
            f"ORDER BY STR(?s) LIMIT {self._cap + 1} }} BIND({predicate} AS ?p)"
            for predicate in self._predicates_of(hub)
        ]
        rows: list[Row] = []
        for start in range(0, len(branches), PREDICATES_PER_QUERY):
            some = branches[start : start + PREDICATES_PER_QUERY]
            try:
                rows += self._endpoint.select_whole("?s ?p", " UNION ".join(f"{{ {branch} }}" for branch in some))
            except Capped:
                for branch in some:
                    rows += self._endpoint.select_all("?s ?p", branch, may_page=True)
        return self._capped(rows)

    def _predicates_of(self, hub: str) -> list[str]:
        """The predicates that point at `hub`, as query text. From a slow server, only those of a sample."""
        rows = self._count_by("?p", f"?s ?p {hub}")
        if self._can_scan_hubs and sum(_number(row.total) for row in rows) >= PROBE_LIMIT:
            rows += self._scan_predicates(hub)
        return [
            iri_list([predicate]) for predicate in sorted({row.p.value for row in rows}) if iris.is_valid(predicate)
        ]

    def _scan_predicates(self, hub: str) -> list[Row]:
        """Run the one query that has no bound. A server that is slow to answer it is not asked again."""
        started = time.monotonic()
        try:
            rows = self._endpoint.select(f"SELECT DISTINCT ?p WHERE {{ ?s ?p {hub} }}")
        except TryLater as error:
            if isinstance(error, HostUnavailable) or error.cause not in OUT_OF_TIME:
                raise
            self._can_scan_hubs = False
            return []
        self._can_scan_hubs = time.monotonic() - started < SLOW_SECONDS
        return rows

    def _fetch_any(self, iri: str, failure: FetchError) -> Incoming | FetchError:
        """Take whichever triples come first: the last resort when even the bounded queries run out of time.

        They are given up only if this fails again and again in the same way, which a flaky server's answers do not.
        """
        first = f"SELECT ?s ?p WHERE {{ ?s ?p {iri_list([iri])} }} LIMIT {self._cap}"
        for _ in range(TRIES):
            try:
                rows = self._endpoint.select_whole("?s ?p", first)
            except FetchError as error:
                if error.cause != failure.cause:
                    return error
            else:
                return Incoming(self._capped(rows).links, truncated=len(rows) == self._cap)
        return Incoming(None, truncated=True)

    def _capped(self, rows: list[Row]) -> Incoming:
        """Keep the first subjects of each predicate in alphabetical order, as a graph in files does."""
        subjects: dict[str, set[str]] = {}
        for row in rows:
            subjects.setdefault(row.p.value, set()).add(row.s.term())
        links = {predicate: sorted(terms)[: self._cap] for predicate, terms in subjects.items()}
        return Incoming(links, truncated=any(len(terms) > self._cap for terms in subjects.values()))


def _number(value: Value) -> int:
    return int(value.value) if value.value.isdecimal() else 0
