"""The remote JSON-LD contexts that have been fetched or given."""

from sqlalchemy import select

from models.graph.terms import key_of
from workers.db.bulk import BulkInsert
from workers.db.tables import contexts, sources
from workers.db.transaction import Transaction

_KEEP = BulkInsert(contexts, ["key", "url", "document"], unique=["key"], merge=lambda new: {"document": new.document})


def find(transaction: Transaction, url: str) -> bytes | None:
    found = transaction.column(select(contexts.c.document).where(contexts.c.key == key_of(url), contexts.c.url == url))
    return bytes(found[0]) if found else None


def keep(transaction: Transaction, url: str, document: bytes) -> None:
    """Store a context. If it replaces another, the loaded files count as changed, since any may name it."""
    if find(transaction, url) not in (None, document):
        loaded_files = sources.update().where(sources.c.content_hash.is_not(None))
        transaction.execute(loaded_files.values(content_hash="outdated", signature=None))
    _KEEP(transaction, [(key_of(url), url, document)])
