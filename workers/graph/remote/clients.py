"""Clients for the remote sources of a graph, set up as the operator asked."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pkgutil import resolve_name

from api_client.addresses import AddressGuard, origin_of
from api_client.entities import MultilingualSource, RemoteSource
from api_client.linked_data import LinkedDataSource
from api_client.remote_contexts import RemoteContexts
from api_client.sparql import Endpoint, SparqlSource, SplitGraphSource
from api_client.web import Gate, Web
from models.graph.description import INCOMING_CAP
from workers.config.settings import Settings
from workers.context import Context
from workers.graph.contexts import KeptContexts
from workers.graph.remote.gate import HostGate
from workers.graph.remote.kinds import KINDS, kind_and_url
from workers.graph.remote.presets import endpoint_urls, find_preset
from workers.graph.store import sources
from workers.graph.store.sources import LINKED_DATA, Source

FALLBACK_LANGUAGES = ("mul", "en")
"""What a label is shown in when there is none in the reader's language. `mul` is for all languages."""


def open_web(settings: Settings, guard: AddressGuard, gate: Gate = nullcontext) -> Web:
    """Make an HTTP client with the limits, contact and credentials of `settings`."""
    return Web(
        guard,
        contact=settings.contact,
        credentials={host: secret.get_secret_value() for host, secret in settings.credentials.items()},
        timeout=settings.timeout_seconds,
        max_bytes=settings.max_response_bytes,
        gate=gate,
    )


def allow_named(guard: AddressGuard, locations: Iterable[str]) -> None:
    """Let requests through to the hosts and ports of these locations, which the operator has named."""
    for location in locations:
        if location.lower().startswith(("http://", "https://")):
            guard.allow(origin_of(location))


def open_endpoint(web: Web, url: str) -> Endpoint:
    allow_named(web.guard, [url])
    return Endpoint(web, url)


def open_sparql(web: Web, url: str, prefix: str = "") -> SparqlSource:
    return SparqlSource(open_endpoint(web, url), INCOMING_CAP, prefix)


def open_source(web: Web, source: Source, settings: Settings) -> RemoteSource:
    if preset := find_preset(source.location, settings):
        main, *rest = (open_sparql(web, url, preset.prefix) for url in endpoint_urls(source.location, settings))
        return SplitGraphSource(main, rest[0]) if rest else main
    kind, url = kind_and_url(source.location)
    allow_named(web.guard, [url])
    client: RemoteSource = resolve_name(KINDS[kind])(web, url)
    return client


class RemoteClients:
    """One process's clients for the remote sources, behind the address guard and the host limits."""

    def __init__(self, context: Context) -> None:
        self._context = context
        guard = AddressGuard(context.settings.allow_host)
        self.gate = HostGate(context, guard)
        self._web = open_web(context.settings, guard, self.gate)
        self._clients: dict[Source, RemoteSource] = {}
        self._multilingual: list[MultilingualSource] = []
        self._language = ""

    def for_batch(self, remotes: Sequence[Source], owner: str, language: str) -> dict[int, RemoteSource]:
        """Return a client for each of these sources by its id, for the batch whose lease `owner` has."""
        self.gate.begin(owner)
        if LINKED_DATA in remotes:  # a feed's entities are often served by its own host
            allow_named(self._web.guard, self._context.database.read(sources.followed_locations))
        self._clients = {source: self._clients.get(source) or self._open(source) for source in remotes}
        self._language = language.partition("-")[0]
        self._multilingual = [client for client in self._clients.values() if isinstance(client, MultilingualSource)]
        for client in self._multilingual:
            client.use_languages({self._language, *FALLBACK_LANGUAGES})
        return {source.id: client for source, client in self._clients.items()}

    def _open(self, source: Source) -> RemoteSource:
        if source.kind == LINKED_DATA.kind:
            return LinkedDataSource(self._web, RemoteContexts(self._web, KeptContexts(self._context)))
        return open_source(self._web, source, self._context.settings)

    def fetched_language(self) -> str | None:
        """Return the language that this batch's labels were fetched for, or None if none was left out."""
        return self._language if any(client.omits_languages for client in self._multilingual) else None

    def close(self) -> None:
        self._web.close()
