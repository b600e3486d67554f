"""Descriptions of entities from their own IRIs, by content negotiation."""

import hashlib
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import urljoin

from api_client import iris
from api_client.addresses import host_of
from api_client.entities import Fetched, Links
from api_client.errors import FetchError, HostUnavailable, NotFound, TryLater
from api_client.rdf.answers import ACCEPT, read_answer
from api_client.web import Web

SECONDS_FOR_A_BATCH = 2.0
FAILURES_BEFORE_PROBE = 3
TRIES = 3
_TOPIC = ("http://xmlns.com/foaf/0.1/primaryTopic", "http://schema.org/mainEntity", "http://schema.org/about")
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"

Document = dict[str, Links]
"""The outgoing triples of each subject."""


class LinkedDataSource:
    def __init__(self, web: Web) -> None:
        self._web = web
        self._last_good: dict[str, str] = {}

    def describe(self, wanted: Sequence[str]) -> dict[str, Fetched | FetchError]:
        """Stops after two seconds, so that one slow host does not sit on everybody's jobs."""
        ends = time.monotonic() + SECONDS_FOR_A_BATCH
        outcomes: dict[str, Fetched | FetchError] = {}
        failing: dict[str, list[str]] = {}
        down: dict[str, HostUnavailable] = {}
        for url, members in _by_document(wanted):
            host = host_of(url)
            if host in down:
                # Not asked, so not throttled: these wait without using an attempt.
                waiting = HostUnavailable("paused", str(down[host]), down[host].host, down[host].retry_after)
                outcomes.update(dict.fromkeys(members, waiting))
                continue
            if time.monotonic() > ends:
                continue
            try:
                final_url, document = self._read(url)
            except FetchError as error:
                outcomes.update(dict.fromkeys(members, error))
                if isinstance(error, HostUnavailable):
                    down[host] = error
                elif isinstance(error, TryLater):
                    failing.setdefault(host, []).extend(members)
                    if len(failing[host]) >= FAILURES_BEFORE_PROBE:
                        streak = failing.pop(host)
                        if not self._is_up(url):
                            down[host] = HostUnavailable(error.cause, str(error), error.host)
                            outcomes.update(dict.fromkeys(streak, down[host]))
                continue
            failing.pop(host, None)
            outcomes.update(_describe(members, final_url, document))
        return outcomes

    def look_up(self, wanted: Sequence[str], predicates: Collection[str]) -> dict[str, Links]:
        found: dict[str, Links] = {}
        for url, members in _by_document(wanted):
            for _ in range(TRIES):
                try:
                    document = self._read(url)[1]
                except HostUnavailable:
                    raise
                except TryLater:
                    continue
                except FetchError:
                    document = {}
                found.update({iri: document.get(iri, {}) for iri in members})
                break
        return found

    def _read(self, url: str) -> tuple[str, Document]:
        answer = self._web.fetch(url, ACCEPT)
        scope = hashlib.blake2b(url.encode(), digest_size=8).hexdigest()
        document: Document = {}
        for subject, predicate, value, _ in read_answer(answer):
            subject, value = (f"_:{scope}{end[2:]}" if end[:2] == "_:" else end for end in (subject, value))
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


def _by_document(wanted: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """IRIs that differ only after `#` share a document. Hosts take turns."""
    documents: dict[str, list[str]] = {}
    for iri in wanted:
        documents.setdefault(iri.partition("#")[0], []).append(iri)
    turns: Counter[str] = Counter()

    def turn(document: tuple[str, list[str]]) -> int:
        turns[host_of(document[0])] += 1
        return turns[host_of(document[0])]

    yield from sorted(documents.items(), key=turn)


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
            outcomes[iri] = Fetched(name, document.get(name, {}), incoming.get(name, {}), mentioned=document)
    return outcomes


def _name_in(document: Document, iri: str, final_url: str) -> str | None:
    """The subject under which `document` describes `iri`, which servers often spell their own way."""
    if iri in document and not _topic(document[iri], document, _TOPIC[:1]):
        return iri
    subjects = {_loosely(subject): subject for subject in sorted(document) if subject[:2] != "_:"}
    fragment = iri.partition("#")[2]
    moved = f"{final_url}#{fragment}" if fragment else final_url
    if name := subjects.get(_loosely(iri)):
        return _topic(document[name], document, _TOPIC[:1]) or name
    if name := next((each for each, links in document.items() if iri in links.get(_SAME_AS, ())), None):
        return name if name[:2] != "_:" else None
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
    return next((topic for topic in topics if topic in document and topic[:2] != "_:"), None)


def _loosely(iri: str) -> str:
    return iris.plain_spelling(iri).partition("://")[2].removeprefix("www.").removesuffix("/") or iri
