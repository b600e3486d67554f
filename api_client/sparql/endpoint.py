"""SPARQL 1.1 SELECT queries whose answers are known to be whole."""

from collections.abc import Iterable
from urllib.parse import unquote_plus

import msgspec

from api_client import iris
from api_client.addresses import host_of
from api_client.errors import HostUnavailable, NeverWorks, NotFound, TryLater
from api_client.rdf import literal
from api_client.rdf.answers import refuse_if_unfinished
from api_client.web import Web

MAX_PAGED_ROWS = 1_000_000
_JSON_RESULTS = "application/sparql-results+json"
_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
_DATASET_PARAMETERS = ("default-graph-uri", "named-graph-uri")


class Value(msgspec.Struct, frozen=True, gc=False):
    """An RDF term in SPARQL's JSON results."""

    type: str
    value: str
    datatype: str | None = None
    language: str | None = msgspec.field(default=None, name="xml:lang")

    def term(self) -> str:
        """This value as a term of `api_client.rdf`."""
        if self.type == "uri":
            return self.value
        if self.type == "bnode":  # labels such as Virtuoso's nodeID://b1 are not valid in N-Triples
            return "_:" + self.value.encode().hex()
        return literal(self.value, self.language, self.datatype)


UNBOUND = Value("uri", "")


def server_label(blank_node: str) -> str:
    """The server's own label of a blank node that `Value.term` wrote."""
    return bytes.fromhex(blank_node.removeprefix("_:")).decode()


class Row(msgspec.Struct, frozen=True, gc=False):
    """A solution, with the variables that queries here select. Fixed fields decode three times faster than dicts."""

    s: Value = UNBOUND
    p: Value = UNBOUND
    o: Value = UNBOUND
    total: Value = UNBOUND


class _Results(msgspec.Struct):
    bindings: list[Row]


class _Document(msgspec.Struct):
    results: _Results


_decode = msgspec.json.Decoder(_Document).decode


class Capped(TryLater):
    """The server stopped at its row limit, after `rows` rows."""

    def __init__(self, host: str, rows: int) -> None:
        super().__init__("partial", f"{host} sent a partial answer, cut at {rows:,} rows", host)
        self.rows = rows


def iri_list(members: Iterable[str], separator: str = " ") -> str:
    """IRIs as query text. This is the only way into a query, and nothing that could leave `<>` passes."""
    members = list(members)
    if not iris.is_valid("all:" + "".join(members)):
        raise NeverWorks("bad_url", "an IRI holds characters that SPARQL does not allow")
    return "<" + f">{separator}<".join(members) + ">" if members else ""


class Endpoint:
    """A SPARQL endpoint at `url`, which may name graphs as `?default-graph-uri=IRI`."""

    def __init__(self, web: Web, url: str) -> None:
        self._web = web
        self.url = url
        self.host = host_of(url)
        self._post_url, self._dataset = _split_dataset(url)
        self.is_virtuoso = False
        """Whether the latest answer came from Virtuoso, which names itself in a header."""

    def values(self, variable: str, members: Iterable[str]) -> str:
        """A pattern that binds `variable` to each of these IRIs, in the form that this server joins first.

        Virtuoso answers ten times sooner when VALUES stands in a subquery. Blazegraph then scans its whole graph.
        """
        values = f"VALUES {variable} {{ {iri_list(members)} }}"
        return f"{{ SELECT {variable} WHERE {{ {values} }} }}" if self.is_virtuoso else values

    def select(self, query: str) -> list[Row]:
        """The rows that the server sends, which a row cap may have cut."""
        try:
            answer = self._web.post_form(self._post_url, _JSON_RESULTS, [("query", query), *self._dataset])
        except NotFound as error:
            raise NeverWorks("no_endpoint", f"{error}: no SPARQL endpoint is there", self.host) from error
        self.is_virtuoso = "virtuoso" in answer.headers.get("Server", "").lower()
        refuse_if_unfinished(answer)
        try:
            return _decode(answer.body).results.bindings
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            message = f"the answer of {self.host} is partial, or not SPARQL results in JSON"
            raise TryLater("partial", message, self.host) from error

    def select_whole(self, variables: str, pattern: str) -> list[Row]:
        """All solutions of `pattern`, or Capped.

        Servers cut answers silently, each at a size of its own. So the query also counts its
        solutions, in one more row: after a cut, either that row or some of those it counts are missing.
        """
        rows = self.select(
            f"SELECT {variables} ?total WHERE {{ {{ {pattern} }} UNION "
            f"{{ SELECT (COUNT(*) AS ?total) WHERE {{ {pattern} }} }} }}"
        )
        solutions = [row for row in rows if row.total is UNBOUND]
        totals = [row.total.value for row in rows if row.total is not UNBOUND]
        if totals != [str(len(solutions))]:
            raise Capped(self.host, len(rows))
        return solutions

    def select_all(self, variables: str, pattern: str, may_page: bool) -> list[Row]:
        """All solutions of `pattern`. Past a row cap they come in pages, or else Capped is raised."""
        try:
            return self.select_whole(variables, pattern)
        except Capped as cut:
            if not (may_page and cut.rows):
                raise
            return self._select_pages(variables, pattern, cut.rows)

    def _select_pages(self, variables: str, pattern: str, size: int) -> list[Row]:
        """All solutions of `pattern`, `size` rows a query, checked against their count."""
        distinct = f"SELECT DISTINCT {variables} WHERE {{ {pattern} }}"
        counted = self.select(f"SELECT (COUNT(*) AS ?total) WHERE {{ {distinct} }}")
        total = int(counted[0].total.value) if counted and counted[0].total.value.isdecimal() else -1
        if total > MAX_PAGED_ROWS:
            raise NeverWorks("too_large", f"{total:,} triples are over the limit of {MAX_PAGED_ROWS:,}", self.host)
        rows: list[Row] = []
        # Sorting in a subquery: Virtuoso refuses ORDER BY with a large OFFSET.
        ordered = f"SELECT {variables} WHERE {{ {{ {distinct} ORDER BY {variables} }} }}"
        while len(rows) < total and (page := self.select(f"{ordered} LIMIT {size} OFFSET {len(rows)}")):
            rows += page
        if len(set(rows)) != total:
            raise TryLater("partial", f"{self.host} sent partial pages that do not add up", self.host)
        return rows

    def sample(self) -> list[Row]:
        """The answer to the easiest of queries."""
        return self.select("SELECT ?s WHERE { ?s ?p ?o } LIMIT 1")

    def example_subject(self) -> str | None:
        """The IRI of something that the server describes: one with a label, if there is any."""
        for predicate in (f"<{_LABEL}>", "?p"):
            if rows := self.select(f"SELECT ?s WHERE {{ ?s {predicate} ?o FILTER(isIRI(?s)) }} LIMIT 1"):
                return rows[0].s.value
        return None

    def is_up(self) -> bool:
        """Whether the server answers the easiest of queries. Raises HostUnavailable if it asks for a pause."""
        try:
            self.sample()
        except HostUnavailable:
            raise
        except TryLater as error:
            return error.cause == "partial"
        return True


def _split_dataset(url: str) -> tuple[str, list[tuple[str, str]]]:
    """Take the protocol's parameters out of `url`, for the body of a form. Others, such as API keys, stay."""
    address, _, query = url.partition("?")
    kept, dataset = [], []
    for parameter in filter(None, query.split("&")):
        name, _, value = parameter.partition("=")
        if name in _DATASET_PARAMETERS:
            dataset.append((name, unquote_plus(value)))
        else:
            kept.append(parameter)
    return f"{address}?{'&'.join(kept)}" if kept else address, dataset
