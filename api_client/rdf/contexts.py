"""Writing remote JSON-LD contexts into the documents that name them, since the parser opens no URL."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any
from urllib.parse import urljoin

from api_client.rdf import schema_org
from api_client.rdf.syntax import RdfError

ContextLoader = Callable[[str], bytes]
"""A function from the URL of a context to its document."""

MAX_CONTEXTS = 100
"""How many different contexts one document may name, directly or through others."""
MAX_CONTEXT_DEPTH = 10
MAX_INLINED_BYTES = 256 << 20
"""How much context may be written into one document, however often each is named."""
NODES_AT_A_TIME = 5000

MAY_NAME_A_CONTEXT = re.compile(rb'"@context"\s*:\s*["\[]|"@import"')


def refuse_context(url: str) -> bytes:
    """The loader for callers that have none."""
    raise RdfError(f"the remote @context {url} is never fetched here")


def with_contexts_inlined(document: bytes, base: str, load_context: ContextLoader) -> Iterator[bytes]:
    """Yield JSON-LD documents that together say what `document` does, and name no remote context."""
    parsed = _parse(document)
    nodes = parsed if isinstance(parsed, list) else [parsed]
    inliner = _Inliner(load_context)
    # A dump names its context in each record. Written once for many, it is also processed once.
    for context, run in groupby((node for node in nodes if isinstance(node, dict)), lambda node: node.get("@context")):
        inlined = inliner.context(context, base)
        members = [member for node in run for member in _members(node)]
        for start in range(0, len(members), NODES_AT_A_TIME):
            graph = inliner.node(members[start : start + NODES_AT_A_TIME], base)
            yield json.dumps({"@context": inlined, "@graph": graph}).encode()


def check_context(url: str, document: bytes) -> dict[str, Any]:
    """Parse the document of a context, or raise RdfError if it is none."""
    try:
        parsed = _parse(document)
    except RdfError as error:
        raise RdfError(f"the context {url} is not JSON: {error}") from error
    if not isinstance(parsed, dict) or "@context" not in parsed:
        raise RdfError(f"the context {url} has no @context member")
    return parsed


def _parse(document: bytes) -> Any:
    try:
        return json.loads(document)
    except json.JSONDecodeError as error:
        raise RdfError(error.msg, error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise RdfError(str(error)) from error


def _members(node: dict[str, Any]) -> list[Any]:
    """Return a top-level object without its context, or the members of one that only wraps a graph."""
    rest = {key: value for key, value in node.items() if key != "@context"}
    return rest["@graph"] if rest.keys() == {"@graph"} and isinstance(rest["@graph"], list) else [rest]


class _Inliner:
    """Replaces the references to contexts in one document, within the limits."""

    def __init__(self, load_context: ContextLoader) -> None:
        self._load_context = load_context
        self._loaded: dict[str, tuple[Any, int]] = {}
        """Each context with the size of its document, by URL."""
        self._inlined_bytes = 0

    def node(self, value: Any, base: str, depth: int = 0) -> Any:
        """Return any JSON value with the contexts in it inlined."""
        if isinstance(value, list):
            return [self.node(member, base, depth) for member in value]
        if not isinstance(value, dict) or "@value" in value:  # a JSON literal is data
            return value
        return {
            key: self.context(member, base, depth) if key == "@context" else self.node(member, base, depth)
            for key, member in value.items()
        }

    def context(self, value: Any, base: str, depth: int = 0) -> list[Any]:
        """Return the value of an `@context` as a list of definitions."""
        if isinstance(value, list):
            return [definition for member in value for definition in self.context(member, base, depth)]
        if isinstance(value, str):
            return self._remote(urljoin(base, value), depth + 1)
        own = self.node(value, base, depth)  # terms may have contexts of their own
        if isinstance(own, dict) and isinstance(own.get("@import"), str):
            imported = self._remote(urljoin(base, own.pop("@import")), depth + 1)
            own = {term: meaning for definition in (*imported, own) for term, meaning in (definition or {}).items()}
        return [own]

    def _remote(self, url: str, depth: int) -> list[Any]:
        if schema_org.URL.fullmatch(url):
            return [schema_org.CONTEXT]
        if depth > MAX_CONTEXT_DEPTH:
            raise RdfError(f"contexts are nested more than {MAX_CONTEXT_DEPTH} deep at {url}")
        if url not in self._loaded:
            if len(self._loaded) == MAX_CONTEXTS:
                raise RdfError(f"over {MAX_CONTEXTS} remote contexts in one document are not supported")
            document = self._load_context(url)
            self._loaded[url] = check_context(url, document)["@context"], len(document)
        context, size = self._loaded[url]
        self._inlined_bytes += size
        if self._inlined_bytes > MAX_INLINED_BYTES:
            raise RdfError(f"its contexts, written out, are longer than {MAX_INLINED_BYTES >> 20} MiB")
        definitions = self.context(context, url, depth)
        if not all(definition is None or isinstance(definition, dict) for definition in definitions):
            raise RdfError(f"the context {url} holds something other than definitions")
        # By the standard, a remote context cannot set the document's base.
        return [found and {key: found[key] for key in found if key != "@base"} for found in definitions]
