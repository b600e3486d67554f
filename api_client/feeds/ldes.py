"""Linked Data Event Streams (https://w3id.org/ldes/specification)."""

from collections import deque
from collections.abc import Iterator, Mapping
from hashlib import blake2b

import orjson

from api_client.entities import Links
from api_client.errors import FetchError, NeverWorks, NotFound, TryLater
from api_client.feeds.feed import Change, Update, parse_timestamp
from api_client.rdf.answers import ACCEPT, read_answer
from api_client.web import Web

TREE, LDES = "https://w3id.org/tree#", "https://w3id.org/ldes#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_STREAM_SETTINGS = ("timestampPath", "versionOfPath", "versionDeletePath", "versionDeleteObject", "pollingInterval")
_DELETE = "https://www.w3.org/ns/activitystreams#Delete"
# A page's mark is this, or else the hashes of the members that have been seen on it.
_CLOSED = "immutable"
_STREAM = "stream"

Page = dict[str, Links]


class LinkedDataEventStream:
    def __init__(self, web: Web, url: str, pause: float | None = None) -> None:
        self._web = web
        self._url = url
        self._chosen_pause = pause
        self.pause: float | None = pause or 10.0

    def read(self, marks: Mapping[str, str]) -> Iterator[Update]:
        known = {self._url: "", **marks}
        stream: Links = orjson.loads(known.pop(_STREAM, "{}"))
        unread = deque(url for url, mark in known.items() if mark != _CLOSED)
        postponed: FetchError | None = None
        while unread:
            url = unread.popleft()
            try:
                page, is_closed = self._fetch(url)
            except TryLater as error:  # the other pages need not wait for this one
                postponed = error
                if error.cause in ("connection", "throttled", "dns"):
                    raise
                continue
            except FetchError as error:
                if url == self._url:
                    raise
                yield Update(problems=[] if isinstance(error, NotFound) else [f"page {url}: {error}"])
                continue
            if url == self._url and not any(name.startswith((TREE, LDES)) for links in page.values() for name in links):
                raise NeverWorks("not_a_feed", "this is no Linked Data Event Stream; check the URL and --kind")
            stream |= _stream_settings(page)
            linked = [
                each for each in _objects(page, TREE + "view", TREE + "node") if each not in known and each[0] != '"'
            ]
            members = {_hash(member): member for member in _objects(page, TREE + "member")}
            seen = set(known[url].split())
            changes = [_change(page, member, stream) for short, member in members.items() if short not in seen]
            mark = _CLOSED if is_closed and url != self._url else " ".join(sorted(members))
            news = dict.fromkeys(linked, "") | {url: mark}
            unread += linked
            if changes or linked or mark != known[url]:
                known |= news
                changes.sort(key=lambda change: change.at or 0)
                yield Update(changes, news | {_STREAM: orjson.dumps(stream).decode()})
        interval = _text(stream.get("pollingInterval", [""])[0])
        if interval.isdecimal() and not self._chosen_pause:
            self.pause = max(float(interval[:9]), 0.1)
        if postponed:
            raise postponed

    def _fetch(self, url: str) -> tuple[Page, bool]:
        answer = self._web.fetch(url, ACCEPT)
        page: Page = {}
        for subject, predicate, value, _ in read_answer(answer):
            page.setdefault(subject, {}).setdefault(predicate, []).append(value)
        flags = page.get(answer.url, {}).get(LDES + "immutable", [])
        is_closed = any(_text(flag) in ("true", "1") for flag in flags)
        # A link that redirects may lead to another page next time.
        return page, answer.url == url and (is_closed or "immutable" in answer.headers.get("Cache-Control", ""))


def _objects(page: Page, *predicates: str) -> list[str]:
    return list(dict.fromkeys(value for links in page.values() for name in predicates for value in links.get(name, ())))


def _stream_settings(page: Page) -> Links:
    """Each setting is a list, since a path may be a sequence of predicates."""
    settings: Links = {}
    for name in _STREAM_SETTINGS:
        for value in _objects(page, LDES + name)[:1]:
            steps: list[str] = []
            while RDF + "first" in page.get(value, ()) and len(steps) < 16:
                steps.append(page[value][RDF + "first"][0])
                value = page[value].get(RDF + "rest", [""])[0]
            settings[name] = steps or [value]
    return settings


def _change(page: Page, member: str, stream: Links) -> Change:
    def follow(path: list[str]) -> list[str]:
        nodes = [member]
        for step in path:
            nodes = [value for node in nodes for value in page.get(node, {}).get(step, ())]
        return nodes

    entity = follow(stream.get("versionOfPath", ["http://purl.org/dc/terms/isVersionOf"])) or [member]
    moments = follow(stream.get("timestampPath", ["http://www.w3.org/ns/prov#generatedAtTime"]))
    kinds = follow(stream.get("versionDeletePath", [RDF + "type"]))
    is_deleted = stream.get("versionDeleteObject", [_DELETE])[0] in kinds
    return Change(
        entity[0], "deleted" if is_deleted else "published", parse_timestamp(_text(moments[0])) if moments else None
    )


def _text(term: str) -> str:
    return term[1:].rpartition('"')[0]


def _hash(member: str) -> str:
    return blake2b(member.encode(), digest_size=8).hexdigest()
