"""The routes of the JSON API. Their docstrings are its OpenAPI descriptions."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from api_client.records import (
    MAX_BATCH,
    Entity,
    Job,
    Link,
    LinkedDocument,
    Page,
    Pair,
    Problem,
    Receipt,
    Refusal,
    Requeued,
    Sentence,
    State,
    Status,
)
from models import digests
from workers.context import Context
from workers.digests import requests as digest_requests
from workers.enrichment import cards, submitting
from workers.errors import InputError, NotStoredError
from workers.inputs.documents import Document, name_for, to_document
from workers.inputs.uris import to_submission
from workers.linking import corrections, documents, editing
from workers.linking.search import search_cards
from workers.matching import pairs
from workers.monitoring import status
from workers.queue import reports
from workers.queue.job import job_key
from workers.queue.reports import JobFilter
from workers.review import decisions
from workers.service.dependencies import ContextParam, ExclusiveCatalogue, Name, Number, Record

T = TypeVar("T")
Limit = Annotated[int, Query(ge=1, le=1000)]
router = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}, 503: {"model": Problem}})


class Body(BaseModel):
    # A misspelt condition must not be dropped: `retry` would then take every job.
    model_config = ConfigDict(extra="forbid")


class Uris(Body):
    uris: list[str | None] = Field(max_length=MAX_BATCH, examples=[["http://dbpedia.org/resource/Marie_Curie"]])


class Mention(BaseModel):
    start: int
    end: int


class Text(Body):
    text: str = Field(examples=["Marie Curie left Warsaw for Paris."])
    mentions: list[Mention] | None = Field(None, description="In code points. Without them, they are spotted.")
    id: Name | Number | None = Field(None, description="The same id replaces a document. Default: a hash of the text.")

    def to_document(self, default_name: str | None = None) -> Document:
        return to_document(self.model_dump(), default_name or name_for(self.text))


class Documents(Body):
    documents: list[Text] = Field(max_length=MAX_BATCH)


class Digest(Body):
    id: Name | None = Field(None, description="Default: the entity's URI, or a hash of the request.")
    documents: list[Text] = Field([], max_length=MAX_BATCH)
    entity: Name | None = None
    words: int | None = Field(None, ge=1, le=10**9, description="Default: 100.")
    sentences: int | None = Field(None, ge=1, le=10**9)
    method: digests.Method = "coverage"


class Correction(Body):
    document: Name
    start: int
    end: int
    uri: Name | None = Field(description="Null is NIL.")
    repeats: bool = Field(False, description="Also correct the other places in the document that have these words.")


class Decision(Body):
    uri: Name
    match: Name | None = None
    type: Name | None = None
    decision: Literal["accept", "reject", "undo"]


class Decisions(Body):
    decisions: list[Decision] = Field(max_length=MAX_BATCH)


class Ids(Body):
    ids: list[Number] = Field(max_length=MAX_BATCH)


class Retry(Body):
    uris: list[Name] = Field([], max_length=MAX_BATCH)
    host: Name | None = None
    cause: Name | None = None
    not_found: bool = False


def _convert_all(items: Sequence[T], convert: Callable[[T], Any]) -> tuple[dict[int, Any], list[Refusal]]:
    """Return what `convert` makes of each item, by its place, and why it could make nothing of the others."""
    accepted, refused = {}, []
    for index, item in enumerate(items):
        try:
            accepted[index] = convert(item)
        except ValueError as error:
            refused.append(Refusal(index, str(error)))
    return accepted, refused


def _receipt(context: Context, keys: dict[int, int], refused: Sequence[Refusal] = ()) -> Receipt:
    ids = reports.job_ids(context, keys.values())
    return Receipt([ids.get(keys.get(index, 0)) for index in range(len(keys) + len(refused))], list(refused))


def receipt_for(context: Context, keys: Iterable[int]) -> Receipt:
    """Return the receipt for these jobs, where no input was refused."""
    return _receipt(context, dict(enumerate(keys)))


def _page(items: list[Record], positions: list[int], limit: int) -> Record:
    """The cursor is text, since JavaScript's numbers cannot hold every key."""
    return {"items": items, "next": str(positions[-1]) if len(positions) == limit else None}


@router.post("/entities", status_code=202)
def submit_entities(context: ContextParam, body: Uris) -> Receipt:
    """Queue entities. A finished one is fetched again; a bad URI is refused, and the rest go through."""
    accepted, refused = _convert_all(body.uris, lambda uri: to_submission(uri or ""))
    submitting.submit(context, accepted.values())
    return _receipt(context, {index: job_key(one.submitted) for index, one in accepted.items()}, refused)


@router.get("/entities", response_model=Page[Entity])
def list_entities(context: ContextParam, after: Number = 0, limit: Limit = 100) -> Record:
    """All entities that have results, the oldest first."""
    found, positions = cards.list_cards(context, after, limit)
    return _page(found, positions, limit)


@router.get("/entity", response_model=Entity)
async def read_entity(context: ContextParam, uri: str) -> Record:
    """An entity's summary, types, matches and digest."""
    # A plain function would go to a thread twice: once to run, and once to have its answer checked.
    return await run_in_threadpool(cards.read_card, context, uri)


@router.get("/search", response_model=list[Entity])
def search_entities(context: ContextParam, catalogue: ExclusiveCatalogue, q: Name, limit: Limit = 20) -> list[Record]:
    """Entities by a name, alias or identifier, which may have a typo; by beginnings of words in a label; or by URI."""
    return search_cards(context, catalogue, q, 0, limit)


