"""The application: all routes behind their guards."""

import asyncio
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.staticfiles import StaticFiles

from workers.browsing.explorer import Explorer
from workers.context import Context
from workers.linking.catalogue import Catalogue
from workers.service import api, briefs, monitoring, operation_routes, pages, reconcile, spotlight, workbench
from workers.service.guard import LOOPBACK_ORIGIN, Guard
from workers.service.operations import Operations
from workers.service.problems import EXPECTED_ERRORS, answer_error


def make_app(context: Context, catalogue: Catalogue, operations: Operations, is_local: bool) -> FastAPI:
    """Build the application. `is_local` says that it listens on loopback only."""
    settings = context.settings
    # FastAPI's own pages of documentation would load scripts from another site.
    app = FastAPI(title="kgbrief", version=version("kgbrief"), docs_url=None, redoc_url=None)
    app.state.context, app.state.catalogue, app.state.turn = context, catalogue, asyncio.Lock()
    app.state.operations, app.state.briefers = operations, briefs.Briefers(context, catalogue)
    app.state.explorer = Explorer(context)
    for module in (api, briefs, operation_routes, monitoring, reconcile, spotlight, workbench, pages):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    for kind in (*EXPECTED_ERRORS, Exception):
        app.add_exception_handler(kind, answer_error)

    # The last is outermost: a browser's preflight carries no token.
    app.add_middleware(Guard, settings=settings, is_local=is_local)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=settings.allow_origin,
        allow_origin_regex=LOOPBACK_ORIGIN,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
    )
    return app
