"""Links as rows of the database, with the user's corrections applied, and as records for output."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import orjson

from models.graph.terms import key_of
from models.graph.wording import name_from_iri
from workers.db.views import Record
from workers.linking.store.documents import Correction, LinkRow

if TYPE_CHECKING:
    from models.linking.knowledge_base import KnowledgeBase
    from models.linking.links import Link

_TYPE_NAMES = ("unknown", "person", "organisation", "place")


def storable(text: str) -> str:
    """Return `text` as mentions are cut from it. PostgreSQL cannot store U+0000."""
    return text.replace("\0", "\ufffd")


def to_rows(document_key: int, text: str, links: Sequence["Link"], method: str) -> list[LinkRow]:
    rows = []
    for link in links:
        start, end = link.span
        candidates = [(entry.iri, entry.title, round(score, 4)) for entry, score in link.candidates]
        row = LinkRow(
            document_key,
            start,
            end,
            mention=text[start:end],
            uri=link.entry.iri if link.entry else None,
            label=link.entry.title if link.entry else None,
            confidence=link.confidence,
            type=_TYPE_NAMES[link.entity_type],
            method=method,
            candidates=orjson.dumps(candidates).decode(),
        )
        rows.append(row)
    return rows


def apply_corrections(
    rows: list[LinkRow], document_key: int, text: str, corrections: Sequence[Correction], base: "KnowledgeBase"
) -> list[LinkRow]:
    """Put each correction in place of the links that it overlaps."""
    for start, end, uri in place_corrections(text, corrections):
        entry = base.entries([key_of(uri)]).get(key_of(uri)) if uri else None
        same_span = (row for row in rows if (row.start_offset, row.end_offset) == (start, end))
        corrected = LinkRow(
            document_key,
            start,
            end,
            mention=text[start:end],
            uri=uri,
            label=entry.title if entry else uri and name_from_iri(uri),
            confidence=1.0,
            type=_TYPE_NAMES[entry.entity_type if entry else 0],
            method="corrected",
            candidates=next((row.candidates for row in same_span), "[]"),  # kept, so that it can be taken back
        )
        rows = [*(row for row in rows if row.end_offset <= start or row.start_offset >= end), corrected]
    return rows


def place_corrections(text: str, corrections: Sequence[Correction]) -> Iterator[tuple[int, int, str | None]]:
    """A correction follows its words when the text is edited, and rests while they are gone."""
    for start, end, mention, occurrence, uri in corrections:
        if text[start:end] == mention:
            yield start, end, uri
        elif moved := next(islice(re.finditer(re.escape(mention), text), occurrence, None), None):
            yield *moved.span(), uri


def to_record(document_name: str, row: LinkRow) -> Record:
    """Return a link as in `report_links`, with its `candidates`."""
    fields = row._asdict()
    del fields["document_key"]
    candidates = [{"uri": uri, "label": label, "score": score} for uri, label, score in orjson.loads(row.candidates)]
    return {"document": document_name, **fields, "candidates": candidates}