@router.post("/link", response_model=list[Link])
def link_text(catalogue: ExclusiveCatalogue, body: Text) -> list[Record]:
    """Link a text at once, and store nothing."""
    try:
        document = body.to_document()
    except ValueError as error:
        raise InputError(str(error)) from error
    with catalogue.current():
        return catalogue.link_records(document.text, document.mentions)


@router.post("/documents", status_code=202)
def submit_documents(context: ContextParam, body: Documents) -> Receipt:
    """Store documents, and queue them to be linked."""
    texts: dict[str, Document] = {}

    def accept(text: Text) -> int:
        document = text.to_document()
        if texts.setdefault(document.name, document) != document:
            raise ValueError(f"two documents are called {document.name!r}; the first is kept")
        return documents.document_key(document.name)

    keys, refused = _convert_all(body.documents, accept)
    documents.submit(context, texts.values())
    return _receipt(context, keys, refused)


@router.get("/documents", response_model=Page[LinkedDocument])
def list_documents(context: ContextParam, after: Number = -(2**63), limit: Limit = 100) -> Record:
    """All stored documents with their links."""
    names = documents.list_documents(context, after, limit)
    links: dict[str, list[Record]] = {name: [] for name in names.values()}
    for link in documents.links_of(context, names):
        links[link["document"]].append(link)
    return _page([{"id": name, "links": its_links} for name, its_links in links.items()], list(names), limit)


@router.get("/document", response_model=LinkedDocument)
def read_document(context: ContextParam, name: Annotated[Name, Query(alias="id")]) -> Record:
    """A stored document's links."""
    document = documents.read_document(context, name)
    return {"id": document.name, "links": list(documents.links_of(context, {document.key: document.name}))}


@router.post("/corrections", status_code=202)
def correct_link(context: ContextParam, body: Correction) -> Receipt:
    """Set what a span of a stored document links to. Reruns keep it."""
    correct = editing.correct_with_repeats if body.repeats else corrections.correct
    keys = correct(context, body.document, (body.start, body.end), body.uri)
    return receipt_for(context, keys)


@router.get("/matches", response_model=list[Pair])
def list_matches(context: ContextParam, uri: Name) -> list[Record]:
    """The matches of an entity or a term, and its candidates, the likeliest first."""
    return pairs.pairs_of(context, uri)


@router.post("/decisions", status_code=202)
def decide(context: ContextParam, body: Decisions) -> Receipt:
    """Accept or reject matches and types. Reruns keep that. If one is at fault, none is stored."""
    accepted = {"accept": True, "reject": False, "undo": None}
    made = [
        decisions.to_decision(context, item.uri, item.match, item.type, accepted[item.decision])
        for item in body.decisions
    ]
    return receipt_for(context, decisions.decide(context, made))


@router.post("/digests", status_code=202)
def submit_digest(context: ContextParam, body: Digest) -> Receipt:
    """Queue a digest of documents, or of all that is written about an entity. Its job's `submitted` is its id."""
    if bool(body.entity) == bool(body.documents):
        raise InputError("give either documents or an entity")
    texts = []
    for index, text in enumerate(body.documents):
        try:
            document = text.to_document(default_name=str(index + 1))
        except ValueError as error:
            raise InputError(f"documents.{index}: {error}") from error
        texts.append((document.name, document.text))
    digest_requests.check_method(context.settings, body.method)
    if body.id and "://" in body.id:
        raise InputError("an `id` may not be a URI, which names an entity's digest")
    if body.entity:
        subject = digest_requests.of_entity(context, body.entity)
    else:
        subject = digest_requests.Subject(name_for(body.model_dump_json()), texts)
    named = subject._replace(name=body.id or subject.name)
    keys = digest_requests.submit(context, [named], body.words, body.sentences, body.method)
    return receipt_for(context, keys)


@router.get("/digest", response_model=list[Sentence])
def read_digest(context: ContextParam, name: Annotated[Name, Query(alias="id")]) -> list[Record]:
    """A digest's sentences in reading order."""
    return digest_requests.read_digest(
        context, digest_requests.of_entity(context, name).name if "://" in name else name
    )


@router.get("/jobs", response_model=Page[Job])
def list_jobs(
    context: ContextParam,
    state: State | None = None,
    kind: Name | None = None,
    cause: Name | None = None,
    uri: Name | None = None,
    after: Number = 0,
    limit: Limit = 100,
) -> Record:
    """Jobs, the oldest first."""
    found = reports.list_jobs(context, JobFilter(state=state, kind=kind, cause=cause, uri=uri), limit, after)
    return _page(found, [job["id"] for job in found], limit)


@router.post("/jobs/lookup", response_model=list[Job])
def look_up_jobs(context: ContextParam, body: Ids) -> list[Record]:
    """Many jobs by id. Those that were pruned are left out."""
    return reports.list_jobs(context, JobFilter(ids=body.ids), MAX_BATCH)


@router.get("/jobs/{number}", response_model=Job)
def read_job(context: ContextParam, number: Number) -> Record:
    for job in reports.list_jobs(context, JobFilter(ids=[number]), limit=1):
        return job
    raise NotStoredError(f"there is no job {number}")


@router.post("/retry")
def retry_jobs(context: ContextParam, body: Retry | None = None) -> Requeued:
    """Requeue failed and waiting jobs: all, or those that meet every condition given."""
    return Requeued(len(submitting.retry(context, **(body or Retry.model_validate({})).model_dump())))


@router.get("/status", response_model=Status)
def read_status(context: ContextParam) -> Record:
    """The queue, its lag and rate, failures by cause and host, sources and the model."""
    return status.read_status(context)
