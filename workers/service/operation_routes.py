"""The routes of long calls. Each answers with JSON lines: `progress` and `refused`, then a `result` or an `error`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Depends, Request
from fastapi.responses import StreamingResponse
from pydantic import Field
from starlette.requests import ClientDisconnect

from api_client.records import Problem
from models.communities import Method as GroupingMethod
from models.matching import Method as MatchMethod
from workers.batching import in_batches
from workers.config.recipe import Recipe
from workers.context import Context, Listener
from workers.enrichment import running, settings
from workers.errors import InputError, KgbriefError
from workers.exports import views
from workers.graph import loading, uploads
from workers.inputs.documents import read_documents
from workers.inputs.uri_lists import to_submissions
from workers.inputs.uris import require_uri
from workers.linking import documents
from workers.linking.index import open_base
from workers.matching import communities, pairs
from workers.queue import reports
from workers.queue.job import FINISHED_STATES
from workers.queue.waiting import JobCounts, wait_for
from workers.service.api import Body
from workers.service.dependencies import ContextParam, Name, Record
from workers.service.guard import UPLOADS_PATH
from workers.service.operations import JSON_LINES, Operations
from workers.topics import exploration

MAX_URIS = 5_000_000
ROWS_IN_A_LINE = 2000


class JsonLinesResponse(StreamingResponse):
    media_type = JSON_LINES


router = APIRouter(
    default_response_class=JsonLinesResponse,
    responses={
        status: {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{Problem.__name__}"}}}}
        for status in ("4XX", "503")
    },
)
_FILE_BODY = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}}


async def _operations(request: Request) -> Operations:
    operations: Operations = request.app.state.operations
    return operations


OperationsParam = Annotated[Operations, Depends(_operations)]


class Load(Body):
    location: Name = Field(description="A path or an endpoint. Only the service of `kgbrief.open` takes one.")
    reference: bool = False
    allow_shrink: bool = False
    encoding: Name | None = None


class Drop(Body):
    location: Name = Field(description="As `/api/status` lists it.")


class Run(Body):
    uris: list[str] | None = Field(None, max_length=MAX_URIS, description="Default: all that the files describe.")
    allow_shrink: bool = False


class Recompute(Body):
    settings: dict[str, Any] = Field({}, description="New values of stored settings, such as `k`.")
    refit: bool = False


class Matching(Body):
    inputs: list[Name] = Field(min_length=1, max_length=2, description="What uploads with the role `input` returned.")
    terms: bool = Field(False, description="Align classes, properties and concepts, instead of matching entities.")
    method: MatchMethod = "propagation"
    classes: tuple[Name | None, Name | None] = (None, None)
    many: bool = False


class Grouping(Body):
    count: int | None = Field(None, ge=1, le=10_000)
    method: GroupingMethod = "smoothed"


class Similar(Body):
    uri: Name
    limit: int = Field(10, ge=1, le=1000)


@router.post(f"{UPLOADS_PATH}graph", openapi_extra=_FILE_BODY)
async def upload_graph(
    operations: OperationsParam,
    request: Request,
    name: Name,
    role: Literal["source", "reference", "input"] = "source",
    allow_shrink: bool = False,
    encoding: Name | None = None,
) -> StreamingResponse:
    """Load the RDF file or table in the body. It replaces an upload of the same `name`. The result is its location."""

    def load(context: Context, path: Path) -> str:
        return uploads.load_input(context, path) if role == "input" else uploads.load(context, path, role)

    return await _with_file(operations, request, name, load, allow_shrink=allow_shrink or None, encoding=encoding)


@router.post(f"{UPLOADS_PATH}documents", openapi_extra=_FILE_BODY)
async def upload_documents(
    operations: OperationsParam, request: Request, name: Name, encoding: Name | None = None
) -> StreamingResponse:
    """Store and link the documents in the body, whose format `name` tells. The result is their links."""

    def link(context: Context, path: Path) -> list[Record]:
        open_base(context)
        submitted = documents.submit(context, read_documents(context, path))
        _require_success(context, wait_for(context, submitted))
        return list(documents.links_of(context, submitted))

    return await _with_file(operations, request, name, link, encoding=encoding)


@router.post("/api/operations/load")
async def load_source(operations: OperationsParam, body: Load) -> StreamingResponse:
    """Load a file or folder where it is, or add an endpoint."""
    if not operations.is_private:
        raise InputError("a caller cannot name this service's files or endpoints; upload the data")

    def load(context: Context) -> str:
        loading.load_named(context)
        return str(loading.locate(body.location))

    named = {"reference" if body.reference else "source": [body.location]}
    return operations.respond(load, **named, allow_shrink=body.allow_shrink or None, encoding=body.encoding)


@router.post("/api/operations/drop")
async def drop_source(operations: OperationsParam, body: Drop) -> StreamingResponse:
    """Remove an upload, with all that rests on it."""
    if not (operations.is_private or uploads.is_upload(body.location)):
        raise InputError("a caller can drop only what was uploaded; /api/status lists that")

    def drop(context: Context) -> Record:
        loading.drop(context, body.location)
        return _report(context, running.finish(context))

    return operations.respond(drop)


@router.post("/api/operations/run")
async def run_entities(operations: OperationsParam, body: Run) -> StreamingResponse:
    """Enrich entities, and wait for them. The result says how their jobs ended."""

    def run(context: Context) -> Record:
        submissions = None if body.uris is None else to_submissions(context, "URI", enumerate(body.uris, 1))
        return _report(context, running.run(context, submissions))

    return operations.respond(run, allow_shrink=body.allow_shrink or None)


@router.post("/api/operations/recompute")
async def recompute_results(operations: OperationsParam, body: Recompute) -> StreamingResponse:
    """Change stored settings, and work out all results again."""
    if unknown := body.settings.keys() - Recipe.model_fields.keys():
        raise InputError(f"{min(unknown)!r} is not a stored setting; those are {', '.join(Recipe.model_fields)}")

    def recompute(context: Context) -> Record:
        settings.recompute(context, refit=body.refit)
        return _report(context, running.finish(context))

    return operations.respond(recompute, **body.settings)


@router.post("/api/operations/match")
async def match_graphs(operations: OperationsParam, body: Matching) -> StreamingResponse:
    """Match or align two uploads, or find the duplicates in one. The result is the accepted pairs."""
    if body.terms and len(body.inputs) != 2:
        raise InputError("an alignment is between two inputs")
    first_class, second_class = (require_uri(name).uri if name else None for name in body.classes)

    def match(context: Context) -> list[Record]:
        inputs = [
            pairs.locate_input(name) if operations.is_private and not uploads.is_upload(name) else uploads.Upload(name)
            for name in body.inputs
        ]
        if body.terms:
            key = pairs.submit_alignment(context, (inputs[0], inputs[1]), body.method)
        else:
            key = pairs.submit_match(context, inputs, body.method, (first_class, second_class), body.many)
        _require_success(context, wait_for(context, [key]))
        return [pair | {"accepted": True} for pair in pairs.accepted_pairs(context, key)]

    return operations.respond(match)


@router.post("/api/operations/communities")
async def find_communities(operations: OperationsParam, body: Grouping) -> StreamingResponse:
    """Group the entities. The result is each entity with its community."""

    def group(context: Context) -> list[Record]:
        key = communities.submit(context, body.count, body.method)
        _require_success(context, wait_for(context, [key]))
        return communities.members(context, key)

    return operations.respond(group)


@router.post("/api/operations/topics")
async def list_topics(operations: OperationsParam) -> StreamingResponse:
    """The graph's topics, which are learned the first time that they are asked for."""
    return operations.respond(exploration.list_topics)


