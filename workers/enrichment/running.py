"""The main job in one call: load, submit, and work until nothing is left."""

from collections.abc import Iterable
from contextlib import closing

from workers.batching import in_batches
from workers.context import Context
from workers.db import state
from workers.db.transaction import Transaction
from workers.enrichment import settings, submitting
from workers.enrichment.losses import SHRANK
from workers.enrichment.spool import SubmissionSpool
from workers.enrichment.store import results
from workers.graph import loading
from workers.graph.emptiness import require_entities
from workers.graph.store import fetched, hosts
from workers.queue.job import JobState, Submission, job_key
from workers.queue.store import backlog
from workers.queue.store import submissions as jobs
from workers.queue.waiting import JobCounts, Waiter, wait_for_all


def run(context: Context, submissions: Iterable[Submission] | None = None, concurrency: int | None = None) -> JobCounts:
    """Bring the sources up to date, and enrich these entities, or with None all that the files describe.

    The stored settings take the values that were named, if this run covers every entity that has results.
    """
    if submissions is None:
        settings.refuse_changes(context, unless=lambda: not context.database.read(fetched.count_described))
        _load(context)
        settings.adopt(context)
        return enrich(context, None, concurrency)
    with closing(SubmissionSpool(submissions)) as spool:
        settings.refuse_changes(context, unless=lambda: _covers_all_results(context, spool))
        _load(context)
        if spool.job_keys:
            settings.adopt(context)
        return enrich(context, spool, concurrency)


def enrich(context: Context, spool: SubmissionSpool | None, concurrency: int | None = None) -> JobCounts:
    """Submit entities and wait for them. With None: those of the files, and whatever is queued already."""
    database = context.database
    submitting.finish_renewing_all(context)
    with closing(Waiter(context)) as waiter:
        if spool is None:
            with closing(SubmissionSpool(submitting.entities_of_files(context))) as of_files:
                keys = _submit_or_resume(context, of_files) + database.read(backlog.open_keys)
            if not keys:
                require_entities(context)
        else:
            keys = _submit_or_resume(context, spool)
        keys += submitting.queue_refreshes(context)
        if context.settings.allow_shrink and spool is None:
            keys += submitting.retry(context, cause=SHRANK)
        database.write(_try_now, keys)
        counts = waiter.wait(keys, concurrency, drain=True)
    database.write(state.update, run_checksum=None)
    return counts


def finish(context: Context, concurrency: int | None = None) -> JobCounts:
    """Wait until all that is queued, or that a change has outdated, is done."""
    submitting.finish_renewing_all(context)
    return wait_for_all(context, concurrency)


def _load(context: Context) -> None:
    loading.load_named(context)
    loading.reload_changed_files(context)


def _submit_or_resume(context: Context, spool: SubmissionSpool) -> list[int]:
    """If a run with the very same input was interrupted, the jobs that it finished are not done again."""
    if not spool.job_keys:  # a run that only joins in the work must not make the interrupted one start again
        return []
    database = context.database
    is_same_run = database.read(state.read, "run_checksum") == spool.checksum
    is_resumed = is_same_run and not set(database.read(backlog.open_requests)).isdisjoint(spool.job_keys)
    if is_same_run and not is_resumed:
        database.write(state.update, run_checksum=None)
    keys = list(submitting.submit(context, spool, only_missing=is_resumed))
    database.write(state.update, run_checksum=spool.checksum)  # only now, when all are submitted
    return keys


def _covers_all_results(context: Context, spool: SubmissionSpool) -> bool:
    covered: set[int] = set()
    for batch in in_batches(spool, 5000):
        uris, keys = [one.uri for one in batch], [job_key(one.submitted) for one in batch]
        covered.update(context.database.read(results.ids_covered_by, uris, keys))
    return bool(spool.job_keys) and len(covered) == context.database.read(results.count)


def _try_now(transaction: Transaction, keys: Iterable[int]) -> None:
    """End waits and pauses, because whoever runs a command again has usually just mended something."""
    hosts.lift_pauses(transaction)
    if waiting := set(backlog.open_keys(transaction, [JobState.WAITING])).intersection(keys):
        jobs.wake(transaction, waiting)
