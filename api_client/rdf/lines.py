"""N-Triples and N-Quads, where a bad line need not cost its neighbours."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import IO

import pyoxigraph

from api_client import iris
from api_client.rdf.syntax import BLOCK_BYTES, MAX_LINE_BYTES, Quad, RdfError
from api_client.rdf.triple_terms import check_nesting, plain_quads

_POSITION = re.compile(r"^Parser error .*?: ")


def read_lines(stream: IO[bytes], on_bad_line: Callable[[RdfError], None]) -> Iterator[Quad]:
    """Parse a block of lines at a time, and a block with a fault line by line."""
    first_line = 1
    while block := stream.read(BLOCK_BYTES):
        rest = stream.readline(MAX_LINE_BYTES)
        block += rest
        if len(rest) == MAX_LINE_BYTES:
            raise RdfError(f"a line is longer than {MAX_LINE_BYTES:,} bytes", first_line + block.count(b"\n"))
        try:
            yield from _parse(block, lenient=False)
        except (SyntaxError, RdfError):
            for number, line in enumerate(block.splitlines(), first_line):
                try:
                    yield from _parse_line(line)
                except (SyntaxError, RdfError) as error:
                    on_bad_line(RdfError(_POSITION.sub("", str(error.args[0])), number))
        first_line += block.count(b"\n")


def _parse(block: bytes, lenient: bool) -> list[Quad]:
    check_nesting(io.BytesIO(block))
    return list(plain_quads(pyoxigraph.parse(block, pyoxigraph.RdfFormat.N_QUADS, lenient=lenient)))


def _parse_line(line: bytes) -> list[Quad]:
    """Parse one line, forgiving what real dumps are full of, such as `%zz`, if it can be written out again."""
    # Files joined with `cat` have a byte-order mark in the middle.
    quads = _parse(line.removeprefix(codecs.BOM_UTF8), lenient=True)
    for quad in quads:
        check_iris(quad)
    return quads


def check_iris(quad: Quad) -> None:
    """Raise RdfError for an IRI that could not be written between angle brackets."""
    for part in quad[:3]:
        if not part.startswith(('"', "_:")) and not iris.is_valid(part):
            raise RdfError(f"{part[:80]!r} is not a valid IRI")
