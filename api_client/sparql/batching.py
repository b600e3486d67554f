"""Asking an endpoint about many IRIs in as few queries as it can answer."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from api_client.errors import FetchError, HostUnavailable, TryLater
from api_client.sparql.endpoint import Capped, Endpoint

T = TypeVar("T")
SMALLEST_SIZE, FIRST_SIZE, LARGEST_SIZE = 8, 200, 1000
TRIES = 3
MAX_FAILURES = 64
OUT_OF_TIME = ("timeout", "partial", "reset")
"""The causes by which a query that took too long may show."""
_LESS_MAY_WORK = (*OUT_OF_TIME, "server_error", "rejected", "too_large")


class Batcher:
    """Runs one kind of query over batches, which grow while the server copes and shrink when it does not."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._size = FIRST_SIZE

    def run(self, iris: Sequence[str], query: Callable[[Sequence[str]], Mapping[str, T]]) -> dict[str, T | FetchError]:
        """Call `query` with batches of `iris`, and with halves of one that fails, until the trouble stands alone.

        Raises FetchError if the trouble is with the server, and not with some of the IRIs.
        """
        outcomes: dict[str, T | FetchError] = {}
        pending = [(iris, 1)] if iris else []
        failures = 0
        while pending:
            batch, tries = pending.pop()
            if len(batch) > self._size:
                pending.append((batch[self._size :], 1))
                batch = batch[: self._size]
            try:
                outcomes.update(query(batch))
            except FetchError as error:
                self._raise_if_server_fails(error)
                may_pass = isinstance(error, TryLater) and not isinstance(error, Capped)
                if may_pass:
                    failures += 1
                if failures > MAX_FAILURES:
                    raise
                if len(batch) > 1:
                    middle = len(batch) // 2
                    pending += [(batch[:middle], 1), (batch[middle:], 1)]
                    if error.cause not in ("server_error", "reset") and len(batch) > self._size // 2:
                        self._size = max(self._size // 2, SMALLEST_SIZE)
                elif may_pass and tries < TRIES:
                    pending.append((batch, tries + 1))
                else:
                    outcomes[batch[0]] = error
            else:
                if len(batch) == self._size:
                    self._size = min(self._size + self._size // 4, LARGEST_SIZE)
        return outcomes

    def _raise_if_server_fails(self, error: FetchError) -> None:
        if isinstance(error, HostUnavailable) or error.cause not in _LESS_MAY_WORK:
            raise error
        if not isinstance(error, Capped) and not any(self._endpoint.is_up() for _ in range(TRIES)):
            raise HostUnavailable(error.cause, str(error), error.host) from error
