"""The handler of link jobs."""

from collections.abc import Sequence
from itertools import groupby

from models.linking.linking import Text, link
from workers.batching import in_batches
from workers.db.transaction import Transaction
from workers.graph.changes import MentionsChanged
from workers.graph.invalidation import invalidate
from workers.linking.index import NameIndex, RecordedIndex
from workers.linking.relinking import pack_lookups
from workers.linking.rows import apply_corrections, storable, to_rows
from workers.linking.store import documents, index
from workers.linking.store.documents import LINK, LinkRow
from workers.queue.job import Job, Priority
from workers.queue.runner import Batch
from workers.queue.store import claims, submissions

DOCUMENTS_AT_A_TIME = 500


def link_documents(batch: Batch, base: NameIndex) -> None:
    """Link the documents of these jobs, and store their links."""
    for jobs in in_batches(batch.jobs, DOCUMENTS_AT_A_TIME):
        recorded = RecordedIndex(base)
        rows = _link(batch, [job.key for job in jobs], base, recorded)
        batch.context.database.write(_store, batch, jobs, rows, base.revision, recorded.asked)


def _link(batch: Batch, keys: list[int], base: NameIndex, recorded: RecordedIndex) -> dict[int, list[LinkRow]]:
    database = batch.context.database
    corrections = database.read(documents.read_corrections, keys)
    rows = {}
    for options, alike in groupby(database.read(documents.read, keys), lambda document: document.options):
        group, method = list(alike), base.method_for(options)
        found = link(
            [Text(document.text, document.mentions, document.language) for document in group], recorded, method
        )
        for document, links in zip(group, found, strict=True):
            key, text = document.key, storable(document.text)
            uncorrected = to_rows(key, text, links, method.name)
            rows[key] = apply_corrections(uncorrected, key, text, corrections.get(key, ()), recorded)
    return rows


def _store(
    transaction: Transaction,
    batch: Batch,
    jobs: Sequence[Job],
    rows: dict[int, list[LinkRow]],
    index_revision: int,
    asked: set[int],
) -> None:
    owned = claims.confirm_owned(transaction, batch.owner)
    jobs = [job for job in jobs if job.id in owned]
    if not jobs:
        return
    keys = [job.key for job in jobs]
    new_rows = [row for key in keys for row in rows[key]]
    mentioned = documents.remove_links(transaction, keys).union(row.uri for row in new_rows if row.uri)
    invalidate(batch.context, transaction, MentionsChanged(mentioned))
    documents.add_links(transaction, new_rows)
    documents.set_lookups(transaction, keys, index_revision, pack_lookups(asked))
    claims.finish(transaction, [job.id for job in jobs])
    changed = index.JOURNAL.changed_since(transaction, index_revision)
    if changed is None or not changed.isdisjoint(asked):  # the index changed while they were being linked
        submissions.renew_named(transaction, LINK, [job.submitted for job in jobs], Priority.BACKGROUND)
