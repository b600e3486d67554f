"""Descriptions of entities from their own IRIs, by content negotiation."""

import hashlib
import time
from collections import Counter
from collections.abc import Collection, Sequence
from urllib.parse import urljoin

from api_client import blank_nodes, iris
from api_client.addresses import host_of
from api_client.blank_nodes import is_blank
from api_client.entities import Document, Fetched, Links
from api_client.errors import FetchError, HostUnavailable, NotFound, TryLater
from api_client.rdf.answers import ACCEPT, read_answer
from api_client.rdf.contexts import ContextLoader, refuse_context
from api_client.web import Web

SECONDS_FOR_A_BATCH = 2.0
FAILURES_BEFORE_PROBE = 3
TRIES = 3
_PRIMARY_TOPIC = ("http://xmlns.com/foaf/0.1/primaryTopic",)
_TOPIC = (*_PRIMARY_TOPIC, "http://schema.org/mainEntity", "http://schema.org/about")
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"


class LinkedDataSource:
    """A source that dereferences each IRI, one request a document."""

    def __init__(self, web: Web, load_context: ContextLoader = refuse_context) -> None:
        self._web = web
        self._load_context = load_context
        self._last_good: dict[str, str] = {}
        """For each host, a URL that has worked."""
        self._documents: dict[str, Document] = {}
        """What the latest call of `describe` read, by URL."""

    def describe(self, wanted: Sequence[str]) -> dict[str, Fetched | FetchError]:
        """The outcome for as many IRIs as two seconds allow, so that one slow host does not hold up all jobs."""
        deadline = time.monotonic() + SECONDS_FOR_A_BATCH
        outcomes: dict[str, Fetched | FetchError] = {}
        failing: dict[str, list[str]] = {}
        down: dict[str, HostUnavailable] = {}
        self._documents.clear()
        for url, members in _by_document(wanted):
            host = host_of(url)
            if host in down:
                # Not asked, so not throttled: these wait without using an attempt.
                waiting = HostUnavailable("paused", str(down[host]), down[host].host, down[host].retry_after)
                outcomes.update(dict.fromkeys(members, waiting))
                continue
            if time.monotonic() > deadline:
                continue
            try:
                final_url, document = self._read(url)
            except HostUnavailable as error:
                down[host] = error
                outcomes.update(dict.fromkeys(members, error))
            except TryLater as error:
                outcomes.update(dict.fromkeys(members, error))
                failing.setdefault(host, []).extend(members)
                if len(failing[host]) >= FAILURES_BEFORE_PROBE:
                    streak = failing.pop(host)
                    if not self._is_up(url):
                        down[host] = HostUnavailable(error.cause, str(error), error.host)
                        outcomes.update(dict.fromkeys(streak, down[host]))
            except FetchError as error:
                outcomes.update(dict.fromkeys(members, error))
            else:
                failing.pop(host, None)
                self._documents[url] = document
                outcomes.update(_describe(members, final_url, document))
        return outcomes

    def describe_nodes(self, wanted: Sequence[str]) -> Document:
        """The outgoing triples of these nodes and of their blank nodes. Raises TryLater.

        A node with no document of its own has what the documents of the latest entities said of it.
        """
        found: Document = {}
        for url, members in _by_document(wanted):
            own = self._documents.get(url) or self._read_patiently(url)
            for iri in members:
                document = next((said for said in (own, *self._documents.values()) if iri in said), own)
                closure = _closure(iri, document)
                found |= {iri: closure.outgoing, **closure.blank_nodes}
        return found

    def look_up(self, wanted: Sequence[str], predicates: Collection[str]) -> Document:
        """The outgoing triples of each IRI whose document could be read, whatever their predicates."""
        found: Document = {}
        for url, members in _by_document(wanted):
            try:
                document = self._read_patiently(url)
            except HostUnavailable:
                raise
            except TryLater:
                continue
            found.update({iri: document.get(iri, {}) for iri in members})
        return found

    def _read_patiently(self, url: str) -> Document:
        """The document at `url`, after a few tries. It is empty if it will never be had."""
        tries = 0
        while True:
            try:
                return self._read(url)[1]
            except TryLater as error:
                tries += 1
                if isinstance(error, HostUnavailable) or tries == TRIES:
                    raise
            except FetchError:
                return {}

    def _read(self, url: str) -> tuple[str, Document]:
        answer = self._web.fetch(url, ACCEPT)
        scope = hashlib.blake2b(url.encode(), digest_size=8).hexdigest()
        document: Document = {}
        for subject, predicate, value, _ in read_answer(answer, self._load_context):
            # Two documents may use one label for different blank nodes.
            subject, value = (f"_:{scope}{term[2:]}" if is_blank(term) else term for term in (subject, value))
            document.setdefault(subject, {}).setdefault(predicate, []).append(value)
        if len(self._last_good) > 10_000:
            self._last_good.clear()
        self._last_good[host_of(url)] = url
        return answer.url, document

    def _is_up(self, url: str) -> bool:
        """Tell a host that is down from entities that are broken, by asking for something else."""
        for _ in range(2):
            try:
                self._web.fetch(self._last_good.get(host_of(url)) or urljoin(url, "/"), ACCEPT)
            except TryLater:
                continue
            except FetchError:
                pass
            return True
        return False


