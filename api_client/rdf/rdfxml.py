"""RDF/XML, through rdflib because it honours a declared encoding."""

import codecs
from collections.abc import Iterator
from typing import IO, Any, cast
from urllib.parse import urljoin
from xml.sax import SAXParseException
from xml.sax.expatreader import ExpatLocator, ExpatParser

import rdflib
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.rdfxml import RDFXMLHandler

from api_client.rdf.syntax import BLOCK_BYTES, MAX_LINE_BYTES, MAX_NESTING, Quad, RdfError, literal


class _Sink(list[Quad]):
    """A stand-in for a graph, so that triples can be handed on as they are read."""

    def add(self, triple: tuple[Any, Any, Any]) -> None:
        self.append((_term(triple[0]), str(triple[1]), _term(triple[2]), ""))

    def bind(self, *_: object, **__: object) -> None:
        pass


def _term(node: rdflib.term.Node | str) -> str:
    if isinstance(node, rdflib.Literal):
        return literal(str(node), node.language)
    return f"_:{node}" if isinstance(node, rdflib.BNode) else str(node)


class _VerbatimHandler(RDFXMLHandler):
    """A handler that writes typed literals itself, and leaves the checking of IRIs to the reader.

    rdflib would rewrite "0042" as "42" and log a traceback for 30 February, and only global settings stop that.
    """

    def absolutize(self, uri: str) -> rdflib.URIRef:
        absolute = urljoin(self.current.base, uri)
        if uri.endswith("#") and not absolute.endswith("#"):  # urljoin drops an empty fragment
            absolute += "#"
        return str.__new__(rdflib.URIRef, absolute)  # the constructor logs a warning for an invalid IRI

    def property_element_start(self, name: Any, qname: Any, attrs: Any) -> None:
        super().property_element_start(name, qname, attrs)
        if isinstance(self.current.object, rdflib.Literal):  # parseType="Literal": gather its XML as plain text
            self.current.object = ""

    def property_element_end(self, name: Any, qname: Any) -> None:
        element = self.current
        if type(element.object) is str:
            element.object = literal(element.object, datatype=str(rdflib.RDF.XMLLiteral))
        elif element.object is None and element.data is not None and element.datatype is not None:
            element.object = literal(element.data, datatype=element.datatype)
        super().property_element_end(name, qname)


class _BoundedHandler(_VerbatimHandler):
    """A handler that refuses deep nesting, very long texts and HTML."""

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


class _Declaration:
    """The encoding that a document declares, to tell when its bytes are in another."""

    def __init__(self) -> None:
        self._encoding = "UTF-8"
        self._is_borne_out = False

    def note(self, version: str, encoding: str | None, standalone: int) -> None:
        self._encoding = encoding or self._encoding

    def check_not_utf8(self, block: bytes) -> None:
        """Refuse UTF-8 that is declared as a one-byte encoding, in which it would parse as garbled text."""
        if self._is_borne_out or self._encoding.upper().startswith("UTF") or block.isascii():
            return
        if _is_utf8(block):
            raise RdfError(f"it declares the encoding {self._encoding}, but is UTF-8; correct its XML declaration")
        self._is_borne_out = True

    def blame(self, block: bytes) -> str | None:
        """Return the reason that `block` did not parse, if it is the encoding."""
        if self._encoding.upper() == "UTF-8" and b"\0" not in block and not _is_utf8(block):
            return "it is not in the encoding UTF-8; name its real encoding in its XML declaration"
        return None


def _is_utf8(block: bytes) -> bool:
    """Whether `block` is UTF-8, apart from characters that its ends have cut."""
    try:
        codecs.utf_8_decode(block.lstrip(bytes(range(0x80, 0xC0))), "strict", False)
    except UnicodeDecodeError:
        return False
    return True


def read_rdfxml(stream: IO[bytes], base: str) -> Iterator[Quad]:
    """Parse a block at a time, resolving relative IRIs against `base`."""
    sink, declaration, block = _Sink(), _Declaration(), b""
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
        parser._parser.XmlDeclHandler = declaration.note
        while block := stream.read(BLOCK_BYTES):
            parser.feed(block)
            declaration.check_not_utf8(block)
            yield from sink
            sink.clear()
        parser.close()
    except SAXParseException as error:
        raise RdfError(declaration.blame(block) or error.getMessage(), error.getLineNumber()) from error
    except (ParserError, ValueError, LookupError) as error:
        raise RdfError(str(error), parser.getLineNumber()) from error
    yield from sink
