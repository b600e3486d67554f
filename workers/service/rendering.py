"""Rendering templates. Whatever they show is escaped, and only web addresses become links."""

from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi.responses import HTMLResponse
from markupsafe import Markup, escape

from models.graph.terms import is_iri

CHARACTERS_ON_A_PAGE = 20_000


def address(path: str, **query: object) -> str:
    """Build a link within the site, leaving out empty parameters."""
    return f"{path}?{urlencode({name: value for name, value in query.items() if value})}".removesuffix("?")


def place_in_document(name: str, offset: int, **query: object) -> str:
    """Build a link to the mention that begins at `offset`, on the page of the document that has it."""
    return f"{address('/document', name=name, start=offset - offset % CHARACTERS_ON_A_PAGE, **query)}#at-{offset}"


def _counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def _sentence(message: str) -> str:
    """Give a message the capital and the full stop that the command line does without."""
    first_word = message.partition(" ")[0]
    if first_word.isalpha() and first_word.islower() and first_word != "kgbrief":
        message = message[0].upper() + message[1:]
    return message if message.endswith((".", "?")) else f"{message}."


def _verbatim(text: str) -> Markup:
    """A browser drops a bare carriage return, which would shift the offsets of what is selected after it."""
    return escape(text).replace("\r", Markup("&#13;"))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("workers.service"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(address=address, place_in_document=place_in_document, page_length=CHARACTERS_ON_A_PAGE)
_TEMPLATES.tests.update(iri=is_iri, web_address=lambda iri: iri.startswith(("http://", "https://")))
_TEMPLATES.filters.update(counted=_counted, sentence=_sentence, verbatim=_verbatim, number="{:,}".format)
_TEMPLATES.filters["share"] = "{:.0%}".format
# Only what a person has said is certain.
_TEMPLATES.filters["percent"] = lambda share: f"{min(share, 0.99):.0%}"


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)
