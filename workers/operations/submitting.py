"""Queueing work: new URIs, every entity of the files, retries, and recomputation."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence

from workers.context import Context
from workers.inputs.uris import named
from workers.operations.forgetting import revive
from workers.recipe import StoredRecipe
from workers.sources.graph import Graph
from workers.store import hosts, jobs, reports, results, state, triples
from workers.store.jobs import Lane, Submission
from workers.store.transaction import Transaction, in_batches

BATCH_SIZE = 10_000


def adopt_settings(context: Context) -> None:
    """Store the recipe settings that were named. A new value recomputes from the stored descriptions."""
    if named := context.settings.named_recipe():
        changed = context.database.write(_change_recipe, named)
        has_results = context.database.read(jobs.any_submitted)
        if changed and has_results:
            context.listener.note(f"recomputing stored results, since {', '.join(changed)} changed")


def _change_recipe(transaction: Transaction, changes: dict[str, object]) -> list[str]:
    old = state.read(transaction, "FOR UPDATE").recipe()
    changed = [name for name, value in changes.items() if getattr(old, name) != value]
    if changed:
        state.set_recipe(transaction, StoredRecipe.model_validate(old.model_dump() | changes))
        if "vocabulary" in changed:
            triples.expire_neighbours(transaction)
        jobs.requeue_all(transaction, Lane.NORMAL)
    return changed


def submit(
    context: Context, submissions: Iterable[Submission], unless_finished_since: float | None = None
) -> Sequence[int]:
    """Queue entities, in memory that grows by eight bytes for each. Returns the keys of their jobs."""

    def queue(transaction: Transaction, batch: list[Submission]) -> list[int]:
        revive(transaction, [each.uri for each in batch])
        return jobs.submit(transaction, batch, Lane.NORMAL, unless_finished_since)

    keys = array("q")
    for batch in in_batches(submissions, BATCH_SIZE):
        keys.extend(context.database.write(queue, batch))
        context.listener.progress("submitting", len(keys), None)
    context.listener.progress("submitting", len(keys), len(keys))
    return keys


def entities_of_files(context: Context) -> Iterator[Submission]:
    """Every entity that the source files describe, except those that were forgotten."""
    reading = context.database.read(state.read).recipe().reading()
    graph = Graph(context.database, reading, context.settings.neighbour_seconds)
    if graph.has_files and not graph.remotes:
        for keys in in_batches(graph.all_keys(), 2000):
            yield from (Submission(each.description.iri, each.description.iri) for each in graph.entities(keys))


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


def recompute(context: Context, uris: Collection[str] = (), refit: bool = False) -> None:
    """Queue stored entities for new results without a fetch; with `refit`, from a model fitted anew."""

    def queue(transaction: Transaction) -> None:
        recipe = state.read(transaction, "FOR UPDATE").recipe()
        if refit or not uris:
            _change_recipe(transaction, {"recomputes": recipe.recomputes + 1, "refits": recipe.refits + refit})
        else:
            resolved = [reports.find_entity(transaction, uri) for uri in uris]
            results.outdate(transaction, resolved)
            jobs.requeue(transaction, resolved, Lane.NORMAL)

    context.database.write(queue)
