"""Server-Sent Events that name a URI."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import httpx
import orjson
from httpx_sse import EventSource

from api_client.addresses import host_of
from api_client.errors import NeverWorks, TryLater
from api_client.feeds.feed import Announcement, Update, parse_timestamp
from api_client.web import Web

MAX_EVENT_BYTES = 16 << 20
_DELETIONS = {"delete", "deleted", "remove", "removed"}
_CREATIONS = {"create", "created", "new"}
_EDITS = {"edit", "edited", "update", "updated", "change", "changed", "modify", "modified"}
_ACTION_FIELDS = ("type", "action", "op", "operation")

Interpreter = Callable[[str, Any], Sequence[Announcement]]
"""A function from an event's name and its data to changes. Raises ValueError for an event that makes no sense."""


class EventStream:
    """A feed of Server-Sent Events, which resumes at the id of the last one."""

    pause: float | None = 0.25

    def __init__(self, web: Web, url: str, interpret: Interpreter) -> None:
        self._web = web
        self._url = url
        self._interpret = interpret
        self._unparsed_bytes = 0

    def read(self, marks: Mapping[str, str]) -> Iterator[Update]:
        headers = {"Accept": "text/event-stream"}
        if last_id := marks.get("id"):
            headers["Last-Event-ID"] = last_id
        with self._web.stream(self._url, headers) as (content_type, chunks):
            if "text/event-stream" not in content_type:
                raise NeverWorks("not_a_feed", "this is no event stream; check the URL and --kind", host_of(self._url))
            self._unparsed_bytes = 0
            response = httpx.Response(200, headers={"Content-Type": "text/event-stream"}, content=self._bounded(chunks))
            for event in EventSource(response).iter_sse():
                self._unparsed_bytes = 0
                if event.retry is not None:
                    self.pause = min(max(event.retry / 1000, 0.05), 300)
                position = {"id": event.id} if event.id else {}
                try:
                    is_news = event.data and event.event != "error"
                    yield Update(self._interpret(event.event, _parsed(event.data)) if is_news else (), position)
                except ValueError as error:
                    yield Update((), position, [f"event {event.id or event.data[:80]}: {error}"])

    def _bounded(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            is_keep_alive = chunk.startswith(b":") and chunk.endswith(b"\n") and len(chunk) < 100
            if not is_keep_alive:
                self._unparsed_bytes += len(chunk)
            if self._unparsed_bytes > MAX_EVENT_BYTES:
                raise TryLater("too_large", f"an event is over {MAX_EVENT_BYTES:,} bytes", host_of(self._url))
            yield chunk


def _parsed(data: str) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return data.strip()


def pick(data: Any, path: str) -> Any:
    """The member of nested objects that a dotted path leads to, or None."""
    if isinstance(data, dict) and path in data:
        return data[path]
    name, _, rest = path.partition(".")
    return pick(data.get(name), rest) if isinstance(data, dict) and rest else None


def by_field(field: str) -> Interpreter:
    """An interpreter of events that are a bare URI, or JSON with the URI in `field`."""

    def interpret(name: str, data: Any) -> Sequence[Announcement]:
        if pick(data, "meta.domain") == "canary":
            return ()
        uri = data if isinstance(data, str) else pick(data, field)
        if name != "message" and not (isinstance(uri, str) and "://" in uri):
            return ()  # a heartbeat, or other news
        if not isinstance(uri, str):
            raise ValueError(f"it has no field {field!r}; name the right one with --uri-field")
        actions = {name, *(str(pick(data, key)).lower() for key in _ACTION_FIELDS)}
        at = parse_timestamp(pick(data, "timestamp") or pick(data, "time"))
        if pick(data, "deleted") is True or actions & _DELETIONS:
            return [Announcement(uri, "deleted", at)]
        if actions & _CREATIONS:
            return [Announcement(uri, "created", at)]
        return [Announcement(uri, "edited" if actions & _EDITS else "published", at)]

    return interpret
