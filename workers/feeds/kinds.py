"""The kinds of feed. A new one is a class with `read` and `pause`, and a line in `KINDS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from api_client.feeds import sse, wikimedia
from api_client.feeds.feed import Feed
from api_client.feeds.ldes import LinkedDataEventStream
from api_client.feeds.polling import ModifiedSince
from api_client.iris import without_credentials
from api_client.remote_contexts import RemoteContexts
from api_client.sparql import Endpoint
from api_client.web import Web
from models.graph.vocabulary import expand
from workers.context import Context
from workers.errors import UsageError
from workers.feeds.folder import Folder
from workers.feeds.standard_input import StandardInput
from workers.graph.contexts import KeptContexts


@dataclass(frozen=True)
class FeedOptions:
    """Which feed to follow, and the options of its kind."""

    location: str
    kind: str | None = None
    wikis: Sequence[str] = ()
    namespaces: Sequence[int] = ()
    uri_field: str | None = None
    modified: Sequence[str] = ()
    poll_seconds: float | None = None


KINDS: dict[str, Callable[[Context, Web, str, FeedOptions], Feed]] = {
    "wikimedia": lambda _, web, url, options: sse.EventStream(
        web, url, wikimedia.recent_changes(options.wikis, options.namespaces or (0,))
    ),
    "sse": lambda _, web, url, options: sse.EventStream(web, url, sse.by_field(options.uri_field or "uri")),
    "ldes": lambda context, web, url, options: LinkedDataEventStream(
        web, url, options.poll_seconds, RemoteContexts(web, KeptContexts(context))
    ),
    "sparql": lambda _, web, url, options: ModifiedSince(
        Endpoint(web, url),
        list(map(expand, options.modified or ("dct:modified", "schema:dateModified"))),
        options.poll_seconds,
    ),
    "folder": lambda context, _, path, options: Folder(context, Path(path), options.poll_seconds),
    "stdin": lambda context, _, __, options: StandardInput(options.uri_field, context.settings.encoding),
}


def identify(options: FeedOptions) -> tuple[str, str]:
    """Return a feed's kind, and the location under which its position is kept."""
    location = wikimedia.URL if options.location == "wikimedia" else without_credentials(options.location)
    if location == "-":
        return "stdin", location
    if not location.startswith(("http://", "https://")):
        if not Path(location).is_dir():
            raise UsageError(f"{location} is not a folder; a feed is a URL, a folder, wikimedia or -")
        return "folder", str(Path(location).resolve())
    path = location.partition("?")[0].rstrip("/")
    guess = "wikimedia" if "recentchange" in path else "sparql" if path.endswith(("/sparql", "/query")) else "sse"
    over_http = [kind for kind in KINDS if kind not in ("folder", "stdin")]
    if options.kind and options.kind not in over_http:
        raise UsageError(f"--kind must be one of {', '.join(over_http)}")
    return options.kind or guess, location
