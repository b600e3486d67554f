"""One entry for all syntaxes. No parser here opens a URL or file that its input names."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import IO

import pyoxigraph

from api_client.rdf import owl
from api_client.rdf.contexts import ContextLoader, refuse_context
from api_client.rdf.json_ld import read_json_ld
from api_client.rdf.lines import check_iris, read_lines
from api_client.rdf.syntax import MAX_LINE_BYTES, Quad, RdfError, Triple
from api_client.rdf.triple_terms import check_nesting, plain_quads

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


def _stop(error: RdfError) -> None:
    raise error


def read_triples(
    stream: IO[bytes],
    syntax: str,
    base: str,
    on_bad_line: Callable[[RdfError], None] = _stop,
    load_context: ContextLoader = refuse_context,
) -> Iterator[Triple]:
    """The triples of all graphs in `stream`. See `read_quads`."""
    return (quad[:3] for quad in read_quads(stream, syntax, base, on_bad_line, load_context))


def read_quads(
    stream: IO[bytes],
    syntax: str,
    base: str,
    on_bad_line: Callable[[RdfError], None] = _stop,
    load_context: ContextLoader = refuse_context,
) -> Iterator[Quad]:
    """Read a seekable `stream` in bounded memory. `syntax` is one of the values of `EXTENSIONS`.

    A fault that the reader can step over goes to `on_bad_line`; any other raises RdfError.
    Remote JSON-LD contexts come from `load_context`, apart from that of schema.org, which is built in.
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
        quads = _read_document(stream, start, syntax, base, load_context)
    for quad in quads:
        try:
            check_iris(quad)
        except RdfError as error:
            on_bad_line(error)
        else:
            yield quad


def _read_document(
    stream: IO[bytes], start: int, syntax: str, base: str, load_context: ContextLoader
) -> Iterator[Quad]:
    try:
        if syntax == "turtle":
            check_nesting(stream)
            stream.seek(start)
            # The lenient mode keeps an IRI with a space for `check_iris` to report.
            yield from plain_quads(pyoxigraph.parse(stream, pyoxigraph.RdfFormat.TRIG, base_iri=base, lenient=True))
        else:
            yield from plain_quads(read_json_ld(stream, start, base, load_context))
    except SyntaxError as error:
        raise RdfError(re.sub(r"^Parser error .*?: ", "", error.msg), error.lineno) from error
    except MemoryError as error:
        raise RdfError(f"a term is longer than {MAX_LINE_BYTES:,} bytes") from error
