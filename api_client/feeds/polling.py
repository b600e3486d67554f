"""A SPARQL endpoint, polled for subjects whose modification time has moved on."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from api_client.feeds.feed import Announcement, Update, parse_timestamp
from api_client.rdf import literal
from api_client.sparql import Endpoint, Row, iri_list

PAGE_SIZE = 5000
OVERLAP = timedelta(minutes=10)
"""How far each poll looks back, for changes that were stamped before others but stored after them."""


class ModifiedSince:
    """A feed of the subjects whose value for one of `predicates` is later than the last that was seen."""

    def __init__(self, endpoint: Endpoint, predicates: Sequence[str], pause: float | None = None) -> None:
        self._endpoint = endpoint
        self._predicates = predicates
        self.pause: float | None = pause or 5.0
        self._seen: dict[str, set[Row]] = {}
        # The count and the latest time at the last poll. While they stay the same, nothing is scanned.
        self._extents: dict[str, list[Row]] = {}

    def read(self, marks: Mapping[str, str]) -> Iterator[Update]:
        for predicate in self._predicates:
            datatype, _, latest = marks.get(predicate, "").partition(" ")
            pattern = f"?s {iri_list([predicate])} ?o FILTER(isIRI(?s) && isLiteral(?o))"
            if latest:
                pattern += f" FILTER(?o >= {_query_literal(_earlier(latest), datatype)})"
            extent = self._endpoint.select(f"SELECT (COUNT(*) AS ?total) (MAX(?o) AS ?p) WHERE {{ {pattern} }}")
            if extent != self._extents.get(predicate):
                yield from self._scan(predicate, pattern)
                self._extents[predicate] = extent

    def _scan(self, predicate: str, pattern: str) -> Iterator[Update]:
        """Read page after page, each from the last row of the one before, so that a row cap hides nothing."""
        seen = self._seen.get(predicate, set())
        recent: set[Row] = set()
        after = ""
        while rows := self._endpoint.select(
            f"SELECT ?s ?o WHERE {{ {pattern} {after} }} ORDER BY ?o STR(?s) LIMIT {PAGE_SIZE}"
        ):
            changes = [Announcement(row.s.value, at=parse_timestamp(row.o.value)) for row in rows if row not in seen]
            marks = {}
            horizon = 0.0
            # One date in the far future must not make every later change look old.
            if past := [row.o for row in rows if _seconds(row.o.value) < time.time() + 86_400]:
                latest = past[-1]
                marks[predicate] = f"{latest.datatype or ''} {latest.value}"
                horizon = _seconds(_earlier(latest.value))
            if changes:
                yield Update(changes, marks)
            recent = {row for row in (*recent, *rows) if _seconds(row.o.value) >= horizon}
            if _after(rows[-1]) == after:  # the server prints times more coarsely than it compares them
                break
            after = _after(rows[-1])
        self._seen[predicate] = recent


def _after(row: Row) -> str:
    """A filter for the rows that sort after `row`."""
    moment = _query_literal(row.o.value, row.o.datatype)
    return f"FILTER(?o > {moment} || (?o = {moment} && STR(?s) > {_query_literal(row.s.value)}))"


def _query_literal(text: str, datatype: str | None = None) -> str:
    """A value from the server, as query text. Some servers decode \\u before they parse, so none may occur."""
    quoted = literal(text.replace("\\", ""))
    return f"{quoted}^^{iri_list([datatype])}" if datatype else quoted


def _seconds(moment: str) -> float:
    return parse_timestamp(moment) or 0.0


def _earlier(moment: str) -> str:
    try:
        return (datetime.fromisoformat(moment) - OVERLAP).isoformat() if "T" in moment else moment
    except (ValueError, OverflowError):
        return moment