@router.post("/api/operations/similar")
async def list_similar(operations: OperationsParam, body: Similar) -> StreamingResponse:
    """The entities whose topics are nearest to this one's."""
    return operations.respond(lambda context: exploration.similar_entities(context, body.uri, body.limit))


@router.get("/api/view")
def read_view(context: ContextParam, name: Name) -> StreamingResponse:
    """A whole SQL view, as JSON lines. Each has the view's `name` and `columns`, and some of its `rows`."""
    view = views.view_named(name)
    heading = {"name": view, "columns": list(map(str, views.columns_of(view)))}

    def lines() -> Iterator[bytes]:
        yield orjson.dumps(heading | {"rows": []}, option=orjson.OPT_APPEND_NEWLINE)
        with views.open_view(context, view) as records:
            for batch in in_batches(records, ROWS_IN_A_LINE):
                rows = [list(record.values()) for record in batch]
                yield orjson.dumps(heading | {"rows": rows}, option=orjson.OPT_APPEND_NEWLINE)

    return JsonLinesResponse(lines())


async def _with_file(
    operations: Operations, request: Request, name: str, work: Callable[[Context, Path], Any], **settings: Any
) -> StreamingResponse:
    """Save the body under `name` in a folder of its own, and run `work` on that file."""
    uploads.check_name(name)
    folder = TemporaryDirectory(prefix="kgbrief-")
    path = Path(folder.name, name)

    def work_and_clean_up(context: Context) -> Any:
        with folder:
            try:
                return work(replace(context, listener=_WithoutFolder(context.listener, path)), path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from error

    try:
        with path.open("wb") as file:
            async for block in request.stream():
                file.write(block)
        return operations.respond(work_and_clean_up, **settings)
    except BaseException as error:
        folder.cleanup()
        if isinstance(error, ClientDisconnect | OSError):
            raise InputError("the upload could not be received in full") from error
        raise


class _WithoutFolder(Listener):
    """Calls an uploaded file by its name, since its folder is the service's own business."""

    def __init__(self, listener: Listener, path: Path) -> None:
        self._listener = listener
        self._path = path

    def progress(self, stage: str, done: int, total: int | None) -> None:
        self._listener.progress(stage, done, total)

    def refuse(self, message: str) -> None:
        self._listener.refuse(message.replace(str(self._path), self._path.name))


def _report(context: Context, counts: JobCounts) -> Record:
    totals = {state.value: counts.states[state] for state in FINISHED_STATES}
    failures = [] if counts.succeeded else reports.failures(context, counts.keys)
    return totals | {"unfinished": counts.unfinished, "failures": failures}


def _require_success(context: Context, counts: JobCounts) -> None:
    if not counts.succeeded:
        reasons = [f"{group['jobs']:,} failed: {group['example']}" for group in reports.failures(context, counts.keys)]
        raise KgbriefError("; ".join(reasons) or "no worker has taken the jobs; they are kept")
