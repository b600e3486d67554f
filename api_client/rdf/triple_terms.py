"""RDF 1.2's triple terms. Statements about statements are left out, and the plain triples are kept."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

import pyoxigraph

from api_client.rdf.syntax import BLOCK_BYTES, MAX_NESTING, Quad, RdfError, term

_END = b")>>"
# A triple term can only be the last part of another, so the ends of nested ones follow each other.
_RUN_OF_ENDS = re.compile(rb"(?:\)>>(?:\s|#[^\r\n]*+)*+)++")


def plain_quads(quads: Iterable[pyoxigraph.Quad]) -> Iterator[Quad]:
    """Yield as strings the quads whose object is not a triple term."""
    for quad in quads:
        value = quad.object
        if not isinstance(value, pyoxigraph.Triple):
            yield term(quad.subject), quad.predicate.value, term(value), term(quad.graph_name)


def check_nesting(stream: IO[bytes]) -> None:
    """Refuse deeply nested triple terms, on which the parser overflows its stack."""
    carried = b""
    while block := stream.read(BLOCK_BYTES):
        text = carried + block
        carried = text[-2:]  # which may begin an end
        for run in _RUN_OF_ENDS.finditer(text):
            depth = run[0].count(_END)
            if depth > MAX_NESTING:
                raise RdfError(f"triple terms are nested more than {MAX_NESTING} deep")
            rest = text[run.end() :]
            if len(rest) < len(_END):
                is_in_comment = not rest and b"#" in run[0].splitlines(keepends=True)[-1] and text[-1:] not in b"\r\n"
                carried = _END * depth + (b"#" if is_in_comment else rest)
