"""The JSON API."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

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
from workers.errors import InputError, Unknown
from workers.inputs.documents import to_document
from workers.inputs.uris import to_submission
from workers.operations import digesting, inspecting, linking, submitting
from workers.service.asking import Name, Number, TheCatalogue, TheContext
from workers.store import backlog, documents, entities, reports
from workers.store.documents import Document
from workers.store.jobs import job_key
from workers.store.reports import Record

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
        return to_document(self.model_dump(), default_name or documents.name_for(self.text))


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


class Ids(Body):
    ids: list[Number] = Field(max_length=MAX_BATCH)


class Retry(Body):
    uris: list[Name] = Field([], max_length=MAX_BATCH)
    host: Name | None = None
    cause: Name | None = None
    not_found: bool = False


def _sorted_out(items: Sequence[T], convert: Callable[[T], Any]) -> tuple[dict[int, Any], list[Refusal]]:
    """What `convert` makes of each item, by its place, and why it could make nothing of the others."""
    accepted, refused = {}, []
    for index, item in enumerate(items):
        try:
            accepted[index] = convert(item)
        except ValueError as error:
            refused.append(Refusal(index, str(error)))
    return accepted, refused


def _receipt(context: Context, keys: dict[int, int], refused: Sequence[Refusal] = ()) -> Receipt:
    ids = context.database.read(backlog.ids_of, keys.values())
    return Receipt([ids.get(keys.get(index, 0)) for index in range(len(keys) + len(refused))], list(refused))


def _page(items: list[Record], positions: list[int], limit: int) -> Record:
    """The cursor is text, since JavaScript's numbers cannot hold every key."""
    return {"items": items, "next": str(positions[-1]) if len(positions) == limit else None}


@router.post("/entities", status_code=202)
def submit_entities(context: TheContext, asked: Uris) -> Receipt:
    """Queue entities. A finished one is fetched again; a bad URI is refused, and the rest go through."""
    accepted, refused = _sorted_out(asked.uris, lambda uri: to_submission(uri or ""))
    submitting.submit(context, accepted.values())
    return _receipt(context, {index: job_key(each.submitted) for index, each in accepted.items()}, refused)


@router.get("/entities", response_model=Page[Entity])
def list_entities(context: TheContext, after: Number = 0, limit: Limit = 100) -> Record:
    """All entities that have results, the oldest first."""
    rows = dict(context.database.read(entities.page, after, limit))
    return _page(context.database.read(entities.cards, list(rows.values())), list(rows), limit)


@router.get("/entity", response_model=Entity)
async def read_entity(context: TheContext, uri: str) -> Record:
    """An entity's summary, types, matches and digest."""
    # A plain function would go to a thread twice: once to run, and once to have its answer checked.
    return await run_in_threadpool(inspecting.entity, context, uri)


@router.get("/search", response_model=list[Entity])
def search_entities(context: TheContext, q: Name, limit: Limit = 20) -> list[Record]:
    """Entities by the beginnings of words in their label, or by URI."""
    return inspecting.search(context, q, 0, limit)


@router.post("/link", response_model=list[Link])
def link_text(catalogue: TheCatalogue, asked: Text) -> list[Record]:
    """Link a text at once, and store nothing."""
    try:
        document = asked.to_document()
    except ValueError as error:
        raise InputError(str(error)) from error
    with catalogue.current():
        return linking.to_records(document.text, catalogue.link(document.text, document.mentions))


@router.post("/documents", status_code=202)
def submit_documents(context: TheContext, asked: Documents) -> Receipt:
    """Store documents, and queue them to be linked."""
    texts: dict[str, Document] = {}

    def accept(each: Text) -> int:
        document = each.to_document()
        if texts.setdefault(document.name, document) != document:
            raise ValueError(f"two documents are called {document.name!r}; the first is kept")
        return document.key

    keys, refused = _sorted_out(asked.documents, accept)
    linking.submit(context, texts.values())
    return _receipt(context, keys, refused)


