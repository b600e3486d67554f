"""The routes of the web page. It has no scripts: each form posts, and is sent on to the page that shows the outcome."""

from collections.abc import Collection

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from pydantic import BaseModel

from workers.context import Context
from workers.digests import requests as digests
from workers.enrichment import cards, submitting
from workers.inputs.documents import typed_document
from workers.inputs.uris import is_uri, require_uri
from workers.linking import corrections, documents
from workers.linking.search import search_cards
from workers.monitoring.status import read_status
from workers.queue import reports
from workers.queue.job import ENTITY
from workers.queue.waiting import wait_briefly
from workers.service.dependencies import ContextParam, Count, FormFields, Name, SharedCatalogue
from workers.service.rendering import address, render

RESULTS_ON_A_PAGE = 12
MENTIONS_SHOWN = 20
FAILURES_SHOWN = 50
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
    """Redirect when these jobs have ended. Most do within a moment; if not, the next page says that it is waiting."""
    wait_briefly(context, keys, WAIT_SECONDS)
    return RedirectResponse(destination, 303)


@router.get("/")
def search(context: ContextParam, catalogue: SharedCatalogue, q: Name = "", skip: Count = 0) -> HTMLResponse:
    size = RESULTS_ON_A_PAGE
    found = search_cards(context, catalogue, q, skip, size + 1) if q.strip() else cards.examples(context, size)
    next_skip = skip + size if len(found) > size else None
    return render("search.html", q=q.strip(), is_uri=is_uri(q), cards=found[:size], next_skip=next_skip)


@router.get("/entity")
def entity(context: ContextParam, catalogue: SharedCatalogue, uri: Name) -> HTMLResponse:
    card = catalogue.card(uri)
    iri = card["uri"] if card else require_uri(uri).uri
    return render(
        "entity.html",
        200 if card else 404,
        uri=iri,
        card=card,
        shown=CHARACTERS_SHOWN,
        is_gone=cards.is_gone(context, iri),
        job=reports.job_status(context, ENTITY, iri),
        digest_job=reports.job_status(context, digests.KIND, iri),
        mentions=documents.mentions_in_context(context, iri, MENTIONS_SHOWN),
    )


@router.post("/entity")
def submit(context: ContextParam, fields: FormFields) -> Response:
    submission = require_uri(fields.get("uri", ""))
    return _once_done(context, submitting.submit(context, [submission]), address("/entity", uri=submission.submitted))


@router.post("/digest")
def digest(context: ContextParam, fields: FormFields) -> Response:
    subject = digests.of_entity(context, fields.get("uri", ""))
    return _once_done(context, digests.submit(context, [subject]), address("/entity", uri=subject.name) + "#digest")


@router.get("/link")
def paste() -> HTMLResponse:
    return render("paste.html")


@router.post("/link")
def submit_text(context: ContextParam, fields: FormFields) -> Response:
    text = fields.get("text", "").replace("\r\n", "\n")  # a browser's line ends, and not the writer's
    document = typed_document(text)
    return _once_done(context, documents.submit(context, [document]), address("/document", name=document.name))


@router.get("/document")
def document(context: ContextParam, name: Name, start: Count = 0) -> HTMLResponse:
    """A long document is shown a stretch at a time."""
    stored = documents.read_document(context, name)
    pieces, reached = [], start
    for link in documents.links_of(context, {stored.key: name}):
        if reached <= link["start_offset"] < start + CHARACTERS_SHOWN:
            pieces.append((stored.text[reached : link["start_offset"]], link))
            reached = link["end_offset"]
    end = max(reached, start + CHARACTERS_SHOWN)
    return render(
        "document.html",
        name=name,
        job=reports.job_status(context, documents.LINK, name),
        start=start,
        pieces=pieces,
        rest=stored.text[reached:end],
        next_start=end < len(stored.text) and end,
    )


@router.post("/document")
def correct(context: ContextParam, fields: FormFields) -> Response:
    form = Correction.model_validate(fields)
    uri = form.other.strip() or form.choice
    keys = corrections.correct(
        context, form.name, (form.start, form.end), None if uri == "NIL" else cards.uri_for(context, uri)
    )
    page = address("/document", name=form.name, start=form.shown_from)
    return _once_done(context, keys, f"{page}#at-{form.start}")


@router.get("/queue")
def queue(context: ContextParam, requeued: Count | None = None) -> HTMLResponse:
    minutes = reports.finished_by_minute(context, CHARTED_MINUTES)
    return render("queue.html", status=read_status(context), minutes=minutes, requeued=requeued, most=FAILURES_SHOWN)


@router.post("/queue")
def retry(context: ContextParam, fields: FormFields) -> Response:
    form = Retry.model_validate(fields)
    requeued = submitting.retry(context, host=form.host, cause=form.cause)
    return RedirectResponse(f"/queue?requeued={len(requeued)}", 303)
