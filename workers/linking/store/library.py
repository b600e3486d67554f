"""Listing, renaming and deleting stored documents, and what a curator reads of their links."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import LargeBinary, exists, func, select

from workers.db.expressions import among, count_rows
from workers.db.tables import corrections, documents, links, lookups
from workers.db.transaction import Transaction
from workers.linking.store.documents import LINK, Correction, LinkRow
from workers.queue.job import job_key

OPENING_BYTES = 600


class Mentions(NamedTuple):
    """How often a document mentions an entity, and where it first does."""

    document_key: int
    times: int
    start: int
    end: int


def count(transaction: Transaction) -> int:
    return int(transaction.value(select(func.count()).select_from(documents)))


def by_name(transaction: Transaction, skip: int, limit: int) -> list[int]:
    """Return keys of documents in the order of their names."""
    return transaction.column(select(documents.c.key).order_by(documents.c.name).offset(skip).limit(limit))


def openings(transaction: Transaction, keys: Collection[int]) -> dict[int, tuple[str, str]]:
    """Return the name and the beginning of each of these documents."""
    opening = func.substr(documents.c.text, 1, OPENING_BYTES, type_=LargeBinary)
    rows = transaction.rows(select(documents.c.key, documents.c.name, opening).where(among(documents.c.key, keys)))
    return {key: (name, (text or b"").decode(errors="ignore")) for key, name, text in rows}  # cut inside a character


def count_links(transaction: Transaction, keys: Collection[int]) -> dict[int, int]:
    """Count the mentions in these documents that link to an entity."""
    key = links.c.document_key
    return dict(transaction.rows(select(key, func.count(links.c.uri)).where(among(key, keys)).group_by(key)))


def stored_links(transaction: Transaction, key: int) -> list[LinkRow]:
    """Return a document's links, even if its job is to run again."""
    query = select(links).where(links.c.document_key == key).order_by(*links.primary_key)
    return list(map(LinkRow._make, transaction.rows(query)))


def count_mentioning(transaction: Transaction, uri: str) -> int:
    return int(transaction.value(count_rows(select(links.c.document_key).where(links.c.uri == uri).distinct())))


def mentioning(transaction: Transaction, uri: str, skip: int, limit: int) -> list[Mentions]:
    """Return the documents that link to `uri`, those that do so most often first."""
    key = links.c.document_key
    query = select(key, func.count(), func.min(links.c.start_offset), func.min(links.c.end_offset))
    query = query.where(links.c.uri == uri).group_by(key).order_by(func.count().desc(), key)
    return list(map(Mentions._make, transaction.rows(query.offset(skip).limit(limit))))


def remove_corrections(transaction: Transaction, key: int, removed: Collection[Correction]) -> None:
    starts = [correction.start_offset for correction in removed]
    transaction.execute(
        corrections.delete().where(corrections.c.document_key == key, among(corrections.c.start_offset, starts))
    )


def rename(transaction: Transaction, key: int, name: str) -> None:
    """Move a document, with its links and corrections, to the key of its new name."""
    new_key = job_key(name, LINK)
    transaction.execute(documents.update().where(documents.c.key == key).values(key=new_key, name=name))
    for table in (links, corrections):
        transaction.execute(table.update().where(table.c.document_key == key).values(document_key=new_key))


def remove(transaction: Transaction, key: int) -> None:
    """Delete a document and its corrections, and the record of look-ups that only it used."""
    transaction.execute(corrections.delete().where(corrections.c.document_key == key))
    lookups_id = transaction.value(documents.delete().where(documents.c.key == key).returning(documents.c.lookups_id))
    is_used = exists().where(documents.c.lookups_id == lookups.c.id)
    transaction.execute(lookups.delete().where(lookups.c.id == lookups_id, ~is_used))
