"""Host limits: the gate that holds each request to its host's pause, concurrency and rate, across all workers."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from api_client.addresses import AddressGuard, host_of, origin_of, split_host
from api_client.errors import HostUnavailable
from workers.context import Context
from workers.graph.remote.presets import find_preset
from workers.graph.store import hosts
from workers.queue.retries import HostPause

PUBLIC_RATE = 10.0
PUBLIC_SEATS = 4
OWN_SEATS = 16
SEAT_PATIENCE_SECONDS = 5.0
# Requests leave on time but arrive with jitter; this keeps any second at the host within the limit.
_MARGIN = 1.1
_PUBLISHED_LIMITS = {"www.wikidata.org": (3.0, 3)}
"""The rate and seats of hosts that have no preset."""


class Limits(NamedTuple):
    rate: float
    """Requests a second. 0 is any number."""
    seats: int
    """Requests at once."""
    service: str
    """Whose seats they are. A preset's hosts share theirs, so that a batch keeps its seat from one to the other."""


class HostGate:
    """A context manager for one request to a URL, which waits for its turn or raises `HostUnavailable`."""

    def __init__(self, context: Context, guard: AddressGuard) -> None:
        self._context = context
        self._guard = guard
        self._owner = self._seated_at = ""

    def begin(self, owner: str) -> None:
        """Take seats from now on in the name of `owner`, so that they go with its other leases."""
        self._owner, self._seated_at = owner, ""

    def limits(self, url: str) -> Limits:
        """Return the limits at this URL's host. One that was named, and is not known to be public, is the user's."""
        settings, service = self._context.settings, host_of(url)
        if preset := find_preset(url, settings):
            rate, seats, service = preset.rate_limit, preset.concurrency, preset.name
        else:
            is_own = self._guard.is_named(*split_host(origin_of(url)))
            rate, seats = _PUBLISHED_LIMITS.get(service, (0.0, OWN_SEATS) if is_own else (PUBLIC_RATE, PUBLIC_SEATS))
        rate = rate if settings.rate_limit is None else settings.rate_limit
        return Limits(rate, settings.host_concurrency or seats, service)

    @contextmanager
    def __call__(self, url: str) -> Iterator[None]:
        database, host = self._context.database, host_of(url)
        rate, seats, service = self.limits(url)
        was_down = self._refuse_if_paused(host)
        if self._seated_at != service:
            self._take_seat(service, seats, host)
            was_down = self._refuse_if_paused(host)  # whoever had the seat may just have been told to wait
        if rate and (wait := database.write(hosts.reserve_turn, host, _MARGIN / rate)) > 0:
            time.sleep(wait)
            self._refuse_if_paused(host)
        try:
            yield
        except HostUnavailable as error:
            self.pause(error)
            raise
        if was_down:
            database.write(hosts.mark_up, host)

    def pause(self, error: HostUnavailable) -> HostPause:
        """Pause the host of `error` for all workers."""
        backoff = self._context.settings.backoff_seconds
        return self._context.database.write(
            hosts.pause, error.host, error.cause, str(error), error.retry_after, backoff
        )

    def _refuse_if_paused(self, host: str) -> bool:
        """Returns whether a pause has ended with no answer from the host since."""
        found = self._context.database.read(hosts.pauses, host)
        if found and found[0].seconds_left > 0:
            raise HostUnavailable("paused", found[0].error, host)
        return bool(found)

    def _take_seat(self, service: str, seats: int, host: str) -> None:
        gives_up = time.monotonic() + SEAT_PATIENCE_SECONDS
        while self._seated_at != service:
            self._seated_at = ""
            lease = self._context.settings.lease_seconds
            if self._context.database.write(hosts.take_seat, service, seats, self._owner, lease):
                self._seated_at = service
            elif time.monotonic() > gives_up:
                raise HostUnavailable("paused", f"other workers are using all connections to {host}", host)
            else:
                time.sleep(0.05)
