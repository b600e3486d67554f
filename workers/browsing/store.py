"""What browsing reads of the entities' results."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Text, cast, func, select

from workers.db.expressions import among
from workers.db.tables import entities, state, summaries, throughput, types
from workers.db.transaction import Transaction


class ClassRow(NamedTuple):
    uri: str
    label: str
    member_ids: str
    """Separated by commas, since a row for each member would take many times the memory."""


def results_stamp(transaction: Transaction) -> tuple[float | None, int]:
    """Return a value that changes whenever a job ends or the graph changes."""
    last_job = transaction.value(select(func.max(throughput.c.ended_at)))
    return last_job, transaction.value(select(state.c.graph_revision))


def entity_sizes(transaction: Transaction) -> list[tuple[int, int, int]]:
    """Return the id, the key and the number of triples of every entity."""
    return transaction.rows(select(entities.c.id, entities.c.key, entities.c.triples))


def classes(transaction: Transaction) -> list[ClassRow]:
    member_ids = func.aggregate_strings(cast(types.c.entity_id, Text), ",")
    query = select(types.c.type, func.min(types.c.type_label), member_ids).group_by(types.c.type)
    return list(map(ClassRow._make, transaction.rows(query)))


def uris_of(transaction: Transaction, keys: Collection[int]) -> dict[int, str]:
    return dict(transaction.rows(select(entities.c.key, entities.c.uri).where(among(entities.c.key, keys))))


def showing(transaction: Transaction, key: int) -> list[int]:
    """Return the keys of the entities whose summary shows this node."""
    ids = select(summaries.c.entity_id).where(summaries.c.value_key == key)
    return transaction.column(select(entities.c.key).where(entities.c.id.in_(ids)))


def is_shown(transaction: Transaction, key: int) -> bool:
    return bool(transaction.rows(select(summaries.c.entity_id).where(summaries.c.value_key == key).limit(1)))