def _by_document(wanted: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each document's URL with its IRIs, which differ only after `#`. The hosts take turns."""
    documents: dict[str, list[str]] = {}
    for iri in wanted:
        documents.setdefault(iri.partition("#")[0], []).append(iri)
    documents_at_host: Counter[str] = Counter()
    turns = {}
    for url in documents:
        documents_at_host[host_of(url)] += 1
        turns[url] = documents_at_host[host_of(url)]
    return [(url, documents[url]) for url in sorted(documents, key=turns.__getitem__)]


def _closure(iri: str, document: Document) -> blank_nodes.Closure:
    return blank_nodes.relabel(iri, blank_nodes.closure(document.get(iri, {}), document))


def _describe(members: list[str], final_url: str, document: Document) -> dict[str, Fetched | FetchError]:
    incoming: dict[str, Links] = {}
    for subject, links in document.items():
        for predicate, values in links.items():
            for value in values:
                incoming.setdefault(value, {}).setdefault(predicate, []).append(subject)
    outcomes: dict[str, Fetched | FetchError] = {}
    for iri in members:
        name = _name_in(document, iri, final_url) or (iri if iri in incoming else None)
        if name is None:
            outcomes[iri] = NotFound(f"the RDF of {host_of(iri)} says nothing about it", host_of(iri))
        else:
            own = _closure(name, document)
            outcomes[iri] = Fetched(
                name, own.outgoing, incoming.get(name, {}), own.is_cut, mentioned=document, helpers=own.blank_nodes
            )
    return outcomes


def _name_in(document: Document, iri: str, final_url: str) -> str | None:
    """The subject under which `document` describes `iri`, which servers often spell their own way."""
    if iri in document and not _topic(document[iri], document, _PRIMARY_TOPIC):
        return iri
    subjects = {_loosely(subject): subject for subject in sorted(document) if not is_blank(subject)}
    fragment = iri.partition("#")[2]
    moved = f"{final_url}#{fragment}" if fragment else final_url
    if name := subjects.get(_loosely(iri)):
        return _topic(document[name], document, _PRIMARY_TOPIC) or name
    if name := next((subject for subject, links in document.items() if iri in links.get(_SAME_AS, ())), None):
        return None if is_blank(name) else name
    if name := subjects.get(_loosely(moved)):
        return _topic(document[name], document, _TOPIC) or name
    if fragment:
        return None
    own = [name for loose, name in subjects.items() if loose.partition("#")[0] == _loosely(final_url)]
    if len(own) == 1:
        return own[0]
    # A lone subject is the entity only if the server redirected or keeps the same last segment.
    lone = next(iter(subjects.values())) if len(subjects) == 1 else None
    same_name = lone and _loosely(lone).rpartition("/")[2] == _loosely(iri).rpartition("/")[2]
    return lone if same_name or _loosely(final_url) != _loosely(iri) else None


def _topic(links: Links, document: Document, predicates: Sequence[str]) -> str | None:
    topics = (topic for predicate in predicates for topic in links.get(predicate, ()))
    return next((topic for topic in topics if topic in document and not is_blank(topic)), None)


def _loosely(iri: str) -> str:
    """`iri` without what servers vary: its scheme, `www.`, a last slash and percent-encoding."""
    return iris.plain_spelling(iri).partition("://")[2].removeprefix("www.").removesuffix("/") or iri
