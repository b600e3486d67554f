"""The predictions that await a verdict, and the random samples that were drawn from them."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, exists, func, null, or_, select, text

from workers.db.bulk import BulkInsert
from workers.db.expressions import among, count_rows
from workers.db.tables import decisions, entities, matches, samples, types
from workers.db.tables.results import IS_PREDICTED
from workers.db.transaction import Transaction
from workers.review.store import Kind

Queue = Literal["types", "doubts", "matches", "duplicates"]
KINDS: dict[Queue, Kind] = {"types": "type", "doubts": "type", "matches": "match", "duplicates": "match"}
"""The kind of decision that settles a prediction of each queue."""


class PredictionRow(NamedTuple):
    uri: str
    label: str | None
    other: str
    other_label: str | None
    confidence: float
    likelier: str | None
    task_key: int | None


class SampleRow(NamedTuple):
    uri: str
    other: str
    accepted: bool | None


_add_samples = BulkInsert(samples, samples.c.keys())


def _predictions(queue: Queue) -> Select[*tuple[Any, ...]]:
    """Select the fields of `PredictionRow`, in order of confidence."""
    if KINDS[queue] == "match":
        is_duplicate = matches.c.method == "duplicates"
        pair = matches.c.uri, matches.c.label, matches.c.match.label("other"), matches.c.match_label
        query = select(*pair, matches.c.confidence, null(), matches.c.task_key)
        # A group's representative has a row in which it matches itself.
        wanted = is_duplicate if queue == "duplicates" else ~is_duplicate
        query = query.where(matches.c.accepted, wanted, matches.c.uri != matches.c.match)
        return query.order_by(matches.c.confidence, matches.c.uri, matches.c.match)
    confidence = types.c.confidence if queue == "types" else types.c.belief
    typed = entities.c.uri, entities.c.label, types.c.type.label("other"), types.c.type_label
    query = select(*typed, confidence, types.c.likelier, null()).where(entities.c.id == types.c.entity_id)
    query = query.where(text(f"({IS_PREDICTED})") if queue == "types" else types.c.likelier.is_not(None))
    return query.order_by(confidence, types.c.entity_id, types.c.rank)


def _is_decision_on(queue: Queue, uri: ColumnElement[str], other: ColumnElement[str]) -> list[ColumnElement[bool]]:
    """The ways in which a row of `decisions` can be about this pair. A match may have been given either way round."""
    orders = [(uri, other), (other, uri)] if KINDS[queue] == "match" else [(uri, other)]
    is_kind = decisions.c.kind == KINDS[queue]
    return [and_(is_kind, decisions.c.uri == first, decisions.c.other == second) for first, second in orders]


def _undecided(queue: Queue) -> Select[*tuple[Any, ...]]:
    """A verdict takes a prediction out of its queue at once, and not only when its job has run again."""
    query = _predictions(queue)
    columns = query.selected_columns
    return query.where(*(~exists().where(way) for way in _is_decision_on(queue, columns.uri, columns.other)))


def _sampled(queue: Queue) -> Select[*tuple[Any, ...]]:
    query = _undecided(queue)
    columns = query.selected_columns
    query = query.where(samples.c.queue == queue, samples.c.uri == columns.uri, samples.c.other == columns.other)
    return query.order_by(None).order_by(samples.c.position)


def count_undecided(transaction: Transaction, queue: Queue) -> int:
    return int(transaction.value(count_rows(_undecided(queue).order_by(None))))


def least_sure(transaction: Transaction, queue: Queue, skip: int, limit: int) -> list[PredictionRow]:
    return list(map(PredictionRow._make, transaction.rows(_undecided(queue).offset(skip).limit(limit))))


def undecided_of_sample(transaction: Transaction, queue: Queue) -> list[PredictionRow]:
    """Return those of the sample that are still predicted and have no verdict, in the order of the draw."""
    return list(map(PredictionRow._make, transaction.rows(_sampled(queue))))


def draw_sample(transaction: Transaction, queue: Queue, size: int) -> None:
    """Replace the queue's sample with one of the predictions that have no verdict now."""
    transaction.lock_exclusive()
    drawn = map(
        PredictionRow._make, transaction.rows(_undecided(queue).order_by(None).order_by(func.random()).limit(size))
    )
    pairs = dict.fromkeys((row.uri, row.other) for row in drawn)
    transaction.execute(samples.delete().where(samples.c.queue == queue))
    _add_samples(transaction, [(queue, position, *pair) for position, pair in enumerate(pairs)])


def read_sample(transaction: Transaction, queue: Queue) -> list[SampleRow]:
    """Return the sample with its verdicts, in the order of the draw."""
    ways = _is_decision_on(queue, samples.c.uri, samples.c.other)
    verdicts = (select(decisions.c.accepted).where(way).scalar_subquery() for way in ways)
    query = select(samples.c.uri, samples.c.other, func.coalesce(*verdicts, null())).where(samples.c.queue == queue)
    rows = transaction.rows(query.order_by(samples.c.position))
    return [SampleRow(uri, other, None if accepted is None else bool(accepted)) for uri, other, accepted in rows]


def remove_from_sample(transaction: Transaction, queue: Queue, uri: str, other: str) -> None:
    transaction.execute(
        samples.delete().where(samples.c.queue == queue, samples.c.uri == uri, samples.c.other == other)
    )


def remove_samples_about(transaction: Transaction, iris: Collection[str]) -> None:
    transaction.execute(samples.delete().where(or_(among(samples.c.uri, iris), among(samples.c.other, iris))))
