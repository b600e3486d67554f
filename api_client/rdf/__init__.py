"""Reading RDF syntaxes into triples of strings.

An IRI is its bare text, a blank node starts with `_:`, and a literal is written as in N-Triples.
"""

from api_client.rdf.reader import EXTENSIONS, read_quads, read_triples
from api_client.rdf.syntax import Quad, RdfError, Triple, guess_syntax, literal

__all__ = ["EXTENSIONS", "Quad", "RdfError", "Triple", "guess_syntax", "literal", "read_quads", "read_triples"]
