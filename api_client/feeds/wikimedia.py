"""Wikimedia's `recentchange` events: Wikidata items, and Wikipedia pages as DBpedia IRIs."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from api_client import iris
from api_client.feeds.feed import Change, seconds_of
from api_client.feeds.sse import Interpreter, pick

URL = "https://stream.wikimedia.org/v2/stream/recentchange"
_WIKIPEDIA_SERVER = re.compile(r"([a-z-]+)\.wikipedia\.org")
_WIKIPEDIA_NAME = re.compile(r"([a-z]{2,3}(?:_[a-z]+)*|simple)wiki")
_NAMESPACE_PREFIX = re.compile(r"[^:]+:\S")


def recent_changes(wikis: Collection[str] = (), namespaces: Collection[int] = (0,)) -> Interpreter:
    """`wikis` are names such as `enwiki`, or servers; none means all."""

    def interpret(_: str, event: Any) -> Sequence[Change]:
        if not isinstance(event, dict):
            raise ValueError("it is not a JSON object")
        wiki, title = str(event.get("wiki")), event.get("title")
        server = str(event.get("server_name") or pick(event, "meta.domain") or "")
        if pick(event, "meta.domain") == "canary" or not isinstance(title, str):
            return ()
        if wikis and wiki not in wikis and server not in wikis:
            return ()
        at = seconds_of(event.get("timestamp") or pick(event, "meta.dt"))
        revision = pick(event, "revision.new")
        revision = revision if isinstance(revision, int) and 0 < revision < 2**63 else None
        is_wanted = event.get("namespace", 0) in namespaces
        changes = []
        match event.get("type"), event.get("log_type"), event.get("log_action"):
            case "new", _, _:
                changes = [Change(title, "created", at, revision)] * is_wanted
            case "edit", _, _:
                changes = [Change(title, "edited", at, revision)] * is_wanted
            case "log", "delete", "delete" | "delete_redir":
                changes = [Change(title, "deleted", at)] * is_wanted
            case "log", "delete", "restore":
                changes = [Change(title, "created", at)] * is_wanted
            case "log", "move", _:
                leaves_nothing = pick(event, "log_params.noredir") in ("1", 1)
                changes = [Change(title, "deleted" if leaves_nothing else "edited", at)] * is_wanted
                # The event does not give the target's namespace; a name without a prefix is an article.
                target = pick(event, "log_params.target")
                if isinstance(target, str) and 0 in namespaces and not _NAMESPACE_PREFIX.match(target):
                    changes.append(Change(target, "created", at))
        return [each._replace(iri=iri) for each in changes if (iri := _iri(wiki, server, each.iri))]

    return interpret


def _iri(wiki: str, server: str, title: str) -> str | None:
    if wiki == "wikidatawiki" or server == "www.wikidata.org":
        return iris.WIKIDATA + title.rpartition(":")[2]
    edition = _WIKIPEDIA_SERVER.fullmatch(server) or _WIKIPEDIA_NAME.fullmatch(wiki)
    return iris.from_title(title, edition[1].replace("_", "-")) if edition else None
