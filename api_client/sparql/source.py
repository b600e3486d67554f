"""Descriptions of entities from a SPARQL endpoint, a batch of entities a query."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from api_client import iris
from api_client.entities import Fetched, Links
from api_client.errors import FetchError, HostUnavailable, NotFound, TryLater
from api_client.sparql.endpoint import Capped, Endpoint, Row, iri_list

T = TypeVar("T")
MAX_TRIPLES = 1_000_000
SMALLEST_PART_SIZE, FIRST_PART_SIZE, LARGEST_PART_SIZE = 8, 200, 1000
TRIES = 3
MAX_FAILURES = 64
_OUT_OF_TIME = ("timeout", "partial", "reset")
_LESS_MAY_WORK = (*_OUT_OF_TIME, "server_error", "rejected", "too_large")


class SparqlSource:
    """Fetches outgoing triples whole, and at most `incoming_cap` incoming ones for each predicate.

    With `prefix`, only IRIs that start with it are worth asking about.
    """

    def __init__(self, endpoint: Endpoint, incoming_cap: int, prefix: str = "") -> None:
        self._endpoint = endpoint
        self._cap = incoming_cap
        self._prefix = prefix
        self._part_sizes: dict[str, int] = {}

    def describe(self, wanted: Sequence[str]) -> dict[str, Fetched | FetchError]:
        found = self._describe([iri for iri in wanted if iri.startswith(self._prefix)])
        spellings = {iri: iris.other_spellings(iri) for iri in wanted if not _has_outgoing(found.get(iri))}
        others = dict.fromkeys(other for each in spellings.values() for other in each)
        respelled = self._describe([iri for iri in others if iri.startswith(self._prefix)])
        for iri, each in spellings.items():
            tried = [found.get(iri), *map(respelled.get, each)]
            # Own triples under any spelling beat a stray link to one; a failure beats both guesses.
            missing = NotFound(f"{self._endpoint.host} has no triples about it", self._endpoint.host)
            found[iri] = next(filter(_has_outgoing, tried), None) or next(filter(None, tried), missing)
        return found

    def _describe(self, wanted: Sequence[str]) -> dict[str, Fetched | FetchError]:
        """The outcome for each IRI that the endpoint has any triple about."""
        outcomes: dict[str, Fetched | FetchError] = {}
        try:
            outgoing = self._in_parts("outgoing", wanted, self._outgoing)
            reached = [iri for iri in wanted if not isinstance(outgoing.get(iri), FetchError)]
            incoming = self._in_parts("incoming", reached, self._incoming)
        except FetchError as error:
            return dict.fromkeys(wanted, error)
        for iri in wanted:
            own, linked = outgoing.get(iri, {}), incoming.get(iri, ({}, False))
            if isinstance(own, FetchError):
                outcomes[iri] = own
            elif isinstance(linked, FetchError):
                outcomes[iri] = self._as_hub(iri, own, linked) if own and linked.cause in _OUT_OF_TIME else linked
            elif own or linked[0]:
                outcomes[iri] = Fetched(iri, own, *linked)
        return outcomes

    def look_up(self, wanted: Sequence[str], predicates: Collection[str]) -> dict[str, Links]:
        among = f"FILTER(?p IN ({iri_list(sorted(predicates), ', ')}))"
        askable = [iri for iri in wanted if iri.startswith(self._prefix) and iris.is_valid(iri)]
        found: dict[str, Links] = {iri: {} for iri in wanted}
        for iri, links in self._in_parts("neighbours", askable, lambda part: self._outgoing(part, among)).items():
            if isinstance(links, TryLater):
                raise links
            if not isinstance(links, FetchError):
                found[iri] = links
        return found

    def _in_parts(
        self, kind: str, wanted: Sequence[str], ask: Callable[[Sequence[str]], dict[str, T]]
    ) -> dict[str, T | FetchError]:
        """Ask about many at once, and about halves where that fails, until the trouble stands alone.

        For each kind of query, parts grow while the server copes and shrink when it does not.
        """
        outcomes: dict[str, T | FetchError] = {}
        parts = [(wanted, 1)] if wanted else []
        failures = 0
        while parts:
            part, tries = parts.pop()
            size = self._part_sizes.setdefault(kind, FIRST_PART_SIZE)
            if len(part) > size:
                parts.append((part[size:], 1))
                part = part[:size]
            try:
                outcomes.update(ask(part))
            except FetchError as error:
                self._raise_unless_local(error)
                failures += isinstance(error, TryLater) and not isinstance(error, Capped)
                if failures > MAX_FAILURES:
                    raise
                if len(part) > 1:
                    parts += [(part[: len(part) // 2], 1), (part[len(part) // 2 :], 1)]
                    if error.cause not in ("server_error", "reset") and len(part) > size // 2:
                        self._part_sizes[kind] = max(size // 2, SMALLEST_PART_SIZE)
                elif isinstance(error, TryLater) and tries < TRIES:
                    parts.append((part, tries + 1))
                else:
                    outcomes[part[0]] = error
            else:
                if len(part) == size:
                    self._part_sizes[kind] = min(size + size // 4, LARGEST_PART_SIZE)
        return outcomes

    def _raise_unless_local(self, error: FetchError) -> None:
        """Raise if the trouble is with the server, so that asking it for less would not help."""
        if isinstance(error, HostUnavailable) or error.cause not in _LESS_MAY_WORK:
            raise error
        if not isinstance(error, Capped) and not any(self._endpoint.is_up() for _ in range(TRIES)):
            raise HostUnavailable(error.cause, str(error), error.host) from error

    def _whole(self, variables: str, pattern: str, can_split: bool) -> list[Row]:
        try:
            return self._endpoint.select_whole(variables, pattern)
        except Capped as cut:
            if can_split or not cut.rows:
                raise
            return self._endpoint.select_pages(variables, pattern, cut.rows, MAX_TRIPLES)

    def _outgoing(self, part: Sequence[str], condition: str = "") -> dict[str, Links]:
        pattern = f"{_each('?s', part)} ?s ?p ?o {condition}"
        return _by_subject(self._whole("?s ?p ?o", pattern, len(part) > 1))

    def _incoming(self, part: Sequence[str]) -> dict[str, tuple[Links, bool]]:
        counting = (
            f"SELECT ?o ?p WHERE {{ {_each('?o', part)} ?s ?p ?o }} "
            f"GROUP BY ?o ?p HAVING (COUNT(DISTINCT ?s) > {self._cap})"
        )
        crowded = _by_object(self._whole("?o ?p", counting, len(part) > 1))
        found = {hub: (self._hub_incoming(hub, list(links)), True) for hub, links in crowded.items()}
        if ordinary := [iri for iri in part if iri not in crowded]:
            pattern = f"{_each('?o', ordinary)} ?s ?p ?o"
            rows = self._whole("?s ?p ?o", pattern, len(part) > 1)
            found.update({iri: (links, False) for iri, links in _by_object(rows).items()})
        return found

    def _hub_incoming(self, hub: str, crowded: list[str]) -> Links:
        target = iri_list([hub])
        crowded = list(filter(iris.is_valid, crowded))
        branches = [f"?s ?p {target} FILTER(?p NOT IN ({iri_list(crowded, ', ')}))"] + [
            f"{{ SELECT DISTINCT ?s WHERE {{ ?s {predicate} {target} }} LIMIT {self._cap} }} BIND({predicate} AS ?p)"
            for predicate in (iri_list([each]) for each in crowded)
        ]
        try:
            rows = self._endpoint.select_whole("?s ?p", " UNION ".join(f"{{ {each} }}" for each in branches))
        except Capped:
            rows = [row for each in branches for row in self._whole("?s ?p", each, can_split=False)]
        return _links_to_one(rows)

    def _as_hub(self, iri: str, outgoing: Links, failure: FetchError) -> Fetched | FetchError:
        """The last resort for an entity whose incoming triples cannot even be counted in time.

        They are given up only if a few fail again and again in the same way, which a flaky server's do not.
        """
        some = f"SELECT ?s ?p WHERE {{ ?s ?p {iri_list([iri])} }} LIMIT {self._cap}"
        for _ in range(TRIES):
            try:
                rows = self._endpoint.select_whole("?s ?p", some)
            except FetchError as error:
                if error.cause != failure.cause:
                    return error
            else:
                return Fetched(iri, outgoing, _links_to_one(rows), truncated=len(rows) == self._cap)
        return Fetched(iri, outgoing, None, truncated=True)


def _each(variable: str, members: Sequence[str]) -> str:
    """Virtuoso answers ten times sooner when the VALUES stand in a subquery."""
    return f"{{ SELECT {variable} WHERE {{ VALUES {variable} {{ {iri_list(members)} }} }} }}"


def _by_subject(rows: list[Row]) -> dict[str, Links]:
    grouped: dict[str, Links] = {}
    for row in rows:
        value = row.o
        term = value.value if value.type == "uri" else value.term()
        grouped.setdefault(row.s.value, {}).setdefault(row.p.value, []).append(term)
    return grouped


def _by_object(rows: list[Row]) -> dict[str, Links]:
    grouped: dict[str, Links] = {}
    for row in rows:
        grouped.setdefault(row.o.value, {}).setdefault(row.p.value, []).append(row.s.term())
    return grouped


def _links_to_one(rows: list[Row]) -> Links:
    """For rows that leave out the object, since they all have the same."""
    return _by_object(rows).get("", {})


def _has_outgoing(outcome: Fetched | FetchError | None) -> bool:
    """Whether to look no further: there are triples of its own, or a failure hides whether there are."""
    return isinstance(outcome, FetchError) or bool(outcome and outcome.outgoing)
