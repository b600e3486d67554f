"""What routes take from a request: the database, the catalogue, form fields and checked values."""

from collections.abc import AsyncIterator, Callable, Sequence
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request
from pydantic import AfterValidator, BaseModel, Field

from models.graph.wording import printable
from workers.browsing.explorer import Explorer
from workers.context import Context
from workers.errors import InputError
from workers.linking.catalogue import Catalogue

Record = dict[str, Any]
"""A JSON object of an answer."""
Route = Callable[..., Any]
FORM = "application/x-www-form-urlencoded"
MAX_FIELDS = 100


# These are coroutines, so that FastAPI does not send each to a thread.
async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def _catalogue(request: Request) -> Catalogue:
    catalogue: Catalogue = request.app.state.catalogue
    return catalogue


async def _explorer(request: Request) -> Explorer:
    explorer: Explorer = request.app.state.explorer
    return explorer


async def _catalogue_in_turn(request: Request) -> AsyncIterator[Catalogue]:
    """Requests wait here and not in threads, which health checks and reads need too."""
    async with request.app.state.turn:
        yield request.app.state.catalogue


async def _fields(request: Request) -> dict[str, str]:
    """Starlette's own reader takes the unescaped UTF-8 that `curl -d` sends for Latin-1."""
    body = await request.body()
    if body and not request.headers.get("content-type", "").startswith(FORM):
        raise InputError(f"send the fields as {FORM}")
    try:
        text = b"&".join((request.scope["query_string"], body)).decode()
        pairs = parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS)
        return {name: value for name, value in pairs if value or name == "text"}
    except ValueError:
        raise InputError(f"a form must be UTF-8, with at most {MAX_FIELDS} fields; escape each & in a text") from None


def get_and_post(router: APIRouter, path: str, model: type[BaseModel]) -> Callable[[Route], Route]:
    """Register a route that takes the same `FormFields` as a query or as a form, and tell OpenAPI which."""
    schema = model.model_json_schema()
    query = [{"name": name, "in": "query", "schema": field} for name, field in schema["properties"].items()]
    form = {"content": {FORM: {"schema": schema}}}

    def register(route: Route) -> Route:
        router.get(path, openapi_extra={"parameters": query})(route)
        return router.post(path, openapi_extra={"requestBody": form})(route)

    return register


def describe_errors(errors: Sequence[Any]) -> str:
    """Describe validation errors with their places, and without the input, which may be huge."""
    return "; ".join(map(_described, errors[:10]))


def _described(error: Any) -> str:
    if error["type"] == "json_invalid":
        at = "".join(f" at character {offset}" for offset in error["loc"][1:])
        return f"the JSON is broken{at}: {error['ctx']['error']}"
    if isinstance(error.get("input"), bytes):
        return "send JSON, with `Content-Type: application/json`"
    place = ".".join(str(step) for step in error["loc"] if "[" not in str(step))  # without the names of validators
    return f"{place}: {error['msg']}".removeprefix(": ")


ContextParam = Annotated[Context, Depends(_context)]
ExclusiveCatalogue = Annotated[Catalogue, Depends(_catalogue_in_turn, scope="function")]
"""The catalogue, to one request at a time. Name it after `FormFields`, so that a slow upload keeps nobody waiting."""
SharedCatalogue = Annotated[Catalogue, Depends(_catalogue)]
"""The catalogue, for a route that seldom needs its caches and so need not queue for them."""
ExplorerParam = Annotated[Explorer, Depends(_explorer)]
FormFields = Annotated[dict[str, str], Depends(_fields)]
Name = Annotated[str, Field(max_length=16_384), AfterValidator(printable)]
"""Names are stored without control characters, and PostgreSQL refuses U+0000."""
Number = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Count = Annotated[int, Field(ge=0, le=1_000_000_000)]
