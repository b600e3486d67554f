"""The library of stored documents: adding one by name, listing and searching them, renaming and deleting."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from models.graph.wording import printable
from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import InputError
from workers.graph.changes import MentionsChanged
from workers.graph.invalidation import invalidate
from workers.inputs.documents import typed_document
from workers.linking.documents import document_key, submit
from workers.linking.excerpts import Excerpt, excerpt
from workers.linking.store import documents, library
from workers.linking.store.documents import LINK, StoredDocument
from workers.paging import Slice, slice_of
from workers.queue.store import submissions

SEARCHED_AT_A_TIME = 200
MAX_SEARCH_WORDS = 12
_FIRST_KEY = -(2**63)


@dataclass(frozen=True)
class ListedDocument:
    name: str
    excerpt: Excerpt
    """Its beginning, or the place that a search found."""
    links: int


@dataclass(frozen=True)
class MentioningDocument:
    name: str
    excerpt: Excerpt
    """Its first mention of the entity."""
    start: int
    times: int


def add(context: Context, text: str, name: str = "") -> dict[int, str]:
    """Store a pasted text and queue it, without replacing another of that name. Returns its name by its key."""
    if not text.strip():
        raise InputError("the text is blank; paste or type some words to link")
    document = typed_document(text)
    document = document._replace(name=printable(name).strip() or document.name)
    if any(stored.text != text for stored in context.database.read(documents.read, [document_key(document.name)])):
        raise _name_taken(document.name)
    return submit(context, [document])


def list_documents(context: Context, query: str, skip: int, limit: int) -> Slice[ListedDocument]:
    """Return the documents in the order of their names: all, or those that have every word of `query`."""
    read = context.database.read
    if words := query.split()[:MAX_SEARCH_WORDS]:
        found = slice_of(sorted(_search(context, words), key=lambda match: match[0]), skip, limit)
        shown, total = found.items, found.total
    else:
        keys = read(library.by_name, skip, limit)
        openings, total = read(library.openings, keys), read(library.count)
        shown = [(name, excerpt(text, (0, 0))) for name, text in (openings[key] for key in keys if key in openings)]
    links = read(library.count_links, [document_key(name) for name, _ in shown])
    return Slice([ListedDocument(name, part, links.get(document_key(name), 0)) for name, part in shown], skip, total)


def _search(context: Context, words: list[str]) -> Iterator[tuple[str, Excerpt]]:
    """Texts are stored as bytes, and the databases fold case differently, so they are searched here."""
    patterns = [re.compile(re.escape(word), re.IGNORECASE) for word in words]
    after = _FIRST_KEY
    while keys := context.database.read(documents.page, after, SEARCHED_AT_A_TIME):
        for name, text, *_ in context.database.read(documents.read, keys):
            if all(pattern.search(name) or pattern.search(text) for pattern in patterns):
                place = next(filter(None, (pattern.search(text) for pattern in patterns)), None)
                yield name, excerpt(text, place.span() if place else (0, 0))
        after = max(keys)


def mentioning(context: Context, uri: str, skip: int, limit: int) -> Slice[MentioningDocument]:
    """Return the documents that link to an entity, those that do so most often first."""
    read = context.database.read
    found = [
        MentioningDocument(document.name, excerpt(document.text, (start, end)), start, times)
        for key, times, start, end in read(library.mentioning, uri, skip, limit)
        for document in read(documents.read, [key])  # one at a time, since they may be long
    ]
    return Slice(found, skip, read(library.count_mentioning, uri))


def rename(context: Context, name: str, new_name: str) -> dict[int, str]:
    """Give a document another name, keeping its corrections. Returns that name by the key of its job."""
    if not (new_name := printable(new_name).strip()):
        raise InputError("the new name is blank")

    def move(transaction: Transaction) -> None:
        document = _take_off_queue(transaction, name)
        if document.name != new_name:
            if documents.read(transaction, [document_key(new_name)]):
                raise _name_taken(new_name)
            library.rename(transaction, document.key, new_name)
        # Linking it again also renews the digests that quote it by name.
        submissions.submit_named(transaction, LINK, [new_name])

    context.database.write(move)
    return {document_key(new_name): new_name}


def delete(context: Context, name: str) -> list[int]:
    """Delete a document with its links and corrections. Returns the keys of the jobs that renew what quoted it."""

    def remove(transaction: Transaction) -> list[int]:
        key = _take_off_queue(transaction, name).key
        library.remove(transaction, key)
        return invalidate(context, transaction, MentionsChanged(documents.remove_links(transaction, [key])))

    return context.database.write(remove)


def _take_off_queue(transaction: Transaction, name: str) -> StoredDocument:
    transaction.lock_exclusive()
    document = documents.find(transaction, name)
    submissions.cancel(transaction, [document.key])
    return document


def _name_taken(name: str) -> InputError:
    return InputError(f"another document is called {name!r}; choose another name, or delete that one first")
