"""Views as RDF."""

from collections.abc import Callable, Iterable
from typing import IO

from api_client.rdf.syntax import literal
from models.graph.terms import to_ntriples
from models.graph.vocabulary import expand
from workers.errors import UsageError
from workers.store.reports import Record

_AS_TRIPLE: dict[str, Callable[[Record], str]] = {
    "report_summaries": lambda row: row["triple"],
    "report_types": lambda row: to_ntriples(row["uri"], expand("rdf:type"), row["type"]),
    "report_entities": lambda row: to_ntriples(row["uri"], expand("rdfs:label"), literal(row["label"])),
}


def write_turtle(view: str, records: Iterable[Record], output: IO[bytes]) -> None:
    """A triple a line, in full: some parsers rewrite the short forms of numbers."""
    if view not in _AS_TRIPLE:
        raise UsageError(f"{view} holds no triples; Turtle is for {', '.join(_AS_TRIPLE)}")
    output.writelines(f"{_AS_TRIPLE[view](record)}\n".encode() for record in records)
