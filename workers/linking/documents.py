"""Submitting documents to be linked, and reading their links."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec
import orjson

from models.linking.expansion import Expansion
from workers.batching import in_batches
from workers.context import Context
from workers.db.transaction import Transaction
from workers.db.views import Record
from workers.errors import UsageError
from workers.inputs.documents import Document
from workers.linking.rows import to_record
from workers.linking.store import documents
from workers.linking.store.documents import LINK as LINK
from workers.linking.store.documents import StoredDocument
from workers.queue.job import job_key
from workers.queue.store import submissions

COLUMNS = ("document", "start_offset", "end_offset", "mention", "uri", "label", "confidence", "type")


def document_key(name: str) -> int:
    """Return the key of a document, which is also that of its job."""
    return job_key(name, LINK)


def parse_expansion(assignments: Iterable[str]) -> Expansion:
    """Read the settings of query expansion from texts such as `candidates=q+l`."""
    pairs = (assignment.lower().partition("=") for assignment in assignments)
    chosen = {name.strip().replace("-", "_"): value for name, _, value in pairs}
    known = vars(Expansion())
    if unknown := chosen.keys() - known.keys():
        raise UsageError(f"query-expansion has no setting {min(unknown)!r}; it has {', '.join(known)}")
    try:
        return msgspec.convert(chosen, Expansion, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"--expansion: {error}") from error


def submit(
    context: Context, texts: Iterable[Document], expansion: Expansion | None = None, language: str | None = None
) -> dict[int, str]:
    """Store documents and queue their jobs. Returns their names by key, in order."""
    if context.settings.linker == "query-expansion":
        expansion = expansion or Expansion()
    options = orjson.dumps(expansion).decode()
    submitted: dict[int, str] = {}

    def distinct() -> Iterator[StoredDocument]:
        for name, text, mentions in texts:
            if document_key(name) in submitted:
                context.refuse(f"two documents are called {name!r}; the first is kept")
            else:
                submitted[document_key(name)] = name
                yield StoredDocument(name, text, mentions, options, language)

    def queue(transaction: Transaction, batch: list[StoredDocument]) -> None:
        documents.store(transaction, batch)
        submissions.submit_named(transaction, LINK, [document.name for document in batch])

    for batch in in_batches(distinct(), 500):
        context.database.write(queue, batch)
    return submitted


def read_document(context: Context, name: str) -> StoredDocument:
    """Return the stored document of this name, or raise an error."""
    return context.database.read(documents.find, name)


def list_documents(context: Context, after: int, limit: int) -> dict[int, str]:
    """Return the names of the documents that follow the key `after`, by key."""
    return context.database.read(documents.page, after, limit)


def links_of(context: Context, names: Mapping[int, str]) -> Iterator[Record]:
    """Yield the links of these documents, given by key, as in `report_links` and with their `candidates`."""
    for keys in in_batches(names, 500):
        places = {key: place for place, key in enumerate(keys)}
        for row in sorted(context.database.read(documents.read_links, keys), key=lambda row: places[row.document_key]):
            yield to_record(names[row.document_key], row)
