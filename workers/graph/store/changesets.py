"""The record of which changeset added or removed which triple. It is kept so that their order never matters."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import select

from api_client.rdf import Triple
from models.graph.terms import key_of
from workers.batching import in_batches
from workers.db.bulk import BulkInsert
from workers.db.expressions import among
from workers.db.packing import pack, unpack
from workers.db.tables import changeset_triples, changesets
from workers.db.transaction import Transaction


class Changeset(NamedTuple):
    """One file of triples to add or to remove."""

    name: str
    position: str
    """A text that sorts as the changesets' numbers do."""
    adds: bool
    triples: Collection[Triple]


_add_mentions = BulkInsert(changeset_triples, ("key", "changeset_id"), unique=["key", "changeset_id"])


def _key(triple: Triple) -> int:
    return key_of(" ".join(triple))


def add(transaction: Transaction, source_id: int, changeset: Changeset) -> None:
    row = changeset._asdict() | {"source_id": source_id, "triples": pack(list(changeset.triples))}
    changeset_id = transaction.value(changesets.insert().values(row).returning(changesets.c.id))
    _add_mentions(transaction, [(key, changeset_id) for key in set(map(_key, changeset.triples))])


def retract(transaction: Transaction, source_id: int, name: str) -> list[Triple]:
    """Delete the record of a file that has been rewritten, and return the triples that it had."""
    record = changesets.delete().where(changesets.c.source_id == source_id, changesets.c.name == name)
    for changeset_id, packed in transaction.rows(record.returning(changesets.c.id, changesets.c.triples)):
        triples = [(subject, predicate, value) for subject, predicate, value in unpack(packed)]
        mentions = among(changeset_triples.c.key, map(_key, triples)), changeset_triples.c.changeset_id == changeset_id
        transaction.execute(changeset_triples.delete().where(*mentions))
        return triples
    return []


def unname(transaction: Transaction, source_id: int, names: Collection[str]) -> None:
    """Note that these files were deleted. A later file of the same name then adds to the record."""
    theirs = changesets.c.source_id == source_id, among(changesets.c.name, names)
    transaction.execute(changesets.update().where(*theirs).values(name=None))


def verdicts(transaction: Transaction, source_id: int, triples: Iterable[Triple]) -> dict[Triple, bool]:
    """For each triple that a changeset mentions, return whether the one with the highest number adds it.

    Within one number, removals come first.
    """
    latest: dict[Triple, bool] = {}
    for batch in in_batches(triples, 10_000):
        by_key = {_key(triple): triple for triple in batch}
        mentions = transaction.rows(select(changeset_triples).where(among(changeset_triples.c.key, by_key)))
        theirs = among(changesets.c.id, {changeset_id for _, changeset_id in mentions})
        rows = transaction.rows(select(*changesets.c["id", "source_id", "position", "adds"]).where(theirs))
        order = {row_id: (position, bool(adds)) for row_id, owner, position, adds in rows if owner == source_id}
        for (_, adds), key in sorted((order[row_id], key) for key, row_id in mentions if row_id in order):
            latest[by_key[key]] = adds
    return latest
