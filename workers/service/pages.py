"""The web page. It has no scripts: each form posts, and is sent on to the page that shows the outcome."""

import time
from collections.abc import Collection

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from pydantic import BaseModel

from models.graph.terms import key_of
from workers.context import Context
from workers.inputs.documents import typed_document
from workers.inputs.uris import is_uri, named
from workers.operations import digesting, inspecting, linking, submitting
from workers.service.asking import Count, Fields, Name, SeldomCatalogue, TheContext
from workers.service.rendering import address, render
from workers.store import backlog, documents, entities, throughput, tombstones

RESULTS, MENTIONS, FAILURES = 12, 20, 50
CHARTED_MINUTES = 30
CHARACTERS_SHOWN = 20_000
WAIT_SECONDS = 5
router = APIRouter(include_in_schema=False)


class Correction(BaseModel):
    name: Name
    start: int
    end: int
    shown_from: Count = 0
    choice: Name = "NIL"
    other: Name = ""


class Retry(BaseModel):
    cause: Name | None = None
    host: Name | None = None


def _once_done(context: Context, keys: Collection[int], destination: str) -> Response:
    """Most jobs end within a moment. If not, the next page says that it is waiting."""
    gives_up, under_way = time.monotonic() + WAIT_SECONDS, {"queued", "running", "held"}
    while under_way.intersection(context.database.read(backlog.count_states, keys)) and time.monotonic() < gives_up:
        time.sleep(0.02)
    return RedirectResponse(destination, 303)


@router.get("/")
def search(context: TheContext, q: Name = "", skip: Count = 0) -> HTMLResponse:
    database = context.database
    if q.strip():
        cards = inspecting.search(context, q, skip, RESULTS + 1)
    else:
        cards = database.read(entities.cards, database.read(entities.latest, RESULTS))
    has_more = len(cards) > RESULTS
    return render(
        "search.html", q=q.strip(), is_uri=is_uri(q), cards=cards[:RESULTS], next_skip=has_more and skip + RESULTS
    )


@router.get("/entity")
def entity(context: TheContext, catalogue: SeldomCatalogue, uri: Name) -> HTMLResponse:
    database, card = context.database, catalogue.card(uri)
    iri = card["uri"] if card else named(uri).uri
    return render(
        "entity.html",
        200 if card else 404,
        uri=iri,
        card=card,
        shown=CHARACTERS_SHOWN,
        is_gone=bool(database.read(tombstones.among, [key_of(iri)])),
        job=database.read(backlog.outcome, "entity", iri),
        digest_job=database.read(backlog.outcome, "digest", iri),
        mentions=linking.mentions_in_context(context, iri, MENTIONS),
    )


@router.post("/entity")
def submit(context: TheContext, fields: Fields) -> Response:
    submission = named(fields.get("uri", ""))
    return _once_done(context, submitting.submit(context, [submission]), address("/entity", uri=submission.submitted))


@router.post("/digest")
def digest(context: TheContext, fields: Fields) -> Response:
    subject = digesting.of_entity(context, fields.get("uri", ""))
    return _once_done(context, digesting.submit(context, [subject]), address("/entity", uri=subject.name) + "#digest")


@router.get("/link")
def paste() -> HTMLResponse:
    return render("paste.html")


@router.post("/link")
def link(context: TheContext, fields: Fields) -> Response:
    text = fields.get("text", "").replace("\r\n", "\n")  # a browser's line ends, and not the writer's
    document = typed_document(text)
    return _once_done(context, linking.submit(context, [document]), address("/document", name=document.name))


@router.get("/document")
def document(context: TheContext, name: Name, start: Count = 0) -> HTMLResponse:
    """A long document is shown a stretch at a time."""
    stored = context.database.read(documents.find, name)
    pieces, reached = [], start
    for each in linking.links_of(context, {stored.key: name}):
        if reached <= each["start_offset"] < start + CHARACTERS_SHOWN:
            pieces.append((stored.text[reached : each["start_offset"]], each))
            reached = each["end_offset"]
    end = max(reached, start + CHARACTERS_SHOWN)
    return render(
        "document.html",
        name=name,
        job=context.database.read(backlog.outcome, "link", name),
        start=start,
        pieces=pieces,
        rest=stored.text[reached:end],
        next_start=end < len(stored.text) and end,
    )


@router.post("/document")
def correct(context: TheContext, fields: Fields) -> Response:
    asked = Correction.model_validate(fields)
    uri = asked.other.strip() or asked.choice
    keys = linking.correct(
        context, asked.name, (asked.start, asked.end), None if uri == "NIL" else inspecting.uri_for(context, uri)
    )
    page = address("/document", name=asked.name, start=asked.shown_from)
    return _once_done(context, keys, f"{page}#at-{asked.start}")


@router.get("/queue")
def queue(context: TheContext, requeued: Count | None = None) -> HTMLResponse:
    minutes = context.database.read(throughput.by_minute, CHARTED_MINUTES)
    return render("queue.html", status=inspecting.status(context), minutes=minutes, requeued=requeued, most=FAILURES)


@router.post("/queue")
def retry(context: TheContext, fields: Fields) -> Response:
    asked = Retry.model_validate(fields)
    return RedirectResponse(f"/queue?requeued={submitting.retry(context, (), asked.host, asked.cause)}", 303)
