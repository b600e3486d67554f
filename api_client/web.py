"""The one place where HTTP requests are made, limited, and their failures sorted."""

import base64
import gzip
import io
import string
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib.metadata import version

import httpx

from api_client import transport
from api_client.addresses import CONTACT_NEEDED, AddressGuard, host_of, is_wikimedia, split_host
from api_client.errors import FetchError, HostUnavailable, NeverWorks, TryLater
from api_client.statuses import failure_of

MAX_REDIRECTS = 10
MAX_ERROR_BYTES = 1 << 20
CONNECT_SECONDS = 10.0
_SAFE_IN_A_FORM = (string.ascii_letters + string.digits + "_.~/:-% ").encode()

Gate = Callable[[str], AbstractContextManager[object]]
"""A function from a URL to a context that is entered around its request, to hold it to its host's limits."""


@dataclass(frozen=True)
class Answer:
    """A successful response, read to its end. `url` is where the redirects led."""

    url: str
    headers: Mapping[str, str]
    body: bytes
    is_unchanged: bool = False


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
        self._has_contact = bool(contact.strip())
        about = contact.strip() or "knowledge graph enrichment"
        self._headers = {
            "User-Agent": f"kgbrief/{version('kgbrief')} ({about}) httpx/{httpx.__version__}",
            "Accept-Encoding": "gzip",
        }
        self._transport = transport.GuardedTransport(guard)

    def close(self) -> None:
        """Close the connections."""
        self._transport.close()

    def fetch(self, url: str, accept: str, etag: str | None = None) -> Answer:
        """GET `url`, and read the whole answer. With the `etag` of an earlier one, it may be `is_unchanged`."""
        headers = {"Accept": accept}
        if etag:
            headers["If-None-Match"] = etag
        with self._open(url, headers) as response:
            if response.status_code == 304:
                return Answer(str(response.url), response.headers, b"", is_unchanged=True)
            return Answer(str(response.url), response.headers, self._read(response))

    def post_form(self, url: str, accept: str, fields: Iterable[tuple[str, str]]) -> Answer:
        """POST `fields` to `url` as a form, and read the whole answer."""
        form = b"&".join(_form_encoded(name) + b"=" + _form_encoded(value) for name, value in fields)
        with self._open(url, {"Accept": accept}, form) as response:
            return Answer(str(response.url), response.headers, self._read(response))

    @contextmanager
    def stream(self, url: str, headers: Mapping[str, str]) -> Iterator[tuple[str, Iterator[bytes]]]:
        """GET `url`, and yield the content type and a body that may go on for ever, if it never pauses for long."""
        with self._open(url, {**headers, "Accept-Encoding": "identity"}) as response:
            transport.deadline.set(float("inf"))
            yield response.headers.get("Content-Type", ""), response.iter_raw()

    @contextmanager
    def _open(self, url: str, headers: Mapping[str, str], form: bytes | None = None) -> Iterator[httpx.Response]:
        """Follow redirects to a successful response whose body is still unread."""
        first_host, seconds_left = "", self._timeout
        for _ in range(MAX_REDIRECTS + 1):
            request = self._request(url, headers, form, first_host)
            first_host = first_host or request.url.host
            with self._gate(url), _translated(host_of(url)):
                ends = time.monotonic() + seconds_left
                transport.deadline.set(ends)
                response = self._transport.handle_request(request)
                response.request = request
                try:
                    if not response.has_redirect_location:
                        _check_status(response)
                        yield response
                        return
                    url = str(request.url.join(response.headers["Location"]))
                    if response.status_code == 303:
                        form = None
                    # An ETag belongs to one URL.
                    headers = {name: value for name, value in headers.items() if name != "If-None-Match"}
                    seconds_left = ends - time.monotonic()
                finally:
                    response.close()
        raise NeverWorks("redirect_loop", f"a redirect loop, or over {MAX_REDIRECTS} redirects", first_host)

    def _request(self, url: str, headers: Mapping[str, str], form: bytes | None, first_host: str) -> httpx.Request:
        target = _checked_url(url)
        if not self._has_contact and is_wikimedia(url):
            raise NeverWorks("no_contact", CONTACT_NEEDED, host_of(url))
        headers = {**self._headers, **headers}
        port = target.port or (443 if target.scheme == "https" else 80)
        # A secret named without a port is for the usual ports, not for every service of that machine.
        secret = self._authorization.get((target.host, port)) or self._authorization.get((target.host, target.port))
        if secret and first_host in ("", target.host):
            headers["Authorization"] = secret
        if form:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        timeout = httpx.Timeout(self._timeout, connect=min(self._timeout, CONNECT_SECONDS))
        method = "POST" if form else "GET"
        return httpx.Request(method, target, headers=headers, content=form, extensions={"timeout": timeout.as_dict()})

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


def _checked_url(url: str) -> httpx.URL:
    with _translated(""):
        target = httpx.URL(url).copy_with(userinfo=b"", fragment=None)
        has_address = target.host and "%" not in target.host and (target.port or 0) <= 65535
    if target.scheme not in ("http", "https") or not has_address:
        raise NeverWorks("bad_url", f"only http and https URLs can be fetched, not {target}")
    return target


def _check_status(response: httpx.Response) -> None:
    is_unchanged = response.status_code == 304 and "If-None-Match" in response.request.headers
    if response.status_code in (200, 203, 204) or is_unchanged:
        return
    # Query services repeat the whole query before they say what went wrong.
    body = bytearray()
    with suppress(httpx.TransportError):  # the status says more than a body that broke off
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > MAX_ERROR_BYTES:
                break
    if response.headers.get("Content-Encoding") == "gzip":
        raise failure_of(response, zlib.decompressobj(wbits=31).decompress(body, MAX_ERROR_BYTES))
    raise failure_of(response, bytes(body))


def _form_encoded(text: str) -> bytes:
    """What `quote_plus` gives, without its Python call for each of a long query's characters."""
    data = text.encode().replace(b"%", b"%25").replace(b"<", b"%3C").replace(b">", b"%3E")
    for byte in set(data.translate(None, _SAFE_IN_A_FORM)):
        data = data.replace(bytes([byte]), b"%%%02X" % byte)
    return data.replace(b" ", b"+")


def _authorization(secret: str) -> str:
    if secret.lower().startswith(("bearer ", "basic ")):
        return secret
    return f"Basic {base64.b64encode(secret.encode()).decode()}"


@contextmanager
def _translated(host: str) -> Iterator[None]:
    """Turn the errors of httpx and gzip into FetchErrors that name `host`."""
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
