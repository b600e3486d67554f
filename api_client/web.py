"""The one place where HTTP requests are made, limited, and their failures sorted."""

import base64
import gzip
import io
import string
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from importlib.metadata import version

import httpx

from api_client import transport
from api_client.addresses import AddressGuard, host_of, split_host
from api_client.errors import FetchError, HostUnavailable, NeverWorks, NotFound, TryLater

MAX_REDIRECTS = 10
MAX_RETRY_AFTER = 7 * 86400.0
CONNECT_SECONDS = 10.0
_SAFE_IN_A_FORM = (string.ascii_letters + string.digits + "_.~/:-% ").encode()
_TIMEOUT_WORDS = (b"timeout", b"timed out", b"time limit", b"s1t00", b"execution time", b"cancelled")

Gate = Callable[[str], AbstractContextManager[object]]
"""Entered with the URL around every request, to hold it to its host's limits."""


@dataclass(frozen=True)
class Answer:
    url: str
    headers: Mapping[str, str]
    body: bytes


class Web:
    """An HTTP client with a guard, limits on size and time, and credentials tied to their hosts.

    `credentials` maps `HOST[:PORT]` to `user:password` or `Bearer TOKEN`.
    """

    def __init__(
        self,
        guard: AddressGuard,
        *,
        contact: str = "",
        credentials: Mapping[str, str] | None = None,
        timeout: float = 90.0,
        max_bytes: int = 64 << 20,
        gate: Gate = nullcontext,
    ) -> None:
        self.guard = guard
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._gate = gate
        self._authorization = {split_host(host): _authorization(secret) for host, secret in (credentials or {}).items()}
        about = contact or "knowledge graph enrichment"
        self._headers = {
            "User-Agent": f"kgbrief/{version('kgbrief')} ({about}) httpx/{httpx.__version__}",
            "Accept-Encoding": "gzip",
        }
        self._transport = transport.GuardedTransport(guard)

    def close(self) -> None:
        self._transport.close()

    def fetch(self, url: str, accept: str, query: str | None = None) -> Answer:
        """GET `url`, or POST a form with `query` to it, and read the whole answer."""
        with self._open(url, {"Accept": accept}, query) as response:
            return Answer(str(response.url), response.headers, self._read(response))

    @contextmanager
    def stream(self, url: str, headers: Mapping[str, str]) -> Iterator[tuple[str, Iterator[bytes]]]:
        """The content type, and a body that may go on for ever as long as it never pauses for too long."""
        with self._open(url, {**headers, "Accept-Encoding": "identity"}) as response:
            transport.deadline.set(float("inf"))
            yield response.headers.get("Content-Type", ""), response.iter_raw()

    @contextmanager
    def _open(self, url: str, headers: Mapping[str, str], query: str | None = None) -> Iterator[httpx.Response]:
        """Follow redirects to a successful response whose body is still unread."""
        first_host, seconds_left = "", self._timeout
        for _ in range(MAX_REDIRECTS + 1):
            request = self._request(url, headers, query, first_host)
            first_host = first_host or request.url.host
            with self._gate(url), _translated(host_of(url)):
                ends = time.monotonic() + seconds_left
                transport.deadline.set(ends)
                response = self._transport.handle_request(request)
                response.request = request
                try:
                    if not response.has_redirect_location:
                        self._check(response)
                        yield response
                        return
                    url = str(request.url.join(response.headers["Location"]))
                    query = None if response.status_code == 303 else query
                    seconds_left = ends - time.monotonic()
                finally:
                    response.close()
        raise NeverWorks("redirect_loop", f"a redirect loop, or over {MAX_REDIRECTS} redirects", first_host)

    def _request(self, url: str, headers: Mapping[str, str], query: str | None, first_host: str) -> httpx.Request:
        with _translated(""):
            target = httpx.URL(url).copy_with(userinfo=b"", fragment=None)
            if (
                target.scheme not in ("http", "https")
                or not target.host
                or "%" in target.host
                or (target.port or 0) > 65535
            ):
                raise NeverWorks("bad_url", f"only http and https URLs can be fetched, not {target}")
        headers = {**self._headers, **headers}
        port = target.port or (443 if target.scheme == "https" else 80)
        # A secret named without a port is for the usual ports, not for every service of that machine.
        secret = self._authorization.get((target.host, port)) or self._authorization.get((target.host, target.port))
        if secret and first_host in ("", target.host):
            headers["Authorization"] = secret
        if query:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        timeout = httpx.Timeout(self._timeout, connect=min(self._timeout, CONNECT_SECONDS))
        return httpx.Request(
            "POST" if query else "GET",
            target,
            headers=headers,
            content=query and _form(query),
            extensions={"timeout": timeout.as_dict()},
        )

    def _check(self, response: httpx.Response) -> None:
        if response.status_code in (200, 203, 204):
            return
        # Only the start is read, and only to tell a timeout: servers echo secrets in error pages.
        start = next(response.iter_raw(), b"")
        if response.headers.get("Content-Encoding") == "gzip":
            start = zlib.decompressobj(wbits=31).decompress(start, 1 << 16)
        raise _failure(response, start.lower())

    def _read(self, response: httpx.Response) -> bytes:
        host = host_of(str(response.url))
        too_large = NeverWorks("too_large", f"the answer is over the limit of {self._max_bytes:,} bytes", host)
        if int(response.headers.get("Content-Length", 0)) > self._max_bytes:
            raise too_large
        received = io.BytesIO()
        for chunk in response.iter_raw():
            received.write(chunk)
            if received.tell() > self._max_bytes:
                raise too_large
        body = received.getvalue()
        # Unpacked here because httpx puts no bound on what a small body may grow to.
        if response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip"):
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(self._max_bytes + 1)
        if len(body) > self._max_bytes:
            raise too_large
        return body


