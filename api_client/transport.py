"""Sockets for httpx that go only to checked addresses and stop at a deadline."""

import functools
import ssl
import time
import urllib.request
from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any

import httpcore
import httpx

from api_client.addresses import AddressGuard
from api_client.errors import NeverWorks

GATHER_SECONDS = 0.001
# httpx times each read on its own, so a server that drips bytes would never time out.
deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


class _TimedStream(httpcore.NetworkStream):
    """A connection whose reads end at the `deadline`."""

    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream = stream
        self._short_reads = 0

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        left = deadline.get() - time.monotonic()
        if left <= 0:
            raise httpcore.ReadTimeout("out of time")
        if self._short_reads > 3:  # the server writes row by row, and waking for each costs more than parsing it
            time.sleep(GATHER_SECONDS)
        data = self._stream.read(max_bytes, timeout and min(timeout, left))
        self._short_reads = self._short_reads + 1 if len(data) < max_bytes else 0
        return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._short_reads = 0
        self._stream.write(buffer, timeout)

    def close(self) -> None:
        self._stream.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        return _TimedStream(self._stream.start_tls(ssl_context, server_hostname, timeout))

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


class _Sockets(httpcore.SyncBackend):
    """A maker of connections to the addresses that `guard` has checked."""

    def __init__(self, guard: AddressGuard | None) -> None:
        self._guard = guard

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.NetworkStream:
        *others, last = self._guard.resolve(host, port) if self._guard else [host]
        for address in others:
            try:
                return _TimedStream(super().connect_tcp(address, port, timeout))
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return _TimedStream(super().connect_tcp(last, port, timeout))


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _transport(guard: AddressGuard | None, proxy: str | None) -> httpx.HTTPTransport:
    transport = httpx.HTTPTransport(verify=_tls(), proxy=proxy)
    # httpcore takes a network backend, but httpx has no argument that passes one on. Were this
    # private attribute renamed, setting it would do nothing, and requests would go out unchecked.
    pool: Any = getattr(transport, "_pool", None)
    if not isinstance(getattr(pool, "_network_backend", None), httpcore.NetworkBackend):
        versions = f"httpx {httpx.__version__} and httpcore {httpcore.__version__}"
        raise NeverWorks("no_guard", f"addresses cannot be checked with {versions}; install kgbrief again")
    pool._network_backend = _Sockets(guard)
    return transport


class GuardedTransport(httpx.BaseTransport):
    """A transport that checks each target, and connects directly or through the environment's proxy."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._proxies = urllib.request.getproxies()
        self._transports: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        proxy = self._proxies.get(url.scheme) or self._proxies.get("all")
        if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
            return self._route(None).handle_request(request)
        self._guard.check_for_proxy(url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80))
        return self._route(proxy if "://" in proxy else f"http://{proxy}").handle_request(request)

    def _route(self, proxy: str | None) -> httpx.HTTPTransport:
        if proxy not in self._transports:
            # The proxy itself is trusted, wherever it is.
            self._transports[proxy] = _transport(None if proxy else self._guard, proxy)
        return self._transports[proxy]

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()
