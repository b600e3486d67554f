"""Stored documents, their links, the user's corrections, and what each document's links rest on."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import orjson
from sqlalchemy import exists, select

from workers.db.bulk import BulkInsert, overwrite
from workers.db.expressions import among
from workers.db.tables import corrections, documents, jobs, links, lookups
from workers.db.transaction import Transaction
from workers.errors import NotStoredError
from workers.queue.job import JobState, job_key
from workers.queue.store.backlog import IS_PENDING
from workers.queue.transitions import in_state

LINK = "link"
"""The kind of job that links one document. The document is stored under the job's key."""


class StoredDocument(NamedTuple):
    name: str
    text: str
    mentions: Sequence[tuple[int, int]] | None
    """None has them spotted."""
    options: str
    """JSON: the settings of query expansion, or null for the ranked linker."""
    language: str | None
    """None if it is that of the stored settings."""

    @property
    def key(self) -> int:
        return job_key(self.name, LINK)


class LinkRow(NamedTuple):
    document_key: int
    start_offset: int
    end_offset: int
    mention: str
    uri: str | None
    label: str | None
    confidence: float
    type: str
    method: str
    candidates: str
    """JSON: a list of IRI, label and score."""


class Correction(NamedTuple):
    start_offset: int
    end_offset: int
    mention: str
    occurrence: int
    """How often the text has the mention before this one, which finds it again after an edit."""
    uri: str | None


_store = BulkInsert(
    documents, ("key", *StoredDocument._fields), unique=["key"], merge=overwrite(*StoredDocument._fields[1:])
)
_add_links = BulkInsert(links, LinkRow._fields)
_IS_TO_BE_LINKED = exists().where(jobs.c.key == documents.c.key, ~in_state(JobState.DONE))
_ANY_LINKED = select(documents.c.key).where(documents.c.lookups_id.is_not(None) | ~_IS_TO_BE_LINKED).limit(1)


def any_linked(transaction: Transaction) -> bool:
    """Whether some document has been linked."""
    return bool(transaction.rows(_ANY_LINKED))


def store(transaction: Transaction, batch: Sequence[StoredDocument]) -> None:
    transaction.lock_exclusive()
    rows = [
        (one.key, one.name, one.text.encode(), orjson.dumps(one.mentions).decode(), one.options, one.language)
        for one in batch
    ]
    _store(transaction, rows)


def read(transaction: Transaction, keys: Collection[int]) -> list[StoredDocument]:
    found = []
    query = select(*documents.c[StoredDocument._fields]).where(among(documents.c.key, keys))
    for name, text, mentions, options, language in transaction.rows(query):
        listed = orjson.loads(mentions)
        spans = None if listed is None else [(start, end) for start, end in listed]
        found.append(StoredDocument(name, text.decode(), spans, options, language))
    return found


def find(transaction: Transaction, name: str) -> StoredDocument:
    """Return the document of this name, or raise an error."""
    found = read(transaction, [job_key(name.strip(), LINK)])
    if not found:
        raise NotStoredError(f"there is no document {name!r}")
    return found[0]


def page(transaction: Transaction, after: int, limit: int) -> dict[int, str]:
    """Return the names of the documents that follow the key `after`, by key."""
    following = select(documents.c.key, documents.c.name).where(documents.c.key > after)
    return dict(transaction.rows(following.order_by(documents.c.key).limit(limit)))


def remove_links(transaction: Transaction, keys: Collection[int]) -> set[str]:
    """Delete the links of these documents, and return the entities that they led to."""
    deleting = links.delete().where(among(links.c.document_key, keys)).returning(links.c.uri)
    return {uri for uri in transaction.column(deleting) if uri}


def add_links(transaction: Transaction, rows: Sequence[LinkRow]) -> None:
    _add_links(transaction, rows)


def read_links(transaction: Transaction, keys: Collection[int]) -> list[LinkRow]:
    """Return these documents' links, except while they may be those of an earlier text or lack a correction."""
    pending = select(jobs.c.key).where(among(jobs.c.key, keys), IS_PENDING)
    query = select(links).where(among(links.c.document_key, keys), links.c.document_key.not_in(pending))
    return list(map(LinkRow._make, transaction.rows(query.order_by(*links.primary_key))))


def correct(transaction: Transaction, key: int, correction: Correction) -> None:
    """Store a correction, in place of any that it overlaps."""
    overlaps = corrections.c.start_offset < correction.end_offset, corrections.c.end_offset > correction.start_offset
    transaction.execute(corrections.delete().where(corrections.c.document_key == key, *overlaps))
    transaction.execute(corrections.insert().values(document_key=key, **correction._asdict()))


def read_corrections(transaction: Transaction, keys: Collection[int]) -> dict[int, list[Correction]]:
    found: dict[int, list[Correction]] = {}
    query = select(corrections).where(among(corrections.c.document_key, keys)).order_by(*corrections.primary_key)
    for key, *fields in transaction.rows(query):
        found.setdefault(key, []).append(Correction(*fields))
    return found


def mention_offsets(transaction: Transaction, uri: str) -> dict[int, list[int]]:
    """For each document that links to `uri`, in order of name, return where its mentions start."""
    query = select(documents.c.name, documents.c.key, links.c.start_offset)
    rows = transaction.rows(query.where(documents.c.key == links.c.document_key, links.c.uri == uri))
    found: dict[int, list[int]] = {}
    for _, key, start in sorted(rows):  # here, since the databases order texts differently
        found.setdefault(key, []).append(start)
    return found


def linking_to(transaction: Transaction, uris: Collection[str]) -> list[str]:
    """Return the names of the documents that link to one of these entities."""
    keys = select(links.c.document_key).where(among(links.c.uri, uris))
    return transaction.column(select(documents.c.name).where(documents.c.key.in_(keys)))


def set_lookups(transaction: Transaction, keys: Collection[int], index_revision: int, asked: bytes) -> None:
    """Record what the linker asked the index for while it linked these documents."""
    theirs = among(documents.c.key, keys)
    earlier = transaction.column(select(documents.c.lookups_id).where(theirs, documents.c.lookups_id.is_not(None)))
    adding = lookups.insert().values(index_revision=index_revision, asked=asked).returning(lookups.c.id)
    transaction.execute(documents.update().where(theirs).values(lookups_id=transaction.value(adding)))
    if earlier:
        is_used = exists().where(documents.c.lookups_id == lookups.c.id)
        transaction.execute(lookups.delete().where(among(lookups.c.id, set(earlier)), ~is_used))


def lookups_before(transaction: Transaction, index_revision: int, after: int, limit: int) -> dict[int, bytes]:
    """Return, by id, the next records of look-ups that were made in an index older than `index_revision`."""
    older = select(lookups.c.id, lookups.c.asked).where(lookups.c.id > after, lookups.c.index_revision < index_revision)
    return dict(transaction.rows(older.order_by(lookups.c.id).limit(limit)))


def names_with_lookups(transaction: Transaction, lookups_ids: Collection[int]) -> list[str]:
    return transaction.column(select(documents.c.name).where(among(documents.c.lookups_id, lookups_ids)))


def names_without_lookups(transaction: Transaction) -> list[str]:
    """Return the documents that were linked by a version of kgbrief that kept no record of its look-ups."""
    return transaction.column(select(documents.c.name).where(documents.c.lookups_id.is_(None), ~_IS_TO_BE_LINKED))
