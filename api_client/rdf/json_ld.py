"""JSON-LD, with limits on what the parser is slow at."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import IO

import pyoxigraph
from pyoxigraph import RdfFormat

from api_client.rdf.contexts import MAY_NAME_A_CONTEXT, ContextLoader, with_contexts_inlined
from api_client.rdf.syntax import BLOCK_BYTES, MAX_NESTING, RdfError

MAX_UNORDERED_BYTES = 64 << 20
MAX_BYTES_WITH_REMOTE_CONTEXT = 256 << 20

# A string, whole or cut by the end of the block.
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+(?:"|(\\?)\Z)', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_WIKIBASE_JSON = re.compile(rb'\A\s*\{\s*"entities"\s*:\s*\{\s*"[A-Z]\d|"type"\s*:\s*"(?:item|property|lexeme)"')


def read_json_ld(stream: IO[bytes], start: int, base: str, load_context: ContextLoader) -> Iterator[pyoxigraph.Quad]:
    """Parse the document that begins at `start`. Raises SyntaxError or RdfError."""
    _refuse_wikibase_json(stream.read(BLOCK_BYTES))
    stream.seek(start)
    names_a_context = _scan(stream)
    size = stream.tell()
    stream.seek(start)
    if names_a_context and size <= MAX_BYTES_WITH_REMOTE_CONTEXT:
        for document in with_contexts_inlined(stream.read(), base, load_context):
            try:
                yield from pyoxigraph.parse(document, RdfFormat.JSON_LD, base_iri=base)
            except SyntaxError as error:
                error.lineno = None  # which is a line of the rewritten document
                raise
    elif size <= MAX_UNORDERED_BYTES:
        yield from pyoxigraph.parse(stream, RdfFormat.JSON_LD, base_iri=base)
    else:
        yield from _read_in_streaming_order(stream, base)


def _read_in_streaming_order(stream: IO[bytes], base: str) -> Iterator[pyoxigraph.Quad]:
    """Parse without holding the whole document, which needs `@context` and `@type` first in each object."""
    try:
        yield from pyoxigraph.parse(stream, RdfFormat.STREAMING_JSON_LD, base_iri=base)
    except SyntaxError as error:
        if "LoadDocumentCallback" in error.msg:
            limit = MAX_BYTES_WITH_REMOTE_CONTEXT >> 20
            error.msg = f"a remote @context is not supported in JSON-LD of over {limit} MiB; split the file"
        else:
            error.msg += f" (JSON-LD over {MAX_UNORDERED_BYTES >> 20} MiB must be in streaming order)"
        raise


def _refuse_wikibase_json(start: bytes) -> None:
    is_wikibase = _WIKIBASE_JSON.search(start[:4096]) and (b'"labels"' in start or b'"claims"' in start)
    if is_wikibase and b'"@context"' not in start:
        raise RdfError(
            "this is Wikidata's own JSON, which is not supported; "
            "take its RDF instead, such as Special:EntityData/Q42.ttl or a .nt dump"
        )


def _scan(stream: IO[bytes]) -> bool:
    """Read to the end, and return whether a remote context may be named.

    Deep nesting is refused, since the parser's time grows with the cube of the depth.
    """
    depth, open_string, earlier_end, names_a_context = 0, b"", b"", False
    while block := stream.read(BLOCK_BYTES):
        names_a_context = names_a_context or bool(MAY_NAME_A_CONTEXT.search(earlier_end + block))
        earlier_end = block[-1024:]
        pieces = _STRING.split(open_string + block)
        outside = b"".join(pieces[::2])
        # The pattern's group is None for a whole string. For a cut one it is the pending backslash, or empty.
        pending_escape = pieces[-2] if len(pieces) > 1 else None
        open_string = b"" if pending_escape is None else b'"' + pending_escape
        steps = (1 if bracket in b"[{" else -1 for bracket in outside.translate(None, _NOT_BRACKETS))
        depths = list(accumulate(steps, initial=depth))
        if max(depths) > MAX_NESTING:
            raise RdfError(f"JSON is nested more than {MAX_NESTING} deep")
        depth = depths[-1]
    return names_a_context
