"""Writing and removing the results of entity jobs."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import func, or_, select, union

from workers.db import tables
from workers.db.bulk import BulkInsert, Columns, overwrite
from workers.db.expressions import among, among_parameter
from workers.db.tables import entities, jobs, matches
from workers.db.transaction import Transaction

if TYPE_CHECKING:
    from models.summaries.selection import Line

REFERENCE_TASK = 0
"""The task key of matches to the reference graph, which entity jobs make."""


class EntityRow(NamedTuple):
    """A row of `entities`, where the columns are explained."""

    key: int
    uri: str
    label: str
    search_words: str
    source: str
    fetched_at: float
    triples: int
    truncated: bool
    checksum: int
    method: str
    model_version: int
    provisional: int | None
    description: str | None


class TypeRow(NamedTuple):
    type: str
    type_label: str
    confidence: float
    origin: str
    belief: float | None = None
    """For an asserted type that is doubted, the probability that the typer gives it."""
    likelier: str | None = None


class ReferenceMatch(NamedTuple):
    match: str
    confidence: float
    label: str | None


class Result(NamedTuple):
    """All that one job finds out about its entity."""

    entity: EntityRow
    summary: Sequence["Line"]
    types: Sequence[TypeRow]
    match: ReferenceMatch | None


class Provenance(NamedTuple):
    """What a stored result was made from."""

    checksum: int | None
    provisional: int | None


class Requester(NamedTuple):
    """The job that a result is stored for."""

    job_id: int
    by_name: bool


def _merge_entity(incoming: Columns) -> dict[str, object]:
    return overwrite(*EntityRow._fields[2:])(incoming) | {"by_name": or_(entities.c.by_name, incoming.by_name)}


_WITH_KEYS = among_parameter(entities.c.key, "keys")
_store_entities = BulkInsert(entities, (*EntityRow._fields, "by_name"), unique=["key"], merge=_merge_entity)
# These two tables have their columns in the order of `Line` and `TypeRow`.
_add_summaries = BulkInsert(tables.summaries, tables.summaries.c.keys())
_add_types = BulkInsert(tables.types, tables.types.c.keys())
_add_matches = BulkInsert(matches, matches.c.keys())


def provenance(transaction: Transaction, keys: Collection[int]) -> dict[int, Provenance]:
    query = select(entities.c.key, entities.c.checksum, entities.c.provisional).where(_WITH_KEYS)
    return {key: Provenance(checksum, provisional) for key, checksum, provisional in transaction.rows(query, keys=keys)}


def asked_for_by_name(transaction: Transaction, uris: Collection[str]) -> list[str]:
    """Return those of these entities that anybody has submitted by name."""
    queries = (select(table.c.uri).where(among(table.c.uri, uris), table.c.by_name) for table in (entities, jobs))
    return transaction.column(union(*queries))


def store(transaction: Transaction, results: Sequence[Result], requesters: Mapping[int, Requester]) -> None:
    """Replace the rows of these entities. `requesters` are given by the entities' keys."""
    if not results:
        return
    _store_entities(transaction, [(*result.entity, int(requesters[result.entity.key].by_name)) for result in results])
    keys = [result.entity.key for result in results]
    ids = dict(transaction.rows(select(entities.c.key, entities.c.id).where(_WITH_KEYS), keys=keys))
    _remove_parts(transaction, ids.values(), [result.entity.uri for result in results])
    summary_rows, type_rows, match_rows = [], [], []
    for entity, summary, types, match in results:
        entity_id = ids[entity.key]
        summary_rows += [(entity_id, rank, *line) for rank, line in enumerate(summary, 1)]
        type_rows += [(entity_id, rank, *row) for rank, row in enumerate(types, 1)]
        if match:
            job_id = requesters[entity.key].job_id
            match_rows.append(
                (
                    REFERENCE_TASK,
                    job_id,
                    entity.uri,
                    match.match,
                    match.confidence,
                    "instance",
                    True,
                    "reference",
                    entity.label,
                    match.label,
                )
            )
    _add_summaries(transaction, summary_rows)
    _add_types(transaction, type_rows)
    _add_matches(transaction, match_rows)


def confirm(transaction: Transaction, fetched_at: Mapping[int, float], requesters: Mapping[int, Requester]) -> None:
    """Record that these entities, given by key, were read again and found unchanged."""
    groups: dict[tuple[float, bool], list[int]] = {}
    for key, moment in fetched_at.items():
        groups.setdefault((moment, requesters[key].by_name), []).append(key)
    for (moment, by_name), keys in groups.items():
        values = {"fetched_at": moment, "by_name": True if by_name else entities.c.by_name}
        transaction.execute(entities.update().where(among(entities.c.key, keys)).values(values))


def remove(transaction: Transaction, keys: Collection[int]) -> None:
    """Delete all rows of these entities."""
    if keys:
        deleting = entities.delete().where(_WITH_KEYS).returning(entities.c.id, entities.c.uri)
        removed = dict(transaction.rows(deleting, keys=keys))
        _remove_parts(transaction, removed.keys(), removed.values())


def _remove_parts(transaction: Transaction, entity_ids: Collection[int], uris: Collection[str]) -> None:
    for table in (tables.summaries, tables.types):
        transaction.execute(table.delete().where(among(table.c.entity_id, entity_ids)))
    # Adding 0 keeps the planner from the index on tasks, under which all these matches have one key.
    transaction.execute(matches.delete().where(among(matches.c.uri, uris), matches.c.task_key + 0 == REFERENCE_TASK))


def count(transaction: Transaction) -> int:
    return int(transaction.value(select(func.count()).select_from(entities)))


def exist(transaction: Transaction) -> bool:
    """Whether there are results that the recipe has shaped: entities or links."""
    return any(transaction.rows(select(column).limit(1)) for column in (entities.c.id, tables.links.c.document_key))


def ids_covered_by(transaction: Transaction, uris: Collection[str], job_keys: Collection[int]) -> list[int]:
    """Return the entities that have one of these URIs, or that one of these jobs resolved to."""
    resolved = transaction.column(select(jobs.c.uri).where(among(jobs.c.key, job_keys)))
    return transaction.column(select(entities.c.id).where(among(entities.c.uri, {*uris, *resolved})))
