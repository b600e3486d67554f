"""The answers that errors become: a page for people, and JSON or plain text for programs."""

import logging
from collections.abc import Mapping

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from api_client.records import NO_ROUTE
from models.text.wordnet import WordNetMissing
from workers.errors import KgbriefError, NotStoredError, StoreError
from workers.service.dependencies import describe_errors
from workers.service.rendering import render

log = logging.getLogger("kgbrief")

EXPECTED_ERRORS = (KgbriefError, WordNetMissing, ValidationError, RequestValidationError, HTTPException)
_HEADINGS = {
    401: "This service needs its token",
    403: "This request is not allowed",
    404: "Nothing is here",
    413: "That is too large",
    500: "Something went wrong",
    503: "The database is busy or away",
}
_FOR_PEOPLE = {
    401: "Load the page again, and give any name with the token as the password.",
    405: "This address takes a form, and has no page of its own.",
    422: "This address is incomplete or has a wrong value. It may have been cut short when it was copied.",
}


async def answer_error(request: Request, error: Exception) -> Response:
    """Turn one of the `EXPECTED_ERRORS`, or a fault of kgbrief's own, into an answer."""
    headers, for_people = None, None
    match error:
        case StoreError():
            log.error("%s", error)
            status, detail = 503, "the database does not answer; try again in a moment"
        case HTTPException(status_code=404):
            status, detail, for_people = 404, NO_ROUTE, "There is no page at this address."
        case HTTPException():
            status, detail, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():
            status, detail = 422, describe_errors(error.errors())
        case ValidationError():
            status, detail = 400, describe_errors(error.errors())
            for_people = "The form was incomplete or had a wrong value. Go back, load the page again, and retry."
        case KgbriefError() | WordNetMissing():
            status, detail = 404 if isinstance(error, NotStoredError) else 400, str(error)
        case _:
            status, detail = 500, "kgbrief has a fault here; the service's log has the details"
    return problem(request, status, detail, headers, for_people)


def problem(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None, for_people: str | None = None
) -> Response:
    """Say what is wrong, in the form that the caller reads. A page says `for_people` in place of `detail`."""
    detail = detail.encode(errors="replace").decode()  # it may quote a lone surrogate
    path = request.scope["path"]
    if path.startswith("/rest"):
        return PlainTextResponse(detail, status, headers)
    if path.startswith("/api") or "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": detail}, status, headers)
    heading, message = _HEADINGS.get(status, "That did not work"), for_people or _FOR_PEOPLE.get(status, detail)
    page = render("problem.html", status, heading=heading, message=message)
    page.headers.update(headers or {})
    return page
