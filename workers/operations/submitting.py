"""Queueing work: new URIs, every entity of the files, and retries."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence

from workers.context import Context
from workers.inputs.uris import named
from workers.operations.forgetting import revive
from workers.sources.graph import Graph
from workers.store import hosts, jobs, state
from workers.store.jobs import Lane, Submission
from workers.store.transaction import Transaction, in_batches

BATCH_SIZE = 10_000


def submit(
    context: Context, submissions: Iterable[Submission], unless_finished_since: float | None = None
) -> Sequence[int]:
    """Queue entities, in memory that grows by eight bytes for each. Returns the keys of their jobs."""

    def queue(transaction: Transaction, batch: list[Submission]) -> list[int]:
        revive(transaction, {name for each in batch for name in (each.uri, each.submitted)})
        return jobs.submit(transaction, batch, Lane.NORMAL, unless_finished_since)

    keys = array("q")
    for batch in in_batches(submissions, BATCH_SIZE):
        keys.extend(context.database.write(queue, batch))
        context.listener.progress("submitting", len(keys), None)
    context.listener.progress("submitting", len(keys), len(keys))
    return keys


def entities_of_files(context: Context) -> Iterator[Submission]:
    """Every entity that the source files describe, except those that were forgotten."""
    profile = context.database.read(state.read).recipe().profile()
    graph = Graph(context.database, profile, context.settings.neighbour_seconds)
    if graph.has_files:
        for keys in in_batches(graph.all_keys(with_fetched=False), 2000):
            found = graph.entities(keys, fetched=())
            yield from (Submission(each.description.iri, each.description.iri) for each in found)


def retry(
    context: Context,
    uris: Collection[str] = (),
    host: str | None = None,
    cause: str | None = None,
    not_found: bool = False,
) -> int:
    """Requeue failed and waiting jobs: all, or those that meet every condition given."""

    def requeue(transaction: Transaction) -> int:
        hosts.lift_pauses(transaction)
        return len(
            jobs.retry(transaction, {*uris, *(named(uri).uri for uri in uris)}, host and host.lower(), cause, not_found)
        )

    return context.database.write(requeue)