def _form(query: str) -> bytes:
    """What `urlencode` gives, without its Python call for each of a long query's characters."""
    data = query.encode().replace(b"%", b"%25").replace(b"<", b"%3C").replace(b">", b"%3E")
    for byte in set(data.translate(None, _SAFE_IN_A_FORM)):
        data = data.replace(bytes([byte]), b"%%%02X" % byte)
    return b"query=" + data.replace(b" ", b"+")


def _authorization(secret: str) -> str:
    if secret.lower().startswith(("bearer ", "basic ")):
        return secret
    return f"Basic {base64.b64encode(secret.encode()).decode()}"


@contextmanager
def _translated(host: str) -> Iterator[None]:
    try:
        yield
    except FetchError as error:
        error.host = host or error.host
        raise
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise HostUnavailable("connection", f"cannot connect to {host}: {error}", host) from error
    except httpx.TimeoutException as error:
        raise TryLater("timeout", f"{host} did not answer in time", host) from error
    except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError) as error:
        raise NeverWorks("bad_url", "not a URL that can be requested", host) from error
    except httpx.TransportError as error:
        raise TryLater("reset", f"{host} broke off the connection", host) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise TryLater("partial", f"the compressed answer of {host} is cut short", host) from error


def _failure(response: httpx.Response, start: bytes) -> FetchError:
    status, host = response.status_code, host_of(str(response.url))
    message = f"{host} answered HTTP {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    wait = retry_after(response.headers.get("Retry-After", ""), time.time())
    if status == 429 or (status >= 500 and wait is not None):
        return HostUnavailable("throttled" if status == 429 else "server_error", message, host, wait)
    if status in (404, 410):
        return NotFound(message, host)
    if status in (401, 403):
        return NeverWorks("unauthorized", f"{message}; check the credentials setting for {host}", host)
    if status in (408, 504) or (status >= 500 and any(word in start for word in _TIMEOUT_WORDS)):
        return TryLater("timeout", f"{message}: it ran out of time", host)
    if status == 206:
        return TryLater("partial", message, host)
    if status >= 500 or status in (202, 425):
        return TryLater("server_error", message, host)
    return NeverWorks("rejected", message, host)


def retry_after(header: str, now: float) -> float | None:
    """The seconds that a `Retry-After` header asks for, whether it gives a number or a date."""
    try:
        if header.strip().isdecimal():
            return min(float(header), MAX_RETRY_AFTER)
        moment = parsedate_to_datetime(header)
    except ValueError:
        return None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now
    return min(max(seconds, 0.0), MAX_RETRY_AFTER)
