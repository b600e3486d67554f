"""Rendering templates. Whatever they show is escaped, and only web addresses become links."""

from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi.responses import HTMLResponse


def address(path: str, **query: object) -> str:
    """Build a link within the site, leaving out empty parameters."""
    return f"{path}?{urlencode({name: value for name, value in query.items() if value})}".removesuffix("?")


def _sentence(message: str) -> str:
    """Give a message the capital and the full stop that the command line does without."""
    first_word = message.partition(" ")[0]
    opening = (
        first_word.capitalize()
        if first_word.isalpha() and first_word != "kgbrief" and first_word.islower()
        else first_word
    )
    return opening + message.removeprefix(first_word) + ("" if message.endswith((".", "?")) else ".")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("workers.service"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals["address"] = address
_TEMPLATES.tests["web_address"] = lambda iri: iri.startswith(("http://", "https://"))
_TEMPLATES.filters["sentence"] = _sentence
_TEMPLATES.filters["number"] = "{:,}".format
# Only what a person has said is certain.
_TEMPLATES.filters["percent"] = lambda share: f"{min(share, 0.99):.0%}"


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)
