"""The service's results as an rdflib graph."""

from collections.abc import Iterable
from typing import Any

import pyoxigraph
from rdflib import BNode, Graph, Literal, URIRef

from api_client.provenance import RELATIONS, link_lines, type_as_ntriples
from api_client.records import Entity, Link, Pair


def to_graph(records: Iterable[object]) -> Graph:
    """The triples that cards, accepted pairs or links state. Predicted types are reified, and not stated."""
    return parse_ntriples(line for record in records for line in _lines(record))


def parse_ntriples(lines: Iterable[str]) -> Graph:
    graph = Graph()
    for triple in pyoxigraph.parse("\n".join(lines), pyoxigraph.RdfFormat.N_TRIPLES, lenient=True):
        graph.add((_node(triple.subject), _node(triple.predicate), _node(triple.object)))
    return graph


def _lines(record: object) -> list[str]:
    match record:
        case Entity(uri=uri):
            return [
                *(fact.path for fact in record.summary),
                *(type_as_ntriples(uri, row.type, row.confidence, row.origin) for row in record.types),
                *(f"<{uri}> <{RELATIONS[match.kind]}> <{match.match}> ." for match in record.matches),
            ]
        case Pair():
            return [f"<{record.uri}> <{RELATIONS[record.kind]}> <{record.match}> ."] if record.accepted else []
        case Link():
            return link_lines(getattr(record, "document", "text"), vars(record))
    raise TypeError(f"a {type(record).__name__} states no triples; cards, pairs and links do")


def _node(term: Any) -> URIRef | BNode | Literal:
    """A parsed term as rdflib's. Its own parser would rewrite literals such as "01"^^xsd:integer."""
    if isinstance(term, pyoxigraph.NamedNode):
        return URIRef(term.value)
    if isinstance(term, pyoxigraph.BlankNode):
        return BNode(term.value)
    is_typed = not term.language and term.datatype.value != "http://www.w3.org/2001/XMLSchema#string"
    return Literal(term.value, term.language, term.datatype.value if is_typed else None, normalize=False)
