"""Documents to link, their links, and users' corrections."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import orjson

from models.graph.terms import key_of
from workers.errors import Unknown
from workers.store.jobs import job_key
from workers.store.transaction import Row, Transaction

LINK_COLUMNS = "document_key, start_offset, end_offset, mention, uri, label, confidence, type, method, candidates"
_CORRECTION_COLUMNS = "document_key, start_offset, end_offset, mention, occurrence, uri"


class Document(NamedTuple):
    name: str
    text: str
    mentions: Sequence[tuple[int, int]] | None = None
    """None has them spotted."""
    options: str = "null"
    """JSON: the settings of query expansion, or null for the ranked linker."""

    @property
    def key(self) -> int:
        return job_key(self.name, "link")


class Correction(NamedTuple):
    start: int
    end: int
    mention: str
    occurrence: int
    """How often the text has the mention before this one, which finds it again after an edit."""
    uri: str | None


def store(transaction: Transaction, documents: Sequence[Document]) -> None:
    transaction.insert(
        "documents",
        "key, name, text, mentions, options",
        [
            (each.key, each.name, each.text.encode(), orjson.dumps(each.mentions).decode(), each.options)
            for each in documents
        ],
        "ON CONFLICT (key) DO UPDATE SET text = excluded.text, mentions = excluded.mentions, "
        "options = excluded.options",
    )


def read(transaction: Transaction, keys: Collection[int]) -> list[Document]:
    rows = transaction.rows("SELECT name, text, mentions, options FROM documents WHERE key IN :keys", keys=keys)
    return [
        Document(name, text.decode(), (spans := orjson.loads(mentions)) and list(map(tuple, spans)), options)
        for name, text, mentions, options in rows
    ]


def find(transaction: Transaction, name: str) -> Document:
    for found in read(transaction, [job_key(name.strip(), "link")]):
        return found
    raise Unknown(f"there is no document {name!r}; the view report_links has their names")


def names(transaction: Transaction) -> list[str]:
    return transaction.column("SELECT name FROM documents")


def replace_links(transaction: Transaction, keys: Collection[int], rows: Sequence[Row]) -> set[str]:
    """Returns the entities that these documents linked to or now do."""
    before = transaction.column("DELETE FROM links WHERE document_key IN :keys RETURNING uri", keys=keys)
    transaction.insert("links", LINK_COLUMNS, rows)
    return {uri for uri in (*before, *(row[4] for row in rows)) if uri}


def links(transaction: Transaction, keys: Collection[int]) -> list[Row]:
    """Of the documents whose job is done, or was pruned since."""
    return transaction.rows(
        f"""SELECT {LINK_COLUMNS} FROM links
        WHERE document_key IN :keys
            AND document_key NOT IN (SELECT key FROM jobs WHERE key IN :keys AND state <> 'done') ORDER BY 1, 2, 3""",
        keys=keys,
    )


def correct(transaction: Transaction, key: int, correction: Correction) -> None:
    transaction.execute(
        "DELETE FROM corrections WHERE document_key = :key AND start_offset < :end AND end_offset > :start",
        key=key,
        start=correction.start,
        end=correction.end,
    )
    transaction.insert("corrections", _CORRECTION_COLUMNS, [(key, *correction)])


def corrections(transaction: Transaction, keys: Collection[int]) -> dict[int, list[Correction]]:
    found: dict[int, list[Correction]] = {}
    query = f"SELECT {_CORRECTION_COLUMNS} FROM corrections WHERE document_key IN :keys"
    for key, *rest in transaction.rows(query, keys=keys):
        found.setdefault(key, []).append(Correction(*rest))
    return found


def mentions_of(transaction: Transaction, uri: str) -> dict[int, list[int]]:
    """For each document that links to `uri`, in order of name, where its mentions start."""
    found: dict[int, list[int]] = {}
    query = "SELECT key, start_offset FROM links JOIN documents ON key = document_key WHERE uri = :uri ORDER BY name"
    for key, start in transaction.rows(query, uri=uri):
        found.setdefault(key, []).append(start)
    return found


def name_for(text: str) -> str:
    """For a document that came without one. The same text again replaces it."""
    return f"text-{key_of(text) % 16**12:012x}"


def page(transaction: Transaction, after: int, limit: int) -> list[Row]:
    query = "SELECT key, name FROM documents WHERE key > :after ORDER BY key LIMIT :limit"
    return transaction.rows(query, after=after, limit=limit)


def first_mentions(transaction: Transaction, uri: str, limit: int) -> list[Row]:
    """For some documents that link to `uri`: their key, and the span of their first mention of it."""
    return transaction.rows(
        """SELECT document_key, min(start_offset), min(end_offset) FROM links WHERE uri = :uri
        GROUP BY document_key ORDER BY document_key LIMIT :limit""",
        uri=uri,
        limit=limit,
    )


def linking_to(transaction: Transaction, uris: Collection[str]) -> list[str]:
    query = "SELECT name FROM documents WHERE key IN (SELECT document_key FROM links WHERE uri IN :uris)"
    return transaction.column(query, uris=uris)
