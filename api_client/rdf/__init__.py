"""Reading RDF syntaxes into triples of strings.

An IRI is its bare text, a blank node starts with `_:`, and a literal is written as in N-Triples.
"""

from api_client.rdf.reader import EXTENSIONS, read_triples
from api_client.rdf.syntax import RdfError, Triple, guess_syntax

__all__ = ["EXTENSIONS", "RdfError", "Triple", "guess_syntax", "read_triples"]