@router.get("/documents", response_model=Page[LinkedDocument])
def list_documents(context: TheContext, after: Number = -(2**63), limit: Limit = 100) -> Record:
    """All stored documents with their links."""
    names = dict(context.database.read(documents.page, after, limit))
    links: dict[str, list[Record]] = {name: [] for name in names.values()}
    for each in linking.links_of(context, names):
        links[each["document"]].append(each)
    return _page([{"id": name, "links": its} for name, its in links.items()], list(names), limit)


@router.get("/document", response_model=LinkedDocument)
def read_document(context: TheContext, name: Annotated[Name, Query(alias="id")]) -> Record:
    """A stored document's links."""
    document = context.database.read(documents.find, name)
    return {"id": document.name, "links": list(linking.links_of(context, {document.key: document.name}))}


@router.post("/corrections", status_code=202)
def correct_link(context: TheContext, asked: Correction) -> Receipt:
    """Set what a span of a stored document links to. Reruns keep it."""
    keys = linking.correct(context, asked.document, (asked.start, asked.end), asked.uri)
    return _receipt(context, dict(enumerate(keys)))


@router.post("/digests", status_code=202)
def submit_digest(context: TheContext, asked: Digest) -> Receipt:
    """Queue a digest of documents, or of all that is written about an entity. Its job's `submitted` is its id."""
    if bool(asked.entity) == bool(asked.documents):
        raise InputError("give either documents or an entity")
    texts, refused = _sorted_out(list(enumerate(asked.documents, 1)), lambda each: each[1].to_document(str(each[0])))
    if refused:
        raise InputError(f"documents.{refused[0].index}: {refused[0].reason}")
    digesting.check_method(context.settings, asked.method)
    if asked.id and "://" in asked.id:
        raise InputError("an `id` may not be a URI, which names an entity's digest")
    if asked.entity:
        subject = digesting.of_entity(context, asked.entity)
    else:
        subject = digesting.Subject(documents.name_for(asked.model_dump_json()), [each[:2] for each in texts.values()])
    named = subject._replace(name=asked.id or subject.name)
    return _receipt(
        context, dict(enumerate(digesting.submit(context, [named], asked.words, asked.sentences, asked.method)))
    )


@router.get("/digest", response_model=list[Sentence])
def read_digest(context: TheContext, name: Annotated[Name, Query(alias="id")]) -> list[Record]:
    """A digest's sentences in reading order."""
    return digesting.read(context, digesting.of_entity(context, name).name if "://" in name else name)


@router.get("/jobs", response_model=Page[Job])
def list_jobs(
    context: TheContext,
    state: State | None = None,
    kind: Name | None = None,
    cause: Name | None = None,
    uri: Name | None = None,
    after: Number = 0,
    limit: Limit = 100,
) -> Record:
    """Jobs, the oldest first."""
    found = context.database.read(reports.list_jobs, after, limit, state=state, kind=kind, cause=cause, uri=uri)
    return _page(found, [each["id"] for each in found], limit)


@router.post("/jobs/lookup", response_model=list[Job])
def look_up_jobs(context: TheContext, asked: Ids) -> list[Record]:
    """Many jobs by id. Those that were pruned are left out."""
    return context.database.read(reports.list_jobs, 0, MAX_BATCH, id=asked.ids)


@router.get("/jobs/{number}", response_model=Job)
def read_job(context: TheContext, number: Number) -> Record:
    for job in context.database.read(reports.list_jobs, 0, 1, id=number):
        return job
    raise Unknown(f"there is no job {number}")


@router.post("/retry")
def retry_jobs(context: TheContext, asked: Retry | None = None) -> Requeued:
    """Requeue failed and waiting jobs: all, or those that meet every condition given."""
    return Requeued(submitting.retry(context, **(asked or Retry.model_validate({})).model_dump()))


@router.get("/status", response_model=Status)
def read_status(context: TheContext) -> Record:
    """The queue, its lag and rate, failures by cause and host, sources and the model."""
    return inspecting.status(context)
