"""Taking entities out of the results, the model and other entities' summaries."""

from collections.abc import Collection, Mapping

from models.graph.terms import key_of
from workers.context import Context
from workers.inputs.uris import named
from workers.sources.edits import linked_iris
from workers.store import documents, entities, jobs, results, state, tasks, tombstones, triples, versions
from workers.store.jobs import Lane
from workers.store.packing import unpack
from workers.store.tombstones import Tombstone
from workers.store.transaction import Transaction


def forget(context: Context, uris: Collection[str]) -> list[int]:
    """Remove entities until they are submitted by name. Returns the jobs that renew what mentioned them."""

    def work(transaction: Transaction) -> list[int]:
        resolved = [entities.resolve(transaction, uri) or named(uri).uri for uri in uris]
        return bury(transaction, dict.fromkeys(resolved, Tombstone(True, None)))

    return context.database.write(work)


def bury(transaction: Transaction, gone: Mapping[str, Tombstone]) -> list[int]:
    if not gone:
        return []
    epoch = state.advance_epoch(transaction)
    keys = list(map(key_of, gone))
    neighbours = _neighbours(transaction, keys)
    tombstones.add(transaction, gone, epoch)
    jobs.cancel(transaction, gone)
    results.remove(transaction, keys)
    triples.drop_descriptions(transaction, keys)
    triples.drop_neighbours(transaction, keys)
    # Its neighbours have it as a word in their share of the model.
    versions.note_changes(transaction, keys + list(map(key_of, neighbours)))
    return [
        *jobs.submit_named(transaction, "link", documents.linking_to(transaction, gone)),
        *tasks.renew_digests(transaction, gone),
        *jobs.requeue(transaction, results.cards_showing(transaction, keys), Lane.FRESH),
    ]


def revive(transaction: Transaction, uris: Collection[str]) -> None:
    """Let entities that were deleted or forgotten be found and mentioned again."""
    if not tombstones.exist(transaction):
        return
    if keys := list(map(key_of, tombstones.remove(transaction, list(map(key_of, uris))))):
        state.advance_epoch(transaction)
        neighbours = _neighbours(transaction, keys)
        versions.note_changes(transaction, keys + list(map(key_of, neighbours)))
        jobs.requeue(transaction, neighbours, Lane.BACKGROUND)


def _neighbours(transaction: Transaction, keys: Collection[int]) -> set[str]:
    rows = (*triples.parts(transaction, keys, True), *triples.descriptions(transaction, keys, True))
    return linked_iris(*(unpack(links) for row in rows for links in row[2:4]))
