"""Fetching the JSON-LD contexts that documents name, each once."""

from typing import Protocol

from api_client.errors import NeverWorks, NotFound
from api_client.rdf.contexts import check_context
from api_client.web import Web

ACCEPT = "application/ld+json, application/json;q=0.9"


class ContextStore(Protocol):
    """Where the documents of contexts are kept, by URL."""

    def find(self, url: str) -> bytes | None: ...

    def keep(self, url: str, document: bytes) -> None: ...


class RemoteContexts:
    """A loader of contexts that fetches those which `store` lacks, and keeps them there."""

    def __init__(self, web: Web, store: ContextStore) -> None:
        self._web = web
        self._store = store

    def __call__(self, url: str) -> bytes:
        """Return the document of a context. Raises TryLater, NeverWorks or RdfError."""
        document = self._store.find(url)
        if document is None:
            try:
                document = self._web.fetch(url, ACCEPT).body
            except (NeverWorks, NotFound) as error:  # a missing context does not mean that the entity is missing
                advice = f"give a copy with --context {url}=FILE"
                raise NeverWorks("no_context", f"cannot fetch its context: {error}; {advice}", error.host) from error
            check_context(url, document)
            self._store.keep(url, document)
        return document
