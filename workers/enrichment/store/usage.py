"""Finding the stored results that rest on a node, on a class or predicate, on an old model or on an old fetch."""

from collections.abc import Collection, Iterable

from sqlalchemy import and_, exists, or_, select, union

from models.graph.terms import key_of
from models.graph.vocabulary import label_holder
from workers.db.bulk import BulkInsert
from workers.db.expressions import among
from workers.db.tables import entities, jobs, omissions, summaries, types, used_terms
from workers.db.transaction import Transaction
from workers.queue.job import JobState
from workers.queue.transitions import in_state

_add_terms = BulkInsert(used_terms, ("key",), unique=["key"])
_add_omissions = BulkInsert(omissions, ("node_key", "entity_key"), unique=["node_key", "entity_key"])


def add_terms(transaction: Transaction, iris: Iterable[str]) -> None:
    """Record that results use these classes, and the labels of these predicates."""
    _add_terms(transaction, sorted((key_of(iri),) for iri in iris))


def terms_among(transaction: Transaction, iris: Collection[str]) -> set[str]:
    """Return those of `iris` that results have used as a class or as a predicate."""
    if not iris:
        return set()
    by_key = {key_of(iri): iri for iri in iris}
    return {by_key[key] for key in transaction.column(select(used_terms).where(among(used_terms.c.key, by_key)))}


def using_terms(transaction: Transaction, terms: Collection[str], limit: int) -> list[str]:
    """Return entities whose results have one of these classes or predicates. This reads all results."""
    shown = transaction.column(select(summaries.c.predicate).distinct())
    predicates = [predicate for predicate in shown if label_holder(predicate) in terms]
    entity_ids = union(
        select(summaries.c.entity_id).where(among(summaries.c.predicate, predicates)),
        select(summaries.c.entity_id).where(summaries.c.path.is_not(None)),  # any of a path's steps may be meant
        select(types.c.entity_id).where(among(types.c.type, terms)),
    )
    return transaction.column(select(entities.c.uri).where(entities.c.id.in_(entity_ids)).limit(limit))


def showing(transaction: Transaction, iris: Collection[str]) -> list[str]:
    """Return the entities whose summaries have one of these nodes as a value."""
    if not iris:
        return []
    has_value = summaries.c.value_key.is_not(None), among(summaries.c.value_key, map(key_of, iris))
    entity_ids = select(summaries.c.entity_id).where(*has_value)
    return transaction.column(select(entities.c.uri).where(entities.c.id.in_(entity_ids)))


def add_omissions(transaction: Transaction, pairs: Iterable[tuple[str, str]]) -> None:
    """Record pairs of a hidden node and an entity whose result leaves it out."""
    _add_omissions(transaction, sorted({(key_of(node), key_of(entity)) for node, entity in pairs}))


def pop_omitting(transaction: Transaction, iris: Collection[str]) -> list[str]:
    """Return the entities whose results leave out one of these nodes, and delete the record of that."""
    deleting = omissions.delete().where(among(omissions.c.node_key, map(key_of, iris)))
    keys = transaction.column(deleting.returning(omissions.c.entity_key))
    return transaction.column(select(entities.c.uri).where(among(entities.c.key, keys)))


def provisional_up_to(transaction: Transaction, corpus_size: int) -> list[str]:
    """Return the entities whose results come from a model that had seen at most so many."""
    is_due = entities.c.provisional.is_not(None), entities.c.provisional <= corpus_size
    return transaction.column(select(entities.c.uri).where(*is_due))


def fetched_before(transaction: Transaction, moment: float, limit: int | None) -> list[str]:
    """Return the entities that were last fetched before `moment`, and those that were then not found.

    One whose refresh is under way, or has failed since, is left out.
    """
    has_just_failed = and_(in_state(JobState.FAILED), jobs.c.finished_at >= moment)
    is_taken_care_of = exists().where(jobs.c.uri == entities.c.uri, or_(jobs.c.finished_at.is_(None), has_just_failed))
    old = (
        select(entities.c.uri).where(entities.c.fetched_at < moment, ~is_taken_care_of).order_by(entities.c.fetched_at)
    )
    missing = select(jobs.c.uri).where(in_state(JobState.NOT_FOUND), jobs.c.finished_at < moment)
    return transaction.column(old.limit(limit)) + transaction.column(missing.order_by(jobs.c.finished_at).limit(limit))


def outdate(transaction: Transaction, uris: Collection[str]) -> None:
    """Have these results worked out again when their jobs next run, even if their descriptions are unchanged."""
    transaction.lock_exclusive()
    transaction.execute(entities.update().where(among(entities.c.uri, uris)).values(checksum=None))
