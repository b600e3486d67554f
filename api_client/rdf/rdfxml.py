"""RDF/XML, through rdflib because it honours a declared encoding."""

import logging
from collections.abc import Iterator
from typing import IO, Any, cast
from xml.sax import SAXParseException
from xml.sax.expatreader import ExpatLocator, ExpatParser

import rdflib
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.rdfxml import RDFXMLHandler

from api_client.rdf.syntax import BLOCK_BYTES, MAX_LINE_BYTES, MAX_NESTING, Quad, RdfError, literal

# rdflib would rewrite "0042" as "42", and log a traceback for 30 February.
rdflib.NORMALIZE_LITERALS = False
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


class _Sink(list[Quad]):
    """Takes the place of a graph, so that triples can be handed on as they are read."""

    def add(self, triple: tuple[Any, Any, Any]) -> None:
        self.append((_term(triple[0]), str(triple[1]), _term(triple[2]), ""))

    def bind(self, *_: object, **__: object) -> None:
        pass


def _term(node: rdflib.term.Node) -> str:
    if isinstance(node, rdflib.Literal):
        return literal(str(node), node.language, node.datatype and str(node.datatype))
    return f"_:{node}" if isinstance(node, rdflib.BNode) else str(node)


class _BoundedHandler(RDFXMLHandler):
    text_length = 0

    def startElementNS(self, name: Any, qname: Any, attrs: Any) -> None:
        if len(self.stack) > MAX_NESTING:
            raise RdfError(f"elements are nested more than {MAX_NESTING} deep")
        if len(self.stack) == 2 and name[1].lower() == "html":
            raise RdfError("this is HTML, not RDF")
        self.text_length = 0
        super().startElementNS(name, qname, attrs)

    def characters(self, content: str) -> None:
        self.text_length += len(content)
        if self.text_length > MAX_LINE_BYTES:
            raise RdfError(f"a text is longer than {MAX_LINE_BYTES:,} characters")
        super().characters(content)


def read_rdfxml(stream: IO[bytes], base: str) -> Iterator[Quad]:
    sink = _Sink()
    parser: Any = ExpatParser(namespaceHandling=True)
    parser._source.setPublicId(base)
    handler = _BoundedHandler(cast(rdflib.Graph, sink))
    handler.setDocumentLocator(ExpatLocator(parser))
    parser.setContentHandler(handler)
    try:
        parser.feed(b"")
        # rdflib joins the pieces of a text one by one, which takes minutes when entities make millions.
        parser._parser.buffer_size = BLOCK_BYTES
        parser._parser.buffer_text = True
        while block := stream.read(BLOCK_BYTES):
            parser.feed(block)
            yield from sink
            sink.clear()
        parser.close()
    except SAXParseException as error:
        raise RdfError(error.getMessage(), error.getLineNumber()) from error
    except (ParserError, ValueError, LookupError) as error:
        raise RdfError(str(error), parser.getLineNumber()) from error
    yield from sink
