"""The service's results as an rdflib graph."""

from collections.abc import Iterable
from typing import Any

import pyoxigraph
from rdflib import OWL, SKOS, Graph, Literal, URIRef

from api_client.predictions import type_as_ntriples
from api_client.records import Entity


def to_graph(entities: Iterable[Entity]) -> Graph:
    """The triples of the entities' summaries, with their types and their matches. Predicted types are reified."""
    graph = Graph()
    for entity in entities:
        lines = [fact.path for fact in entity.summary]
        lines += [type_as_ntriples(entity.uri, row.type, row.confidence, row.origin) for row in entity.types]
        for triple in pyoxigraph.parse("\n".join(lines), pyoxigraph.RdfFormat.N_TRIPLES, lenient=True):
            graph.add((_node(triple.subject), _node(triple.predicate), _node(triple.object)))
        for match in entity.matches:
            graph.add(
                (URIRef(entity.uri), SKOS.exactMatch if match.kind == "concept" else OWL.sameAs, URIRef(match.match))
            )
    return graph


def _node(term: Any) -> URIRef | Literal:
    """A parsed term as rdflib's. Its own parser would rewrite literals such as "01"^^xsd:integer."""
    if isinstance(term, pyoxigraph.NamedNode):
        return URIRef(term.value)
    is_typed = not term.language and term.datatype.value != "http://www.w3.org/2001/XMLSchema#string"
    return Literal(term.value, term.language, term.datatype.value if is_typed else None, normalize=False)
