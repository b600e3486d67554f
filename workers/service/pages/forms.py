"""Sending a browser on after it has posted a form."""

from collections.abc import Collection

from fastapi.responses import RedirectResponse

from workers.context import Context
from workers.queue.waiting import wait_briefly

WAIT_SECONDS = 5


def go_to(destination: str) -> RedirectResponse:
    return RedirectResponse(destination, 303)


def once_done(context: Context, keys: Collection[int], destination: str) -> RedirectResponse:
    """Redirect when these jobs have ended. Most do within a moment; if not, the next page says that it is waiting."""
    wait_briefly(context, keys, WAIT_SECONDS)
    return go_to(destination)
