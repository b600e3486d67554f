"""The application: all routes behind their guards, and the answers that errors become."""

import asyncio
import logging
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from api_client.records import NO_ROUTE
from models.text.wordnet import WordNetMissing
from workers.context import Context
from workers.errors import KgbriefError, NotStoredError, StoreError
from workers.linking.catalogue import Catalogue
from workers.service import api, monitoring, pages, reconcile, spotlight
from workers.service.dependencies import describe_errors
from workers.service.guard import LOOPBACK_ORIGIN, Guard
from workers.service.rendering import render

log = logging.getLogger("kgbrief")


def make_app(context: Context, catalogue: Catalogue, is_local: bool) -> FastAPI:
    """Build the application. `is_local` says that it listens on loopback only."""
    settings = context.settings
    # FastAPI's own pages of documentation would load scripts from another site.
    app = FastAPI(title="kgbrief", version=version("kgbrief"), docs_url=None, redoc_url=None)
    app.state.context, app.state.catalogue, app.state.turn = context, catalogue, asyncio.Lock()
    for module in (api, monitoring, reconcile, spotlight, pages):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    for kind in (KgbriefError, WordNetMissing, ValidationError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _answer_error)

    # The last is outermost: a browser's preflight carries no token.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=settings.max_body_bytes)
    app.add_middleware(Guard, settings=settings, is_local=is_local)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=settings.allow_origin,
        allow_origin_regex=LOOPBACK_ORIGIN,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
    )
    return app


async def _answer_error(request: Request, error: Exception) -> Response:
    headers = None
    match error:
        case StoreError():
            log.error("%s", error)
            status, detail = 503, "the database does not answer; try again in a moment"
        case HTTPException(status_code=404):
            status, detail = 404, NO_ROUTE
        case HTTPException():
            status, detail, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():
            status, detail = 422, describe_errors(error.errors())
        case ValidationError():
            status, detail = 400, describe_errors(error.errors())
        case _:
            status, detail = 404 if isinstance(error, NotStoredError) else 400, str(error)
    detail = detail.encode(errors="replace").decode()  # it may quote a lone surrogate
    if request.url.path.startswith(spotlight.router.prefix):
        return PlainTextResponse(detail, status, headers)
    if "text/html" in request.headers.get("accept", "") and not request.url.path.startswith(api.router.prefix):
        return render("problem.html", status, detail=detail)
    return JSONResponse({"detail": detail}, status, headers)
