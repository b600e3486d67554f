"""Following a feed for as long as it lasts."""

import logging
import queue
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing

from api_client.addresses import AddressGuard
from api_client.errors import FetchError, HostUnavailable, TryLater
from api_client.feeds.feed import Feed, Update
from workers.context import Context
from workers.errors import InputError
from workers.feeds.intake import Filters, take_in
from workers.feeds.kinds import KINDS, FeedOptions, identify
from workers.inputs.uris import to_submission
from workers.operations import loading
from workers.operations.running import finish
from workers.operations.waiting import Tally, cores
from workers.operations.working import working_alongside
from workers.queue.holding import holding
from workers.sources.presets import PRESETS
from workers.sources.remote import allow_named, open_web
from workers.store import backlog, feeds, leases, sources
from workers.store.transaction import Transaction

GATHER_SECONDS = 0.1
"""Events this close together share a transaction, and those about one entity a fetch."""
MAX_GATHERED = 10_000
LONGEST_RECONNECT_SECONDS = 60
log = logging.getLogger("kgbrief")

Message = Update | Exception | None
"""None says that the feed has ended."""


def follow(
    context: Context, options: FeedOptions, filters: Filters, once: bool = False, concurrency: int | None = None
) -> Tally | None:
    """With no broker, the work is done too. Returns only if the feed ends, or `once` it has been read through."""
    database, settings = context.database, context.settings
    kind, name = identify(options)
    named = [source.location for source in database.read(sources.of_graph)]
    if kind == "sparql" and not named:
        loading.load(context, [name])
    if named and not filters.prefixes and all(location in PRESETS for location in named):
        filters = Filters([PRESETS[location].prefix for location in named], filters.new_only, filters.known_only)
    started_at = database.write(feeds.register, name)
    context.listener.note(f"following {name} ({kind})")

    with ExitStack() as stack:
        holder = stack.enter_context(holding(context))
        database.write(leases.acquire, leases.FOLLOWER + holder, holder, settings.lease_seconds)
        guard = AddressGuard(settings.allow_host)
        allow_named(guard, [name])
        feed = KINDS[kind](context, stack.enter_context(closing(open_web(settings, guard))), name, options)
        tend: Callable[[], object] = tuple
        if not (settings.broker or once):
            tend = stack.enter_context(working_alongside(context, concurrency or cores()))
        # Bounded, so that a slow database slows the reading instead of filling memory.
        inbox: queue.Queue[Message] = queue.Queue(MAX_GATHERED)
        reader = _Reader(feed, database.read(feeds.marks, name), settings.backoff_seconds, once)
        threading.Thread(target=reader.pour_into, args=(inbox,), daemon=True).start()
        events = 0
        for updates in _gathered(inbox):
            if updates:
                events += _save(context, name, updates, filters, may_lag=kind not in ("folder", "stdin"))
            context.listener.progress("events", events, None)
            tend()
    return None if settings.broker else finish(context, database.read(backlog.active_since, started_at), concurrency)


def _gathered(inbox: "queue.Queue[Message]") -> Iterator[list[Update]]:
    """What has come in, every `GATHER_SECONDS`."""
    while True:
        updates: list[Update] = []
        ends, size = time.monotonic() + GATHER_SECONDS, 0
        while size < MAX_GATHERED and (left := ends - time.monotonic()) > 0:
            try:
                message = inbox.get(timeout=left)
            except queue.Empty:
                break
            if not isinstance(message, Update):
                yield updates
                if message:
                    raise message
                return
            updates.append(message)
            size += len(message.changes) or 1
        yield updates


def _save(context: Context, name: str, updates: list[Update], filters: Filters, may_lag: bool) -> int:
    changes = []
    marks: dict[str, str | None] = {}
    for update in updates:
        marks.update(update.marks)
        problems = list(update.problems)
        for change in update.changes:
            try:
                changes.append(change._replace(iri=to_submission(change.iri).uri))
            except ValueError as error:
                problems.append(str(error))
        for problem in problems:
            context.listener.refuse(f"{'standard input' if name == '-' else name}: {problem}")

    def work(transaction: Transaction) -> None:
        take_in(transaction, changes, filters, may_lag)
        feeds.advance(transaction, name, marks, len(changes))

    context.database.write(work)
    return len(changes)


class _Reader:
    """Reads a feed again and again, and reconnects with back-off."""

    def __init__(self, feed: Feed, marks: dict[str, str], backoff_seconds: float, once: bool) -> None:
        self._feed = feed
        self._marks = marks
        self._backoff_seconds = max(backoff_seconds / 4, 0.01)
        self._once = once
        self._has_worked = False
        self._failures = 0

    def pour_into(self, inbox: "queue.Queue[Message]") -> None:
        try:
            while (pause := self._read(inbox)) is not None:
                time.sleep(pause)
            inbox.put(None)
        except Exception as error:
            inbox.put(error)

    def _read(self, inbox: "queue.Queue[Message]") -> float | None:
        """Returns how long to wait before reading again."""
        try:
            for update in self._feed.read(dict(self._marks)):
                inbox.put(update)
                self._has_worked, self._failures = True, 0
                for name, value in update.marks.items():
                    if value is None:
                        self._marks.pop(name, None)
                    else:
                        self._marks[name] = value
        except FetchError as error:
            # A feed that worked before and answers 404 now is more likely being moved than gone.
            if not (isinstance(error, TryLater) or self._has_worked) or (self._once and self._failures >= 5):
                raise InputError(f"cannot read the feed: {error}") from error
            pause = min(self._backoff_seconds * 2 ** min(self._failures, 20), LONGEST_RECONNECT_SECONDS)
            asked = error.retry_after if isinstance(error, HostUnavailable) else None
            pause = max(pause * random.uniform(1, 1.5), asked or 0)
            self._failures += 1
            log.warning("%s; reading the feed again in %.1f s", error, pause)
            return pause
        self._has_worked, self._failures = True, 0
        return None if self._once else self._feed.pause
