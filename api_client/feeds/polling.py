"""A SPARQL endpoint, polled for subjects whose modification time has moved on."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from api_client.feeds.feed import Change, Update, seconds_of
from api_client.rdf.syntax import literal
from api_client.sparql import Endpoint, Row, Value, iri_list

PAGE_SIZE = 5000
OVERLAP = timedelta(minutes=10)
"""Each poll looks back this far, for changes that were stamped before others but stored after them."""


class ModifiedSince:
    def __init__(self, endpoint: Endpoint, predicates: Sequence[str], pause: float | None = None) -> None:
        self._endpoint = endpoint
        self._predicates = predicates
        self.pause: float | None = pause or 5.0
        self._seen: dict[str, set[Row]] = {}
        self._extents: dict[str, list[Row]] = {}

    def read(self, marks: Mapping[str, str]) -> Iterator[Update]:
        for predicate in self._predicates:
            datatype, _, latest = marks.get(predicate, "").partition(" ")
            pattern = f"?s {iri_list([predicate])} ?o FILTER(isIRI(?s) && isLiteral(?o))"
            if latest:
                pattern += f" FILTER(?o >= {_written(Value('literal', _earlier(latest), datatype or None))})"
            extent = self._endpoint.select(f"SELECT (COUNT(*) AS ?total) (MAX(?o) AS ?p) WHERE {{ {pattern} }}")
            if extent != self._extents.get(predicate):
                yield from self._scan(predicate, pattern)
                self._extents[predicate] = extent

    def _scan(self, predicate: str, pattern: str) -> Iterator[Update]:
        """Pages go by the last row, until one is empty, so a row cap on the server cannot hide any."""
        seen, recent, after = self._seen.get(predicate, set()), set[Row](), ""
        while rows := self._endpoint.select(
            f"SELECT ?s ?o WHERE {{ {pattern} {after} }} ORDER BY ?o STR(?s) LIMIT {PAGE_SIZE}"
        ):
            changes = [Change(row.s.value, at=seconds_of(row.o.value)) for row in rows if row not in seen]
            # One date in the far future must not make every later change look old.
            past = [row.o for row in rows if (seconds_of(row.o.value) or 0) < time.time() + 86_400]
            if changes:
                yield Update(changes, {predicate: f"{past[-1].datatype or ''} {past[-1].value}"} if past else {})
            horizon = seconds_of(_earlier(past[-1].value)) or 0 if past else 0
            recent = {row for row in (*recent, *rows) if (seconds_of(row.o.value) or 0) >= horizon}
            moment, subject = _written(rows[-1].o), _written(Value("literal", rows[-1].s.value))
            after, before = f"FILTER(?o > {moment} || (?o = {moment} && STR(?s) > {subject}))", after
            if after == before:  # the server prints times more coarsely than it compares them
                break
        self._seen[predicate] = recent


def _written(value: Value) -> str:
    """A value from the server, as query text. Some servers decode \\u before they parse, so none may occur."""
    text = literal(value.value.replace("\\", ""))
    return f"{text}^^{iri_list([value.datatype])}" if value.datatype else text


def _earlier(moment: str) -> str:
    try:
        return (datetime.fromisoformat(moment) - OVERLAP).isoformat() if "T" in moment else moment
    except (ValueError, OverflowError):
        return moment
