"""Following a feed for as long as it lasts."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace

from api_client.addresses import AddressGuard
from api_client.feeds.feed import Update
from workers.context import Context
from workers.db.transaction import Transaction
from workers.enrichment.submitting import finish_renewing_all
from workers.feeds import store
from workers.feeds.intake import Filters, take_in
from workers.feeds.kinds import KINDS, FeedOptions, identify
from workers.feeds.reader import FeedReader
from workers.graph import loading
from workers.graph.remote.clients import allow_named, open_web
from workers.graph.remote.presets import find_preset, require_contact
from workers.graph.store import sources
from workers.inputs.uris import to_submission
from workers.queue.leases import announce
from workers.queue.store import backlog, leases
from workers.queue.waiting import JobCounts, wait_for
from workers.queue.working import working_alongside


def follow(
    context: Context, options: FeedOptions, filters: Filters, once: bool = False, concurrency: int | None = None
) -> JobCounts | None:
    """Submit what a feed announces, until it ends or has been read through `once`.

    With no broker, this also does the work, and returns how the jobs ended.
    """
    database, settings = context.database, context.settings
    kind, name = identify(options)
    locations = [source.location for source in database.read(sources.of_graph)]
    require_contact([name, *locations], settings)
    if kind == "sparql" and not locations:
        loading.load(context, [name])
    presets = [preset for location in locations if (preset := find_preset(location, settings))]
    if len(presets) == len(locations) and not filters.prefixes:  # these sources know of nothing else
        filters = replace(filters, prefixes=[preset.prefix for preset in presets])
    started_at = database.write(store.register, name)
    context.listener.note(f"following {name} ({kind})")

    with ExitStack() as stack:
        stack.enter_context(announce(context, leases.FOLLOWER))
        guard = AddressGuard(settings.allow_host)
        allow_named(guard, [name])
        feed = KINDS[kind](context, stack.enter_context(closing(open_web(settings, guard))), name, options)
        tend: Callable[[], None] | None = None if once else stack.enter_context(working_alongside(context, concurrency))
        events = 0
        for updates in FeedReader(feed, database.read(store.read_marks, name), settings.backoff_seconds, once).bursts():
            if updates:
                events += _save(context, kind, name, updates, filters)
            context.listener.progress("events", events, None)
            if tend:
                tend()
    if settings.broker:
        return None
    finish_renewing_all(context)
    return wait_for(context, database.read(backlog.active_since, started_at), concurrency)


def _save(context: Context, kind: str, name: str, updates: list[Update], filters: Filters) -> int:
    """Commit the jobs of these updates together with the feed's new position. Returns how many events they had."""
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

    def commit(transaction: Transaction) -> None:
        take_in(context, transaction, changes, filters, kind)
        store.advance(transaction, name, marks, len(changes))

    context.database.write(commit)
    return len(changes)
