"""Requests to `kgbrief serve`: their retries, their errors, and the streams that long calls answer with."""

import os
import random
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, TypeVar

import httpx
import msgspec

from api_client.iris import without_credentials
from api_client.records import NO_ROUTE, Problem, Progress

T = TypeVar("T")
Body = Callable[[], Iterable[bytes]]
"""Gives the blocks of a request's body, from the start for each try."""

_RETRIED_STATUSES = (429, 502, 503, 504)


class ServiceError(Exception):
    """Something went wrong between this client and the service."""


class Unavailable(ServiceError):
    """The service could not be reached, even after retries. The same call may work later."""


class Refused(ServiceError):
    """The service will not do this until the request, or the token, is mended."""


class NotStored(Refused):
    """The service has no such entity, document or job."""


class _Event(msgspec.Struct):
    """A line of a long call's answer. A line with none of these only shows that the service is alive."""

    progress: Progress | None = None
    refused: str | None = None
    error: str | None = None
    status: int = 200
    result: msgspec.Raw = msgspec.Raw()


class Connection:
    """An HTTP connection that repeats a request `retries` times while the service is unavailable."""

    def __init__(self, url: str, token: str | None, timeout: float, retries: int) -> None:
        token = (token or os.environ.get("KGBRIEF_TOKEN", "")).strip()
        address = httpx.URL(url)
        # A proxy from the environment cannot reach this machine's loopback, and should not see the token.
        is_local = address.host in ("localhost", "127.0.0.1", "::1")
        self._http = httpx.Client(
            base_url=url,
            headers={b"Authorization": b"Bearer " + token.encode()} if token else {},
            timeout=timeout,
            trust_env=not is_local,
        )
        self._retries = retries
        self._name = without_credentials(url)

    def close(self) -> None:
        self._http.close()

    def call(self, result_type: type[T], method: str, path: str, **request: Any) -> T:
        """Send a request, and return its answer."""
        response = self._send(method, path, request)
        return self._decode(response, response.content, result_type)

    def lines(
        self, line_type: type[T], method: str, path: str, body: Body | None = None, **request: Any
    ) -> Iterator[T]:
        """Send a request, and yield the JSON lines of its answer as they arrive."""
        with closing(self._send(method, path, request, body, stream=True)) as response:
            unfinished = bytearray()
            try:
                for block in response.iter_bytes():
                    ended, line_break, rest = block.rpartition(b"\n")
                    if line_break:
                        for line in (unfinished + ended).split(b"\n"):
                            yield self._decode(response, bytes(line), line_type)
                        unfinished.clear()
                    unfinished += rest
            except httpx.TransportError as error:
                raise Unavailable(f"{self._name} broke off its answer: {error}") from error

    def operate(
        self,
        result_type: type[T],
        name: str,
        on_progress: Callable[[Progress], None],
        on_refusal: Callable[[str], None],
        **request: Any,
    ) -> T:
        """Make a long call, and return its result. Leaving early hangs up, which stops the service's work."""
        with closing(self.lines(_Event, "POST", f"/api/operations/{name}", **request)) as events:  # type: ignore[type-var]
            for event in events:
                if event.progress:
                    on_progress(event.progress)
                if event.refused:
                    on_refusal(event.refused)
                if event.error:
                    raise _error_for(event.status, event.error)
                if event.result:
                    return msgspec.json.decode(event.result, type=result_type)
        raise Unavailable(f"{self._name} stopped before it had finished")

    def _decode(self, response: httpx.Response, content: bytes, result_type: type[T]) -> T:
        try:
            return msgspec.json.decode(content, type=result_type)
        except msgspec.DecodeError as error:
            message = f"{self._name} answered {response.status_code} {response.reason_phrase}"
            kind = Refused if response.is_client_error else ServiceError
            raise kind(f"{message}, and not with kgbrief's JSON") from error

    def _send(
        self, method: str, path: str, request: dict[str, Any], body: Body | None = None, stream: bool = False
    ) -> httpx.Response:
        """Return a successful response, or raise."""
        for attempt in range(self._retries + 1):
            if attempt:
                time.sleep(min(0.05 * 2**attempt, 10) * random.uniform(1, 1.5))
            try:
                built = self._http.build_request(method, path, content=body() if body else None, **request)
                response = self._http.send(built, stream=stream)
                if response.is_success:
                    return response
                response.read()
            except httpx.LocalProtocolError:
                raise Refused("the token cannot be sent in a header") from None  # its message would quote it
            except (ValueError, httpx.InvalidURL) as error:
                raise Refused(f"this cannot be sent: {error}") from error
            except httpx.UnsupportedProtocol as error:
                raise Refused("the service's URL must begin with http:// or https://") from error
            except httpx.TransportError as error:
                reason = str(error)
                continue
            if response.status_code not in _RETRIED_STATUSES:
                raise _error_for(response.status_code, self._decode(response, response.content, Problem).detail)
            reason = f"{response.status_code} {response.reason_phrase}"
        raise Unavailable(without_credentials(f"{self._name}: {reason}"))


def _error_for(status: int, detail: str) -> ServiceError:
    if status == 404 and detail != NO_ROUTE:
        return NotStored(detail)
    return Unavailable(detail) if status in _RETRIED_STATUSES else Refused(detail)
