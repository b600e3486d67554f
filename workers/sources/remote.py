"""Clients for the remote sources of a graph, set up as the operator asked."""

from collections.abc import Iterable
from contextlib import nullcontext
from pkgutil import resolve_name

from api_client.addresses import AddressGuard, origin_of
from api_client.entities import RemoteSource
from api_client.linked_data import LinkedDataSource
from api_client.sparql import Endpoint, SparqlSource
from api_client.web import Gate, Web
from models.graph.description import INCOMING_CAP
from workers.settings import Settings
from workers.sources.kinds import KINDS, kind_and_url
from workers.sources.presets import PRESETS
from workers.store.sources import LINKED_DATA, Source


def open_web(settings: Settings, guard: AddressGuard, gate: Gate = nullcontext) -> Web:
    return Web(
        guard,
        contact=settings.contact,
        credentials={host: secret.get_secret_value() for host, secret in settings.credentials.items()},
        timeout=settings.timeout_seconds,
        max_bytes=settings.max_response_bytes,
        gate=gate,
    )


def allow_named(guard: AddressGuard, locations: Iterable[str]) -> None:
    """What the operator named opens its own host and port, and no more."""
    for location in locations:
        if location.lower().startswith(("http://", "https://")):
            guard.allow(origin_of(location))


def open_endpoint(web: Web, location: str) -> Endpoint:
    url = PRESETS[location].url if location in PRESETS else location
    allow_named(web.guard, [url])
    return Endpoint(web, url)


def open_sparql(web: Web, location: str) -> SparqlSource:
    prefix = PRESETS[location].prefix if location in PRESETS else ""
    return SparqlSource(open_endpoint(web, location), INCOMING_CAP, prefix)


def open_source(web: Web, source: Source) -> RemoteSource:
    if source.kind == LINKED_DATA.kind:
        return LinkedDataSource(web)
    kind, url = kind_and_url(source.location)
    allow_named(web.guard, [url])
    client: RemoteSource = resolve_name(KINDS[kind])(web, url)
    return client
