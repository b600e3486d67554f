"""Wikimedia's `recentchange` events: Wikidata items, and Wikipedia pages as DBpedia IRIs."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from api_client import iris
from api_client.feeds.feed import Announcement, ChangeKind, parse_timestamp
from api_client.feeds.sse import Interpreter, pick

URL = "https://stream.wikimedia.org/v2/stream/recentchange"
_WIKIPEDIA_SERVER = re.compile(r"([a-z-]+)\.wikipedia\.org")
_WIKIPEDIA_NAME = re.compile(r"([a-z]{2,3}(?:_[a-z]+)*|simple)wiki")
_NAMESPACE_PREFIX = re.compile(r"[^:]+:\S")


def recent_changes(wikis: Collection[str] = (), namespaces: Collection[int] = (0,)) -> Interpreter:
    """An interpreter of the events of these wikis, which are names such as `enwiki`, or servers. None means all."""

    def interpret(_: str, event: Any) -> Sequence[Announcement]:
        if not isinstance(event, dict):
            raise ValueError("it is not a JSON object")
        wiki = str(event.get("wiki"))
        server = str(event.get("server_name") or pick(event, "meta.domain") or "")
        if pick(event, "meta.domain") == "canary" or not isinstance(event.get("title"), str):
            return ()
        if wikis and wiki not in wikis and server not in wikis:
            return ()
        at = parse_timestamp(event.get("timestamp") or pick(event, "meta.dt"))
        changes = []
        for title, kind in _changed_pages(event, namespaces):
            if iri := _iri(wiki, server, title):
                changes.append(Announcement(iri, kind, at, _revision(event)))
        return changes

    return interpret


def _changed_pages(event: dict[str, Any], namespaces: Collection[int]) -> Iterator[tuple[str, ChangeKind]]:
    """The titles that `event` changes in these namespaces, each with the kind of change."""
    kind = _kind_of_change(event)
    if kind and event.get("namespace", 0) in namespaces:
        yield event["title"], kind
    if (event.get("type"), event.get("log_type")) == ("log", "move"):
        # The event does not give the target's namespace; a name without a prefix is an article.
        target = pick(event, "log_params.target")
        if isinstance(target, str) and 0 in namespaces and not _NAMESPACE_PREFIX.match(target):
            yield target, "created"


def _kind_of_change(event: dict[str, Any]) -> ChangeKind | None:
    match event.get("type"), event.get("log_type"), event.get("log_action"):
        case ("new", _, _) | ("log", "delete", "restore"):
            return "created"
        case "edit", _, _:
            return "edited"
        case "log", "delete", "delete" | "delete_redir":
            return "deleted"
        case "log", "move", _:
            leaves_no_redirect = pick(event, "log_params.noredir") in ("1", 1)
            return "deleted" if leaves_no_redirect else "edited"
    return None


def _revision(event: dict[str, Any]) -> int | None:
    revision = pick(event, "revision.new")
    is_usable = event.get("type") != "log" and isinstance(revision, int) and 0 < revision < 2**63
    return revision if is_usable else None


def _iri(wiki: str, server: str, title: str) -> str | None:
    if wiki == "wikidatawiki" or server == "www.wikidata.org":
        return iris.WIKIDATA + title.rpartition(":")[2]
    edition = _WIKIPEDIA_SERVER.fullmatch(server) or _WIKIPEDIA_NAME.fullmatch(wiki)
    return iris.from_title(title, edition[1].replace("_", "-")) if edition else None
