"""The text that a reader sees on a web page."""

import re

from selectolax.lexbor import LexborHTMLParser

_OPENING = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype html|html|head|body)[\s>]", re.I | re.S)
_UNSEEN = "head, script, style, template, noscript, svg, iframe, nav, select, [hidden]"
_BLOCKS = (
    "address, article, aside, blockquote, caption, dd, div, dt, figcaption, footer, form, h1, h2, h3, h4, h5, h6, "
    "header, hr, li, main, ol, p, pre, section, td, th, ul"
)
_PARAGRAPH_BREAK = "\u2029"


def is_html(text: str) -> bool:
    """Whether a text opens as a whole web page does."""
    return _OPENING.match(text[:5000]) is not None


def visible_text(html: str) -> str:
    """Return a page's text without its menus, with an empty line between paragraphs."""
    page = LexborHTMLParser(html)
    for node in reversed(page.css(_UNSEEN)):
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_before(_PARAGRAPH_BREAK)
        node.insert_after(_PARAGRAPH_BREAK)
    for node in page.css("br"):
        node.insert_after(" ")
    text = page.body.text() if page.body else ""
    paragraphs = (" ".join(paragraph.split()) for paragraph in text.split(_PARAGRAPH_BREAK))
    return "\n\n".join(filter(None, paragraphs))
