"""One entry for all syntaxes. No parser here opens a URL or file that its input names."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from itertools import accumulate
from typing import IO

import pyoxigraph
from pyoxigraph import RdfFormat

from api_client.rdf import owl
from api_client.rdf.lines import check_iris, read_lines
from api_client.rdf.syntax import BLOCK_BYTES, MAX_LINE_BYTES, MAX_NESTING, Quad, RdfError, Triple, term

EXTENSIONS = {
    ".nt": "lines",
    ".ntriples": "lines",
    ".nq": "lines",
    ".nquads": "lines",
    ".ttl": "turtle",
    ".turtle": "turtle",
    ".n3": "turtle",
    ".trig": "turtle",
    ".rdf": "xml",
    ".rdfs": "xml",
    ".xml": "xml",
    ".jsonld": "json-ld",
    ".json": "json-ld",
    **owl.EXTENSIONS,
}
MAX_TRIPLE_TERMS = 1000
MAX_UNORDERED_JSON_BYTES = 64 << 20

# A string, whole or cut by the end of the block.
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+(?:"|(\\?)\Z)', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def _stop(error: RdfError) -> None:
    raise error


def read_triples(
    stream: IO[bytes], syntax: str, base: str, on_bad_line: Callable[[RdfError], None] = _stop
) -> Iterator[Triple]:
    """The triples of all graphs in `stream`. See `read_quads`."""
    return (quad[:3] for quad in read_quads(stream, syntax, base, on_bad_line))


def read_quads(
    stream: IO[bytes], syntax: str, base: str, on_bad_line: Callable[[RdfError], None] = _stop
) -> Iterator[Quad]:
    """Read a seekable `stream` in bounded memory. `syntax` is one of the values of `EXTENSIONS`.

    A fault that the reader can step over goes to `on_bad_line`; any other raises RdfError.
    """
    start = len(BOM_UTF8) if stream.read(len(BOM_UTF8)) == BOM_UTF8 else 0
    stream.seek(start)
    if syntax == "lines":
        yield from read_lines(stream, on_bad_line)
        return
    if syntax in owl.EXTENSIONS.values():
        yield from read_lines(BytesIO(owl.to_ntriples(stream, syntax, base)), on_bad_line)
        return
    if syntax == "xml":
        from api_client.rdf.rdfxml import read_rdfxml  # rdflib is slow to import

        quads = read_rdfxml(stream, base)
    else:
        quads = _read_document(stream, start, syntax, base)
    for quad in quads:
        try:
            check_iris(quad)
        except RdfError as error:
            on_bad_line(error)
        else:
            yield quad


def _read_document(stream: IO[bytes], start: int, syntax: str, base: str) -> Iterator[Quad]:
    def parse(form: RdfFormat) -> Iterator[pyoxigraph.Quad]:
        stream.seek(start)
        # Turtle's lenient mode keeps an IRI with a space for `check_iris` to report.
        return pyoxigraph.parse(stream, form, base_iri=base, lenient=form == RdfFormat.TRIG)

    try:
        if syntax == "turtle":
            _check_triple_terms(stream)
            form = RdfFormat.TRIG
        else:
            _check_json_nesting(stream)
            form = _json_ld_form(parse, size=stream.tell())
        for quad in parse(form):
            yield term(quad.subject), quad.predicate.value, term(quad.object), term(quad.graph_name)
    except SyntaxError as error:
        reason = re.sub(r"^Parser error .*?: ", "", error.msg)
        if "LoadDocumentCallback" in reason:
            reason = "a remote @context is never fetched; put the context into the document"
        raise RdfError(reason, error.lineno) from error
    except MemoryError as error:
        raise RdfError(f"a term is longer than {MAX_LINE_BYTES:,} bytes") from error


def _json_ld_form(parse: Callable[[RdfFormat], Iterator[pyoxigraph.Quad]], size: int) -> RdfFormat:
    """Choose the JSON-LD parser. One holds the whole document; the other needs `@context` and `@type` first."""
    if size <= MAX_UNORDERED_JSON_BYTES:
        return RdfFormat.JSON_LD
    try:
        for _ in parse(RdfFormat.STREAMING_JSON_LD):
            pass
    except SyntaxError as error:
        error.msg += f" (JSON-LD over {MAX_UNORDERED_JSON_BYTES >> 20} MiB must be in streaming order)"
        raise
    return RdfFormat.STREAMING_JSON_LD


def _check_triple_terms(stream: IO[bytes]) -> None:
    """Refuse many triple terms, since the parser overflows its stack when they are deeply nested."""
    if sum(block.count(b"<<(") for block in iter(partial(stream.read, BLOCK_BYTES), b"")) > MAX_TRIPLE_TERMS:
        raise RdfError("RDF 1.2 triple terms are not supported")


def _check_json_nesting(stream: IO[bytes]) -> None:
    """Refuse deep nesting, since the parser's time grows with the cube of the depth."""
    depth, open_string = 0, b""
    while block := stream.read(BLOCK_BYTES):
        pieces = _JSON_STRING.split(open_string + block)
        outside = b"".join(pieces[::2])
        # The pattern's group is None for a whole string. For a cut one it is the pending backslash, or empty.
        pending_escape = pieces[-2] if len(pieces) > 1 else None
        open_string = b"" if pending_escape is None else b'"' + pending_escape
        steps = (1 if bracket in b"[{" else -1 for bracket in outside.translate(None, _NOT_BRACKETS))
        depths = list(accumulate(steps, initial=depth))
        if max(depths) > MAX_NESTING:
            raise RdfError(f"JSON is nested more than {MAX_NESTING} deep")
        depth = depths[-1]
