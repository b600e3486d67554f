"""The SPARQL 1.1 protocol, and descriptions of entities from an endpoint."""

from api_client.sparql.endpoint import Endpoint, Row, Value, iri_list
from api_client.sparql.source import SparqlSource
from api_client.sparql.split_graph import SplitGraphSource

__all__ = ["Endpoint", "Row", "SparqlSource", "SplitGraphSource", "Value", "iri_list"]
