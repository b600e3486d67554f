"""Views as RDF."""

from collections.abc import Callable, Iterable
from typing import IO

import pyoxigraph

from api_client.rdf.syntax import literal
from models.graph.terms import to_ntriples
from models.graph.vocabulary import PREFIXES, expand
from workers.errors import UsageError
from workers.store.reports import Record
from workers.store.transaction import in_batches

_AS_TRIPLE: dict[str, Callable[[Record], str]] = {
    "report_summaries": lambda row: row["triple"],
    "report_types": lambda row: to_ntriples(row["uri"], expand("rdf:type"), row["type"]),
    "report_entities": lambda row: to_ntriples(row["uri"], expand("rdfs:label"), literal(row["label"])),
}


def write_turtle(view: str, records: Iterable[Record], output: IO[bytes]) -> None:
    if view not in _AS_TRIPLE:
        raise UsageError(f"{view} holds no triples; Turtle is for {', '.join(_AS_TRIPLE)}")
    blocks = ("\n".join(lines) for lines in in_batches(map(_AS_TRIPLE[view], records), 5000))
    triples = (
        quad.triple
        for block in blocks
        for quad in pyoxigraph.parse(block, pyoxigraph.RdfFormat.N_TRIPLES, lenient=True)
    )
    pyoxigraph.serialize(triples, output, pyoxigraph.RdfFormat.TURTLE, prefixes=PREFIXES)
