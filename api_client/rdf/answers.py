"""RDF that a server sent, whatever it called it."""

import io
import re

from api_client.addresses import host_of
from api_client.errors import NeverWorks, TryLater
from api_client.rdf.contexts import ContextLoader, refuse_context
from api_client.rdf.reader import read_quads
from api_client.rdf.syntax import LEAD, Quad, RdfError, guess_syntax
from api_client.web import Answer

ACCEPT = (
    "application/n-triples, text/turtle;q=0.9, application/n-quads;q=0.8, application/trig;q=0.8, "
    "application/rdf+xml;q=0.7, application/ld+json;q=0.6, */*;q=0.1"
)
_HTML = re.compile(
    LEAD + rb"(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body|div|p|h1|script)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
# Faults that a whole, uncut document would have too.
_PERMANENT_FAULTS = re.compile(r"nested more|longer than|not supported|the context|amplification|HTML")


def refuse_if_unfinished(answer: Answer) -> None:
    """Raise for a web page in place of data, and for an answer that its server marks as incomplete."""
    host = host_of(answer.url)
    if _HTML.match(answer.body[:4096]):
        raise NeverWorks("not_rdf", f"{host} sent HTML instead of RDF", host)
    if "X-SQL-State" in answer.headers:
        raise TryLater("partial", f"{host} ran out of time and sent a partial answer", host)


def read_answer(answer: Answer, load_context: ContextLoader = refuse_context) -> list[Quad]:
    """Parse all of an answer, or raise: a line that does not parse may be where the server gave up."""
    refuse_if_unfinished(answer)
    host = host_of(answer.url)
    syntax = guess_syntax(answer.body[:4096])
    if syntax == "turtle" and "quads" in answer.headers.get("Content-Type", ""):
        syntax = "lines"
    if syntax is None:
        kind = "HTML" if "html" in answer.headers.get("Content-Type", "") else "something else"
        raise NeverWorks("not_rdf", f"{host} sent {kind} instead of RDF", host)
    try:
        return _read(answer, syntax, load_context)
    except RdfError as error:
        if _PERMANENT_FAULTS.search(str(error)):
            raise NeverWorks("not_rdf", f"cannot read the answer of {host}: {error}", host) from error
        raise TryLater("partial", f"the answer of {host} is partial or broken: {error}", host) from error


def _read(answer: Answer, syntax: str, load_context: ContextLoader) -> list[Quad]:
    stream = io.BytesIO(answer.body)
    if syntax == "lines":
        return list(read_quads(stream, syntax, answer.url))
    try:
        # Here a fault that can be stepped over is an invalid IRI, which no retry would mend.
        return list(read_quads(stream, syntax, answer.url, lambda _: None, load_context))
    except RdfError as error:
        if syntax != "turtle":
            raise
        try:
            return _read(answer, "lines", load_context)  # N-Quads look like Turtle at first
        except RdfError:
            raise error from None
