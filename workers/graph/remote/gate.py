"""Host limits: the gate that holds each request to its host's pause, concurrency and rate, across all workers."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from api_client.addresses import AddressGuard, host_of, origin_of, split_host
from api_client.errors import HostUnavailable
from workers.context import Context
from workers.graph.remote.presets import PRESETS
from workers.graph.store import hosts
from workers.queue.retries import HostPause

PUBLIC_RATE = 10.0
PUBLIC_SEATS = 4
OWN_SEATS = 16
SEAT_PATIENCE_SECONDS = 5.0
# Requests leave on time but arrive with jitter; this keeps any second at the host within the limit.
_MARGIN = 1.1
_PUBLISHED_LIMITS = {host_of(preset.url): (preset.rate_limit, preset.concurrency) for preset in PRESETS.values()}
_PUBLISHED_LIMITS["www.wikidata.org"] = (3, 3)


class HostGate:
    """A context manager for one request to a URL, which waits for its turn or raises `HostUnavailable`."""

    def __init__(self, context: Context, guard: AddressGuard) -> None:
        self._context = context
        self._guard = guard
        self._owner = self._seated_at = ""

    def begin(self, owner: str) -> None:
        """Take seats from now on in the name of `owner`, so that they go with its other leases."""
        self._owner, self._seated_at = owner, ""

    def limits(self, url: str) -> tuple[float, int]:
        """Return the requests allowed a second (0 is any number) and at once. A host that was named is the user's."""
        is_own = self._guard.is_named(*split_host(origin_of(url)))
        usual = (0.0, OWN_SEATS) if is_own else (PUBLIC_RATE, PUBLIC_SEATS)
        rate, seats = _PUBLISHED_LIMITS.get(host_of(url), usual)
        settings = self._context.settings
        return (rate if settings.rate_limit is None else settings.rate_limit, settings.host_concurrency or seats)

    @contextmanager
    def __call__(self, url: str) -> Iterator[None]:
        database, host = self._context.database, host_of(url)
        rate, seats = self.limits(url)
        was_down = self._refuse_if_paused(host)
        self._take_seat(host, seats)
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

    def _take_seat(self, host: str, seats: int) -> None:
        gives_up = time.monotonic() + SEAT_PATIENCE_SECONDS
        while self._seated_at != host:
            self._seated_at = ""
            lease = self._context.settings.lease_seconds
            if self._context.database.write(hosts.take_seat, host, seats, self._owner, lease):
                self._seated_at = host
            elif time.monotonic() > gives_up:
                raise HostUnavailable("paused", f"other workers are using all connections to {host}", host)
            else:
                time.sleep(0.05)
