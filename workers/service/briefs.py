"""The routes that answer with compact text for language models."""

from functools import cache
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from api_client.records import Brief, Problem
from workers.context import Context
from workers.linking.catalogue import Catalogue
from workers.service.api import Body
from workers.service.dependencies import Name

if TYPE_CHECKING:
    from workers.briefs.briefing import Briefer

MAX_TOKENS = 100_000
router = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}, 503: {"model": Problem}})


class Question(Body):
    text: str = Field(examples=["Where was Marie Curie born?"])
    max_tokens: int = Field(500, ge=1, le=MAX_TOKENS)


class Briefers:
    """Makes the service's one `Briefer` on first use, since it brings in the models."""

    def __init__(self, context: Context, catalogue: Catalogue) -> None:
        def make() -> "Briefer":
            from workers.briefs.briefing import Briefer

            return Briefer(context, catalogue)

        self.get = cache(make)


@router.get("/describe")
async def describe_entity(
    request: Request,
    entity: Name,
    max_tokens: Annotated[int, Query(ge=1, le=MAX_TOKENS)] = 200,
    about: Name | None = None,
) -> Brief:
    """An entity's best facts within a budget, at four characters a token. An ambiguous name gives the choices."""
    briefers: Briefers = request.app.state.briefers
    return await run_in_threadpool(lambda: briefers.get().describe(entity, max_tokens, about))


@router.post("/context")
def describe_named_entities(request: Request, body: Question) -> Brief:
    """The entities that a text names, each described with the facts that bear on the text, within a budget."""
    briefers: Briefers = request.app.state.briefers
    return briefers.get().context(body.text.encode(errors="replace").decode(), body.max_tokens)
