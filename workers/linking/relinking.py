"""The handler of the `relink` job, which finds the documents whose links a change to the index may alter."""

from collections.abc import Collection, Iterator

import numpy as np

from workers.batching import in_batches
from workers.context import Context
from workers.db import state
from workers.db.transaction import Transaction
from workers.linking.dependencies import RELINK, RelinkRequest
from workers.linking.indexing import update_index
from workers.linking.store import documents, index
from workers.linking.store.documents import LINK
from workers.queue.job import Job, Priority
from workers.queue.runner import Batch
from workers.queue.store import submissions

RECORDS_AT_A_TIME = 50
_STORED_KEY = np.dtype("<i4")


def pack_lookups(keys: Collection[int]) -> bytes:
    """Pack keys for storage. Half of each is enough, since a false hit only has documents linked once more."""
    return np.fromiter(keys, np.int64, len(keys)).astype(_STORED_KEY).tobytes()


def relink(batch: Batch) -> None:
    """Run the `relink` job."""
    context = batch.context

    def queue_affected(_: RelinkRequest) -> int:
        update_index(context)
        revision = context.database.read(index.JOURNAL.revision)
        for names in in_batches(_affected_documents(context, revision), 5000):
            context.database.write(submissions.renew_named, LINK, names, Priority.BACKGROUND)
        return revision

    def note_revision(transaction: Transaction, _: Job, revision: int) -> None:
        state.update(transaction, relinked_revision=revision)

    RELINK.handle(batch, queue_affected, note_revision)


def _affected_documents(context: Context, revision: int) -> Iterator[str]:
    database = context.database
    changed = database.read(index.JOURNAL.changed_since, database.read(state.read, "relinked_revision"))
    if changed is not None and not changed:
        return
    yield from database.read(documents.names_without_lookups)
    changed_keys = np.unique(np.frombuffer(pack_lookups(changed or ()), _STORED_KEY))
    after = 0
    while records := database.read(documents.lookups_before, revision, after, RECORDS_AT_A_TIME):
        affected = [
            record_id
            for record_id, asked in records.items()
            if changed is None or np.isin(np.frombuffer(asked, _STORED_KEY), changed_keys).any()
        ]
        yield from database.read(documents.names_with_lookups, affected)
        after = max(records)
