"""One batch of link jobs."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

import orjson

from models.graph.terms import key_of
from models.graph.wording import name_from_iri
from models.linking.decisions import Link
from models.linking.expansion import Expansion
from models.linking.linking import link
from models.linking.ranked import RankedLinker
from workers.pipeline.desk import Desk
from workers.store import claims, documents, tasks
from workers.store.claims import Job
from workers.store.documents import Correction, Document
from workers.store.jobs import job_key
from workers.store.transaction import Row, Transaction, in_batches

DOCUMENTS_AT_A_TIME = 250
_SORTS = ("unknown", "person", "organisation", "place")


def method_of(desk: Desk, options: str) -> RankedLinker | Expansion:
    chosen = orjson.loads(options)
    return desk.linker if chosen is None else Expansion(**chosen)


def link_documents(desk: Desk, holder: str, claimed: Sequence[Job]) -> None:
    database = desk.context.database
    desk.index.catch_up()
    for batch in in_batches(claimed, DOCUMENTS_AT_A_TIME):
        keys = {job.id: job_key(job.submitted, "link") for job in batch}
        corrections = database.read(documents.corrections, keys.values())
        rows: dict[int, list[Row]] = {}
        for options, alike in groupby(database.read(documents.read, keys.values()), lambda each: each.options):
            group, method = list(alike), method_of(desk, options)
            name = "ranked" if isinstance(method, RankedLinker) else "query-expansion"
            found = link([each.text for each in group], [each.mentions for each in group], desk.index, method)
            for document, links in zip(group, found, strict=True):
                rows[document.key] = _rows(desk, document, links, name, corrections.get(document.key, []))
        database.write(_store, holder, keys, rows)


def _store(transaction: Transaction, holder: str, keys: dict[int, int], rows: dict[int, list[Row]]) -> None:
    held = claims.still_held(transaction, holder) & keys.keys()
    linked = documents.replace_links(
        transaction, [keys[each] for each in held], [row for each in held for row in rows[keys[each]]]
    )
    tasks.renew_digests(transaction, linked)
    claims.finish(transaction, held)


def to_rows(key: int, text: str, links: Sequence[Link], method: str) -> list[Row]:
    rows = []
    for (start, end), entry, confidence, sort, candidates in links:
        listed = orjson.dumps([(each.iri, each.title, round(score, 4)) for each, score in candidates]).decode()
        iri, label = (entry.iri, entry.title) if entry else (None, None)
        rows.append((key, start, end, text[start:end], iri, label, confidence, _SORTS[sort], method, listed))
    return rows


def _rows(desk: Desk, document: Document, links: list[Link], method: str, corrections: list[Correction]) -> list[Row]:
    key, text = document.key, document.text.replace("\0", "\ufffd")
    rows = to_rows(key, text, links, method)
    for start, end, uri in _placed(text, corrections):
        # Kept, so that a correction can be taken back.
        listed = next((row[-1] for row in rows if row[1:3] == (start, end)), "[]")
        rows = [row for row in rows if row[2] <= start or row[1] >= end]
        entry = desk.index.entries([key_of(uri)]).get(key_of(uri)) if uri else None
        label = entry.title if entry else uri and name_from_iri(uri)
        rows.append(
            (
                key,
                start,
                end,
                text[start:end],
                uri,
                label,
                1.0,
                _SORTS[entry.entity_type if entry else 0],
                "corrected",
                listed,
            )
        )
    return rows


def _placed(text: str, corrections: list[Correction]) -> Iterator[tuple[int, int, str | None]]:
    """A correction follows its words when the text is edited, and rests while they are gone."""
    for start, end, mention, occurrence, uri in corrections:
        if text[start:end] == mention:
            yield start, end, uri
        elif moved := next(islice(re.finditer(re.escape(mention), text), occurrence, None), None):
            yield *moved.span(), uri
