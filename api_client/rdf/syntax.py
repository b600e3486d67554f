"""What the readers of all syntaxes share: terms, errors and limits."""

import re

import pyoxigraph

Triple = tuple[str, str, str]
Quad = tuple[str, str, str, str]
"""A triple and the name of its graph, which is empty for the default graph."""

MAX_NESTING = 128
MAX_LINE_BYTES = 16 << 20
BLOCK_BYTES = 1 << 20

LEAD = rb"(?:\xef\xbb\xbf)?\s*+"
"""A pattern for what may come before a document's content: a byte-order mark and white space."""
_XML = re.compile(LEAD + rb"(?:<\?xml|<!|<[\w.:-]+\s)|\xff\xfe|\xfe\xff")
_JSON = re.compile(LEAD + rb'(?:\{\s*["}]|\[\s*(?:\{|\]\s*$))')
_TURTLE = re.compile(LEAD + rb"(?:[<#@\[({]|_:|(?i:prefix|base)\s|$)")


class RdfError(ValueError):
    """Input that is not the RDF that it should be."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {reason}" if line else reason)


def guess_syntax(start: bytes) -> str | None:
    """The syntax of a document that begins so, for when its name or label cannot be trusted."""
    guesses = (("xml", _XML), ("json-ld", _JSON), ("turtle", _TURTLE))
    return next((syntax for syntax, pattern in guesses if pattern.match(start)), None)


def literal(text: str, language: str | None = None, datatype: str | None = None) -> str:
    """A literal in N-Triples, with its text unchanged whether or not it suits its datatype."""
    needs_no_escape = text.isprintable() and '"' not in text and "\\" not in text
    quoted = f'"{text}"' if needs_no_escape else str(pyoxigraph.Literal(text))
    if language:
        return f"{quoted}@{language.lower()}"
    if datatype and datatype != "http://www.w3.org/2001/XMLSchema#string":
        return f"{quoted}^^<{datatype}>"
    return quoted


def term(node: object) -> str:
    """A node of pyoxigraph's as a string. The default graph is the empty string."""
    if isinstance(node, pyoxigraph.NamedNode):
        return node.value
    return "" if isinstance(node, pyoxigraph.DefaultGraph) else str(node)
