"""Reading a feed in a thread of its own, with reconnection, and handing on what it gives in small bursts."""

import logging
import queue
import random
import threading
import time
from collections.abc import Iterator

from api_client.errors import FetchError, HostUnavailable, TryLater
from api_client.feeds.feed import Feed, Update
from workers.errors import InputError

GATHER_SECONDS = 0.1
"""Events this close together share a transaction, and those about one entity share a fetch."""
MAX_GATHERED = 10_000
LONGEST_RECONNECT_SECONDS = 60
MAX_FAILURES_FOR_ONCE = 5
log = logging.getLogger("kgbrief")


class FeedReader:
    """Reads a feed again and again from its `marks` on, or `once`, and reconnects with back-off."""

    def __init__(self, feed: Feed, marks: dict[str, str], backoff_seconds: float, once: bool) -> None:
        self._feed = feed
        self._marks = marks
        self._backoff_seconds = max(backoff_seconds / 4, 0.01)
        self._once = once
        self._has_worked = False
        self._failures = 0
        # Bounded, so that a slow database slows the reading instead of filling memory. None ends the feed.
        self._inbox: queue.Queue[Update | Exception | None] = queue.Queue(MAX_GATHERED)

    def bursts(self) -> Iterator[list[Update]]:
        """Yield what has come in, every `GATHER_SECONDS`, until the feed ends."""
        threading.Thread(target=self._keep_reading, daemon=True).start()
        while True:
            updates: list[Update] = []
            ends_at, events = time.monotonic() + GATHER_SECONDS, 0
            while events < MAX_GATHERED and (seconds_left := ends_at - time.monotonic()) > 0:
                try:
                    message = self._inbox.get(timeout=seconds_left)
                except queue.Empty:
                    break
                if not isinstance(message, Update):
                    yield updates
                    if message:
                        raise message
                    return
                updates.append(message)
                events += len(message.changes) or 1
            yield updates

    def _keep_reading(self) -> None:
        try:
            while (pause := self._read()) is not None:
                time.sleep(pause)
            self._inbox.put(None)
        except Exception as error:
            self._inbox.put(error)

    def _read(self) -> float | None:
        """Read for one connection or poll. Returns how long to wait before the next, or None if there is none."""
        try:
            for update in self._feed.read(dict(self._marks)):
                self._inbox.put(update)
                self._has_worked, self._failures = True, 0
                for name, value in update.marks.items():
                    if value is None:
                        self._marks.pop(name, None)
                    else:
                        self._marks[name] = value
        except FetchError as error:
            return self._back_off(error)
        self._has_worked, self._failures = True, 0
        return None if self._once else self._feed.pause

    def _back_off(self, error: FetchError) -> float:
        # A feed that worked before and answers 404 now is more likely being moved than gone.
        may_pass = isinstance(error, TryLater) or self._has_worked
        if not may_pass or (self._once and self._failures >= MAX_FAILURES_FOR_ONCE):
            raise InputError(f"cannot read the feed: {error}") from error
        backoff: float = min(self._backoff_seconds * 2 ** min(self._failures, 20), LONGEST_RECONNECT_SECONDS)
        asked_for = error.retry_after if isinstance(error, HostUnavailable) else None
        pause = max(backoff * random.uniform(1, 1.5), asked_for or 0)
        self._failures += 1
        log.warning("%s; reading the feed again in %.1f s", error, pause)
        return pause
