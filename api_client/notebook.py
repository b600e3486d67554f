"""Cards, linked texts and tables as HTML for Jupyter. All text is escaped, and only web addresses become links."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from api_client.predictions import PREDICTED_ORIGINS

if TYPE_CHECKING:
    from api_client.records import Entity, EntityType, Link

MOST_CARDS = 12
MOST_ROWS = 30
MOST_CHARACTERS = 20_000
# Colours are translucent, so that they suit light and dark themes.
_CARD = "display:inline-block;vertical-align:top;width:22em;margin:.3em;padding:.7em 1em;border:1px solid #8886"
_FAINT = "opacity:.7"
_LEFT = "text-align:left;vertical-align:top;background:none"


def card(entity: "Entity") -> str:
    """Show an entity's name, type, description and facts."""
    heading = f"<strong>{_link(entity.uri, entity.label)}</strong>"
    if entity.types:
        heading += f' <span style="{_FAINT}">{escape(_type_name(entity.types[0]))}</span>'
    if entity.description:
        heading += f"<div>{escape(entity.description)}</div>"
    last_of_label = {fact.predicate_label: fact for fact in entity.summary}
    rows = []
    for fact in entity.summary:
        value = _link(fact.value, fact.value_label)
        if fact.other_values and last_of_label[fact.predicate_label] is fact:
            value += f' <span style="{_FAINT}">(+{fact.other_values:,} more)</span>'
        label = f'<td style="{_LEFT};{_FAINT}">{escape(fact.predicate_label)}</td>'
        rows.append(f'<tr style="background:none">{label}<td style="{_LEFT}">{value}</td></tr>')
    return _as_text(f'<div style="{_CARD};border-radius:.5em">{heading}<table>{"".join(rows)}</table></div>')


def cards(entities: Sequence["Entity"]) -> str:
    return "".join(map(card, entities[:MOST_CARDS])) + _rest(len(entities) - MOST_CARDS, "cards")


def linked_text(text: str, links: Sequence["Link"]) -> str:
    """Show a text with its mentions marked. Pointing at one gives its entity and confidence."""
    pieces, shown_up_to = [], 0
    for link in sorted(links, key=lambda link: link.start_offset):
        if link.start_offset < shown_up_to or link.end_offset > MOST_CHARACTERS:
            continue
        about = escape(f"{link.label or 'not in the graph'} ({link.confidence:.0%})")
        colour = "#4a90d944" if link.uri else "#8883"
        mention = _link(link.uri or "", text[link.start_offset : link.end_offset])
        pieces.append(escape(text[shown_up_to : link.start_offset]))
        pieces.append(f'<mark title="{about}" style="background:{colour};color:inherit">{mention}</mark>')
        shown_up_to = link.end_offset
    pieces.append(escape(text[shown_up_to:MOST_CHARACTERS]))
    shown = f'<div style="white-space:pre-wrap;line-height:1.7">{"".join(pieces)}</div>'
    return _as_text(shown) + _rest(len(text) - MOST_CHARACTERS, "characters")


def table(rows: Sequence[Mapping[str, Any]], total: int) -> str:
    """Show the first `rows` of so many in all."""
    if not rows:
        return "<p>No results.</p>"
    head = "".join(f"<th>{escape(column)}</th>" for column in rows[0])
    body = "".join(f"<tr>{''.join(map(_cell, row.values()))}</tr>" for row in rows)
    return _as_text(f"<table><tr>{head}</tr>{body}</table>") + _rest(total - len(rows), "rows")


def _cell(value: Any) -> str:
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return f"<td>{escape(text)}</td>"


def _type_name(row: "EntityType") -> str:
    return f"{row.type_label}? {min(row.confidence, 0.99):.0%}" if row.origin in PREDICTED_ORIGINS else row.type_label


def _link(iri: str, text: str) -> str:
    if not iri.startswith(("http://", "https://")):
        return escape(text)
    return f'<a href="{escape(iri)}" rel="noreferrer">{escape(text)}</a>'


def _as_text(html: str) -> str:
    """Keep Jupyter from reading what stands between two dollar signs as a formula."""
    return f'<span class="tex2jax_ignore mathjax_ignore">{html}</span>'


def _rest(count: int, things: str) -> str:
    return f'<p style="{_FAINT}">and {count:,} more {things}</p>' if count > 0 else ""
