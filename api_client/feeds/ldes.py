"""Linked Data Event Streams (https://w3id.org/ldes/specification)."""

from collections import deque
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

import orjson

from api_client.entities import Document, Links
from api_client.errors import FetchError, HostUnavailable, NeverWorks, NotFound, TryLater
from api_client.feeds.feed import Announcement, Update, parse_timestamp
from api_client.rdf.answers import ACCEPT, read_answer
from api_client.rdf.contexts import ContextLoader, refuse_context
from api_client.web import Answer, Web

TREE, LDES = "https://w3id.org/tree#", "https://w3id.org/ldes#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_STREAM_SETTINGS = ("timestampPath", "versionOfPath", "versionDeletePath", "versionDeleteObject", "pollingInterval")
_DELETE = "https://www.w3.org/ns/activitystreams#Delete"
_SETTINGS_MARK = "stream"
"""The name of the one mark that is not a page's URL."""
_CLOSED = "immutable"
"""The mark of a page that needs no further visit."""
_ETAG = "etag="


class _OpenPage(NamedTuple):
    """What is remembered of a page that may still change: the hashes of its members, and its ETag."""

    members: frozenset[str]
    etag: str | None

    @classmethod
    def from_mark(cls, mark: str) -> Self:
        members, _, etag = mark.partition(_ETAG)
        return cls(frozenset(members.split()), unquote(etag) or None)

    def mark(self) -> str:
        words = sorted(self.members)
        if self.etag and self.etag.isascii():
            words.append(_ETAG + quote(self.etag))
        return " ".join(words)


class LinkedDataEventStream:
    """A feed of the members of all pages that `url` leads to, each member once."""

    def __init__(
        self, web: Web, url: str, pause: float | None = None, load_context: ContextLoader = refuse_context
    ) -> None:
        self._web = web
        self._load_context = load_context
        self._url = url
        self._chosen_pause = pause
        self.pause: float | None = pause or 10.0
        self._reported: dict[str, str] = {}
        """The problem of each page that fails, so that it is not reported again at every poll."""

    def read(self, marks: Mapping[str, str]) -> Iterator[Update]:
        pages = {self._url: "", **marks}
        settings: Links = orjson.loads(pages.pop(_SETTINGS_MARK, "{}"))
        unread = deque(url for url, mark in pages.items() if mark != _CLOSED)
        postponed: FetchError | None = None
        while unread:
            url = unread.popleft()
            try:
                changes, page_marks = self._visit(url, pages, settings)
            except HostUnavailable:
                raise
            except TryLater as error:  # the other pages need not wait for this one
                postponed = error
                continue
            except FetchError as error:
                if url == self._url:
                    raise
                yield self._failed(url, error)
                continue
            self._reported.pop(url, None)
            unread += [link for link in page_marks if link not in pages]
            if changes or page_marks != {url: pages[url]}:
                pages |= page_marks
                yield Update(changes, page_marks | {_SETTINGS_MARK: orjson.dumps(settings).decode()})
        interval = _text(settings.get("pollingInterval", [""])[0])
        if interval.isdecimal() and not self._chosen_pause:
            self.pause = max(float(interval[:9]), 0.1)
        if postponed:
            raise postponed

    def _visit(self, url: str, pages: Mapping[str, str], settings: Links) -> tuple[list[Announcement], dict[str, str]]:
        """Read a page into its new members, and the marks of itself and of its new links. Updates `settings`."""
        before = _OpenPage.from_mark(pages[url])
        answer = self._web.fetch(url, ACCEPT, before.etag)
        if answer.is_unchanged:
            return [], {url: pages[url]}
        page: Document = {}
        for subject, predicate, value, _ in read_answer(answer, self._load_context):
            page.setdefault(subject, {}).setdefault(predicate, []).append(value)
        is_root = url == self._url
        if is_root and not any(name.startswith((TREE, LDES)) for links in page.values() for name in links):
            raise NeverWorks("not_a_feed", "this is no Linked Data Event Stream; check the URL and --kind")
        settings.update(_stream_settings(page))

        members = {_hash(member): member for member in _objects(page, TREE + "member")}
        changes = [_change(page, member, settings) for key, member in members.items() if key not in before.members]
        changes.sort(key=lambda change: change.at or 0)

        links = _objects(page, TREE + "view", TREE + "node")
        marks = {link: "" for link in links if link not in pages and not link.startswith('"')}
        if answer.url != url:  # a link that redirects may lead to another page next time
            marks[url] = _OpenPage(frozenset(members), None).mark()
        elif _is_immutable(page, answer) and not is_root:
            marks[url] = _CLOSED
        else:
            marks[url] = _OpenPage(frozenset(members), answer.headers.get("ETag")).mark()
        return changes, marks

    def _failed(self, url: str, error: FetchError) -> Update:
        """A page that is gone is empty for good. Any other is a problem, and is asked for again at the next poll."""
        if isinstance(error, NotFound) and error.is_gone:
            return Update(marks={url: _CLOSED})
        problem = f"page {url}: {error}"
        is_new = self._reported.get(url) != problem
        self._reported[url] = problem
        return Update(problems=[problem] if is_new else [])


def _is_immutable(page: Document, answer: Answer) -> bool:
    flags = page.get(answer.url, {}).get(LDES + "immutable", [])
    return any(_text(flag) in ("true", "1") for flag in flags) or "immutable" in answer.headers.get("Cache-Control", "")


def _objects(page: Document, *predicates: str) -> list[str]:
    return list(dict.fromkeys(value for links in page.values() for name in predicates for value in links.get(name, ())))


def _stream_settings(page: Document) -> Links:
    """The stream's settings that `page` states. Each is a list, since a path may be a sequence of predicates."""
    settings: Links = {}
    for name in _STREAM_SETTINGS:
        for value in _objects(page, LDES + name)[:1]:
            steps: list[str] = []
            while RDF + "first" in page.get(value, ()) and len(steps) < 16:
                steps.append(page[value][RDF + "first"][0])
                value = page[value].get(RDF + "rest", [""])[0]
            settings[name] = steps or [value]
    return settings


def _change(page: Document, member: str, settings: Links) -> Announcement:
    def follow(path: list[str]) -> list[str]:
        nodes = [member]
        for step in path:
            nodes = [value for node in nodes for value in page.get(node, {}).get(step, ())]
        return nodes

    entity = follow(settings.get("versionOfPath", ["http://purl.org/dc/terms/isVersionOf"])) or [member]
    moments = follow(settings.get("timestampPath", ["http://www.w3.org/ns/prov#generatedAtTime"]))
    kinds = follow(settings.get("versionDeletePath", [RDF + "type"]))
    is_deleted = settings.get("versionDeleteObject", [_DELETE])[0] in kinds
    at = parse_timestamp(_text(moments[0])) if moments else None
    return Announcement(entity[0], "deleted" if is_deleted else "published", at)


def _text(term: str) -> str:
    return term[1:].rpartition('"')[0]


def _hash(member: str) -> str:
    return blake2b(member.encode(), digest_size=8).hexdigest()
