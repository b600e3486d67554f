"""Queueing entities again, a few or all, so that their results are brought up to date."""

from collections.abc import Collection

from sqlalchemy import and_, exists, or_, select

from workers.batching import in_batches
from workers.config.store import read_recipe, write_recipe
from workers.db import state
from workers.db.expressions import among
from workers.db.tables import entities, jobs
from workers.db.transaction import Transaction
from workers.queue.job import ENTITY, JobState, Priority, Submission, job_key
from workers.queue.store import submissions
from workers.queue.transitions import in_state

RENEW_ALL = "renew-all"
"""The kind of job that queues all entities, a chunk at a time. It deletes itself when it is through."""
_RENEW_ALL_NAME = "all entities"
CHUNK_SIZE = 5000
_IS_FAILED = in_state(JobState.FAILED)


def renew(
    transaction: Transaction, uris: Collection[str], priority: Priority, except_for: str | None = None
) -> list[int]:
    """Have these entities worked out again from what is stored. Returns the keys of their jobs.

    IRIs that nobody has submitted are ignored, and so are the jobs whose lease `except_for` has.
    """
    keys: list[int] = []
    for batch in in_batches(uris, CHUNK_SIZE):
        # A job that was submitted under a redirect depends on that too.
        theirs = or_(among(jobs.c.uri, batch), among(jobs.c.key, map(job_key, batch)))
        # A job that failed and has no results needs a fetch, which `retry` is for.
        has_results = or_(~_IS_FAILED, exists().where(entities.c.uri == jobs.c.uri))
        which = and_(theirs, has_results)
        if except_for:
            which = and_(which, jobs.c.lease_owner.is_distinct_from(except_for))
        renewed = submissions.renew_entities(transaction, which, priority)
        keys += [*renewed, *_replace_pruned_jobs(transaction, {*batch} - {*renewed.values()}, priority, refetch=False)]
    return keys


def refetch(transaction: Transaction, uris: Collection[str], priority: Priority, *, allow_shrink: bool) -> list[int]:
    """Have these entities fetched again. Returns the keys of their jobs."""
    keys: list[int] = []
    for batch in in_batches(uris, CHUNK_SIZE):
        theirs = among(jobs.c.uri, batch)
        keys += _replace_pruned_jobs(transaction, batch, priority, refetch=True)
        keys += submissions.refetch_entities(transaction, theirs, priority, allow_shrink=allow_shrink)
    return keys


def _replace_pruned_jobs(
    transaction: Transaction, uris: Collection[str], priority: Priority, *, refetch: bool
) -> list[int]:
    has_job = exists().where(jobs.c.uri == entities.c.uri)
    pruned = transaction.rows(select(entities.c.uri, entities.c.by_name).where(among(entities.c.uri, uris), ~has_job))
    if not pruned:
        return []
    again = [Submission(uri, uri, by_name=bool(by_name)) for uri, by_name in pruned]
    return submissions.add_missing_entities(transaction, again, priority, refetch=refetch)


def retry_redirect_loops(transaction: Transaction, priority: Priority) -> None:
    """Try again the jobs that failed because of the graph itself, which an edit may have mended."""
    if ids := transaction.column(select(jobs.c.id).where(_IS_FAILED, jobs.c.cause == "redirect_loop")):
        submissions.refetch_entities(transaction, among(jobs.c.id, ids), priority)


def renew_not_found(transaction: Transaction, priority: Priority) -> None:
    submissions.renew_entities(transaction, in_state(JobState.NOT_FOUND), priority)


def recompute_all(transaction: Transaction, priority: Priority) -> list[int]:
    """Have every result worked out again, even if its description is unchanged."""
    transaction.lock_exclusive()
    recipe = read_recipe(transaction)
    write_recipe(transaction, recipe.model_copy(update={"recomputes": recipe.recomputes + 1}))
    return renew_all(transaction, priority)


def renew_all(transaction: Transaction, priority: Priority) -> list[int]:
    """Begin to queue every entity. A job goes on with it, so that no transaction is long and a crash loses nothing."""
    submissions.rerun_running(transaction, ENTITY)
    state.update(transaction, renewed_up_to=0)
    keys = renew_next_chunk(transaction, priority)
    if is_renewing_all(transaction):
        keys += submissions.submit_named(transaction, RENEW_ALL, [_RENEW_ALL_NAME])
    return keys


def is_renewing_all(transaction: Transaction) -> bool:
    return state.read(transaction, "renewed_up_to") is not None


def renew_next_chunk(transaction: Transaction, priority: Priority) -> list[int]:
    """Go on with what `renew_all` began. Any process may, since a chunk and the position are committed together."""
    transaction.lock_exclusive()
    after, chunk = state.read(transaction, "renewed_up_to"), {}
    if after is not None:
        following = select(entities.c.id, entities.c.uri).where(entities.c.id > after).order_by(entities.c.id)
        chunk = dict(transaction.rows(following.limit(CHUNK_SIZE)))
    is_through = len(chunk) < CHUNK_SIZE
    state.update(transaction, renewed_up_to=None if is_through else max(chunk))
    if is_through:
        submissions.cancel(transaction, [job_key(_RENEW_ALL_NAME, RENEW_ALL)])
    return renew(transaction, chunk.values(), priority)
