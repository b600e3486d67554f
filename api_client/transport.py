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

GATHER_SECONDS = 0.001
# httpx times each read on its own, so a server that drips bytes would never time out.
deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


class _TimedStream(httpcore.NetworkStream):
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


def _transport(guard: AddressGuard | None, proxy: str | None = None) -> httpx.HTTPTransport:
    transport = httpx.HTTPTransport(verify=_tls(), proxy=proxy)
    # httpcore takes a network backend, but httpx has no argument that passes one on.
    transport._pool._network_backend = _Sockets(guard)
    return transport


class GuardedTransport(httpx.BaseTransport):
    """Connects directly, or through the proxy that the environment names, and checks the target."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._direct = _transport(guard)
        named = urllib.request.getproxies()
        self._proxies = {
            scheme: _transport(None, proxy if "://" in proxy else f"http://{proxy}")
            for scheme in ("http", "https")
            if (proxy := named.get(scheme) or named.get("all"))
        }

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        proxy = self._proxies.get(url.scheme)
        if proxy is None or urllib.request.proxy_bypass(url.netloc.decode()):
            return self._direct.handle_request(request)
        self._guard.check_for_proxy(url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80))
        return proxy.handle_request(request)

    def close(self) -> None:
        for transport in (self._direct, *self._proxies.values()):
            transport.close()
