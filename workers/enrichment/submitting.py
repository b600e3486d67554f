"""Queueing entities, retrying and refreshing them, and forgetting them."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence

from workers.batching import in_batches
from workers.context import Context
from workers.db.transaction import Transaction
from workers.enrichment.store import cards, renewals, usage
from workers.graph import deletions
from workers.graph.reading import Graph
from workers.graph.store import hosts, sources
from workers.graph.store.tombstones import Tombstone
from workers.inputs.uris import require_uri
from workers.queue.job import Priority, Submission
from workers.queue.store import submissions as jobs

BATCH_SIZE = 10_000


def submit(context: Context, submissions: Iterable[Submission], *, only_missing: bool = False) -> Sequence[int]:
    """Queue entities, in memory that grows by eight bytes for each. Returns the keys of their jobs.

    A finished job is fetched again, unless `only_missing` has every job that exists left as it is.
    """

    def queue(transaction: Transaction, batch: list[Submission]) -> list[int]:
        named = [submission for submission in batch if submission.by_name]
        deletions.restore(context, transaction, {name for one in named for name in (one.uri, one.submitted)})
        if only_missing:
            return jobs.add_missing_entities(transaction, batch, Priority.NORMAL, refetch=True)
        return jobs.submit_entities(transaction, batch, Priority.NORMAL, allow_shrink=context.settings.allow_shrink)

    keys = array("q")
    for batch in in_batches(submissions, BATCH_SIZE):
        keys.extend(context.database.write(queue, batch))
        context.listener.progress("submitting", len(keys), None)
    context.listener.progress("submitting", len(keys), len(keys))
    return keys


def entities_of_files(context: Context) -> Iterator[Submission]:
    """Yield every entity that the source files describe, except those that were deleted or forgotten."""
    graph = Graph(context)
    if graph.has_files:
        for keys in in_batches(graph.all_keys(with_fetched=False), 2000):
            for entity in graph.entities(keys, answers=()):
                yield Submission(entity.description.iri, entity.description.iri, by_name=False)


def retry(
    context: Context,
    uris: Collection[str] = (),
    host: str | None = None,
    cause: str | None = None,
    not_found: bool = False,
    ids: Collection[int] = (),
) -> list[int]:
    """Requeue failed and waiting jobs: all, or those that meet every condition given. Returns their keys."""
    spellings = {*uris, *(require_uri(uri).uri for uri in uris)}

    def requeue(transaction: Transaction) -> list[int]:
        hosts.lift_pauses(transaction)
        return jobs.retry(
            transaction,
            ids=ids,
            uris=spellings,
            host=host and host.lower(),
            cause=cause,
            not_found=not_found,
            allow_shrink=context.settings.allow_shrink,
        )

    return context.database.write(requeue)


def queue_refreshes(context: Context, limit: int | None = None) -> list[int]:
    """Queue, behind all other work, the entities that were fetched or not found more than `refresh_after` ago."""
    database, settings = context.database, context.settings
    if settings.refresh_after is None:
        return []
    named = database.read(sources.of_graph)
    if named and not any(source.is_remote for source in named):  # loading a file renews what it changes
        return []
    before = database.read(lambda transaction: transaction.now) - settings.refresh_after
    return [
        key
        for uris in in_batches(database.read(usage.fetched_before, before, limit), renewals.CHUNK_SIZE)
        for key in database.write(renewals.refetch, uris, Priority.BACKGROUND, allow_shrink=settings.allow_shrink)
    ]


def finish_renewing_all(context: Context, priority: Priority = Priority.NORMAL) -> None:
    """Queue the rest of the entities, if a change has outdated them all."""
    while context.database.read(renewals.is_renewing_all):
        context.database.write(renewals.renew_next_chunk, priority)


def forget(context: Context, uris: Collection[str]) -> list[int]:
    """Remove entities until they are submitted by name. Returns the jobs that renew what mentioned them."""

    def remove(transaction: Transaction) -> list[int]:
        resolved = [cards.resolve(transaction, uri) or require_uri(uri).uri for uri in uris]
        return deletions.delete(context, transaction, dict.fromkeys(resolved, Tombstone(forgotten=True)))

    return context.database.write(remove)
