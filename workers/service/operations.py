"""Long calls over HTTP. Each runs in a thread, streams its progress as JSON lines, and stops if its caller hangs up."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson
from fastapi import HTTPException
from fastapi.responses import StreamingResponse

from models.graph.wording import printable
from models.text.wordnet import WordNetMissing
from workers.context import Context, Listener
from workers.errors import KgbriefError, NotStoredError, StoreError

JSON_LINES = "application/x-ndjson"
MAX_AT_ONCE = 8
MAX_REFUSALS_SENT = 100
REPORT_SECONDS = 0.2
Work = Callable[[Context], Any]
log = logging.getLogger("kgbrief")


class _Reporter(Listener):
    """Keeps what an operation reports until it is sent, and interrupts the operation once nobody listens."""

    def __init__(self) -> None:
        self.events: deque[dict[str, Any]] = deque()
        self.latest: dict[str, Any] = {}
        self.is_abandoned = False
        self._refusals = 0

    def progress(self, stage: str, done: int, total: int | None) -> None:
        if self.is_abandoned:
            raise KeyboardInterrupt  # which gives jobs back and loses nothing, as it does for a command
        self.latest = {"progress": {"stage": _as_text(stage), "done": done, "total": total}}

    def refuse(self, message: str) -> None:
        self._refusals += 1
        if self._refusals <= MAX_REFUSALS_SENT:
            self.events.append({"refused": _as_text(message)})
        elif self._refusals == MAX_REFUSALS_SENT + 1:
            self.events.append({"refused": "more lines or values were refused, which are not listed"})


class Operations:
    """Runs the long calls of one service."""

    def __init__(self, context: Context, is_private: bool) -> None:
        self.is_private = is_private
        """Whether the only caller is the user who started the service, who may name its files and endpoints."""
        # A private service does the work as a command would. Any other has workers running already.
        self._context = replace(context, settings=context.settings.for_callers(), has_workers=not is_private)
        self._running: dict[threading.Thread, _Reporter] = {}

    def are_running(self) -> bool:
        return bool(self._running)

    def respond(self, work: Work, **settings: Any) -> StreamingResponse:
        """Start `work` with these settings added, and answer with its progress and then its result or error."""
        if len(self._running) >= MAX_AT_ONCE:
            raise HTTPException(429, f"{MAX_AT_ONCE} long calls are under way; try again when one has ended")
        reporter, has_ended, loop = _Reporter(), asyncio.Event(), asyncio.get_running_loop()
        context = replace(self._context, settings=self._context.settings.updated(**settings), listener=reporter)

        def run() -> None:
            try:
                reporter.events.append(_outcome(work, context))
            finally:
                del self._running[thread]
                with suppress(RuntimeError):  # the server has stopped
                    loop.call_soon_threadsafe(has_ended.set)

        thread = threading.Thread(target=run, daemon=True)
        self._running[thread] = reporter
        thread.start()
        return StreamingResponse(_lines(reporter, has_ended), media_type=JSON_LINES)

    def stop(self, seconds: float) -> None:
        """Interrupt all operations, and give each so long to give its jobs back."""
        running = dict(self._running)
        for reporter in running.values():
            reporter.is_abandoned = True
        for thread in running:
            thread.join(seconds)


def _outcome(work: Work, context: Context) -> dict[str, Any]:
    try:
        return {"result": work(context)}
    except KeyboardInterrupt:
        return {"error": "the service was stopped; nothing is lost, so call again to go on", "status": 503}
    except StoreError as error:
        log.error("%s", error)
        return {"error": "the database does not answer; try again in a moment", "status": 503}
    except (KgbriefError, WordNetMissing) as error:
        return {"error": _as_text(str(error)), "status": 404 if isinstance(error, NotStoredError) else 400}
    except Exception:
        log.exception("a long call failed")
        return {"error": "a fault in kgbrief; the service's log has more", "status": 500}


async def _lines(reporter: _Reporter, has_ended: asyncio.Event) -> AsyncIterator[bytes]:
    try:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(has_ended.wait(), REPORT_SECONDS)
            is_over = has_ended.is_set()
            while reporter.events:
                yield orjson.dumps(reporter.events.popleft(), option=orjson.OPT_APPEND_NEWLINE)
            if is_over:
                return
            yield orjson.dumps(reporter.latest, option=orjson.OPT_APPEND_NEWLINE)
    finally:
        reporter.is_abandoned = True


def _as_text(message: str) -> str:
    return printable(message.encode(errors="replace").decode())  # it may quote a lone surrogate
