"""Public endpoints that have a short name, with the limits that their operators ask for."""

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from api_client import iris
from api_client.addresses import CONTACT_NEEDED, is_wikimedia, origin_of
from workers.config.settings import Settings
from workers.errors import UsageError


class Preset(NamedTuple):
    """A public graph. What is said here also holds when one of its endpoints is named by its URL."""

    name: str
    hosts: tuple[str, ...]
    prefix: str
    """What the IRIs of its entities start with."""
    rate_limit: float
    concurrency: int


DBPEDIA_URL = "https://dbpedia.org/sparql?default-graph-uri=http%3A%2F%2Fdbpedia.org"
WIKIDATA_HOSTS = {
    "query": ("query.wikidata.org", "query-scholarly.wikidata.org"),
    "query-next": ("query-next.wikidata.org", "query-scholarly-next.wikidata.org"),
}
"""The hosts of the main graph and of scholarly articles, for each name that `wikidata_service` takes."""

DBPEDIA = Preset("dbpedia", ("dbpedia.org",), "http://dbpedia.org/", rate_limit=20, concurrency=4)
WIKIDATA = Preset(
    "wikidata",
    tuple(host for hosts in WIKIDATA_HOSTS.values() for host in hosts),
    iris.WIKIDATA,
    rate_limit=3,
    concurrency=1,
)
PRESETS = {preset.name: preset for preset in (DBPEDIA, WIKIDATA)}


def endpoint_urls(location: str, settings: Settings) -> list[str]:
    """Return the URLs that a short name stands for: one, or two if its graph is split. A URL stands for itself."""
    if location == WIKIDATA.name:
        hosts = WIKIDATA_HOSTS.get(settings.wikidata_service[0], ())
        return [f"https://{host}/sparql" for host in hosts] or settings.wikidata_service
    return [DBPEDIA_URL if location == DBPEDIA.name else location]


def find_preset(location: str, settings: Settings) -> Preset | None:
    """Return the preset that has this short name, or that is served at this URL's host."""
    if not location.lower().startswith(("http://", "https://")):
        return PRESETS.get(location)
    if origin_of(location) in map(origin_of, endpoint_urls(WIKIDATA.name, settings)):
        return WIKIDATA
    host = (urlsplit(location).hostname or "").removesuffix(".")
    return next((preset for preset in PRESETS.values() if host in preset.hosts), None)


def require_contact(locations: Iterable[str], settings: Settings) -> None:
    """Stop now if requests to any of these sources or feeds would be refused for want of a contact."""
    urls = (url for location in locations for url in endpoint_urls(location, settings))
    if not settings.contact.strip() and any(map(is_wikimedia, urls)):
        raise UsageError(CONTACT_NEEDED)
