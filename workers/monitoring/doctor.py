"""Checks of everything that kgbrief stands on, each with the fix for its failure."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from api_client.addresses import AddressGuard, host_of
from api_client.errors import FetchError
from api_client.iris import without_credentials
from api_client.sparql import SparqlSource
from models.graph.description import INCOMING_CAP
from workers.config.settings import Settings
from workers.context import Context, Features, open_context
from workers.errors import KgbriefError, StoreError
from workers.graph.files import content_hash
from workers.graph.loading import locate
from workers.graph.remote.clients import open_endpoint, open_web
from workers.graph.remote.kinds import kind_and_url
from workers.graph.remote.presets import endpoint_urls
from workers.graph.store import hosts, sources
from workers.queue.broker import make_app
from workers.queue.retries import HostPause
from workers.queue.store import backlog, leases

QUERY_SECONDS = 10
_ASKED_TO_WAIT = ("throttled", "banned")
_FIXES = {
    "no_contact": "set KGBRIEF_CONTACT to your e-mail address",
    "timeout": "it is too slow to describe even one entity; check its load and its indexes",
    "throttled": "wait, since jobs go on by themselves; lower rate_limit if it happens often",
    "banned": "wait, since jobs go on by themselves; look for other programs that use it from this address",
}


class Finding(NamedTuple):
    """The outcome of one check."""

    check: str
    ok: bool
    detail: str
    fix: str = ""


def diagnose(settings: Settings, features: Features) -> list[Finding]:
    """Check the database, the broker, the workers and the sources."""
    locations = map(locate, settings.source)
    named = [place for place in locations if isinstance(place, str) and kind_and_url(place)[0] == "sparql"]
    try:
        with open_context(settings, features, create=False) as context:
            stored, pauses = context.database.read(sources.of_graph), context.database.read(hosts.pauses)
            findings = [Finding("database", True, context.database.name), *_check_queue(context)]
    except StoreError as error:
        stored, pauses = [], []
        findings = [Finding("database", False, str(error), "check --db, and that its server is running")]
    if settings.broker:
        findings.append(_check_broker(settings))
    findings += [_check_file(source) for source in stored if source.content_hash]
    endpoints = named + [source.location for source in stored if source.kind == "sparql"]
    urls = dict.fromkeys(url for location in endpoints for url in endpoint_urls(location, settings))
    return findings + [_check_endpoint(settings, url, pauses) for url in urls]


def _check_queue(context: Context) -> Iterator[Finding]:
    counts = context.database.read(backlog.count_reported_states)
    workers = context.database.read(leases.live, leases.WORKER)
    if workers or context.settings.broker:
        yield Finding("workers", bool(workers), f"{len(workers)} running", "" if workers else "start `kgbrief worker`")
    else:
        fix = "work through them with `kgbrief run`" if counts["queued"] else ""
        yield Finding("workers", True, f"no broker, so commands do the work; {counts['queued']:,} jobs queued", fix)
    if counts["failed"]:
        fix = "see why with `kgbrief status`, then `kgbrief retry`"
        yield Finding("jobs", False, f"{counts['failed']:,} failed", fix)


def _check_broker(settings: Settings) -> Finding:
    try:
        with make_app(settings, "doctor").connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            return Finding("broker", True, connection.as_uri())
    except Exception as error:  # each transport has errors of its own
        fix = "start the broker, or correct --broker"
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            fix = "use its certificate's host; name a private authority in ?ssl_ca_certs= (Redis) or SSL_CERT_FILE"
        return Finding("broker", False, without_credentials(str(error)), fix)


def _check_file(source: sources.Source) -> Finding:
    try:
        is_current = content_hash(Path(source.location)) == source.content_hash
    except KgbriefError:
        return Finding("source", True, f"{source.location} is in the database, though not on this machine")
    if is_current:
        return Finding("source", True, source.location)
    fix = f"kgbrief load --source {source.origin}"
    return Finding("source", False, f"{source.location} has changed since it was loaded", fix)


def _check_endpoint(settings: Settings, url: str, pauses: Sequence[HostPause]) -> Finding:
    """Describe one of the endpoint's entities with the queries that jobs use, and time that."""
    for pause in pauses:
        if pause.host == host_of(url) and pause.seconds_left > 0 and pause.cause in _ASKED_TO_WAIT:
            detail = f"{url} is left alone for {pause.seconds_left:,.0f} s more: {pause.error}"
            return Finding("source", False, detail, _FIXES[pause.cause])
    quick = settings.model_copy(update={"timeout_seconds": min(settings.timeout_seconds, QUERY_SECONDS)})
    with closing(open_web(quick, AddressGuard(settings.allow_host))) as web:
        try:
            endpoint = open_endpoint(web, url)
            entity = endpoint.example_subject()
            if entity is None:
                return Finding("source", False, f"{url} has no triples", "add ?default-graph-uri=GRAPH to its URL")
            started = time.monotonic()
            described = SparqlSource(endpoint, INCOMING_CAP).describe([entity])[entity]
            if isinstance(described, FetchError):
                raise described
        except FetchError as error:
            fix = _FIXES.get(error.cause, "check the URL and credentials, and that it is up")
            return Finding("source", False, f"{url}: {error}", fix)
    triples = sum(map(len, [*described.outgoing.values(), *(described.incoming or {}).values()]))
    return Finding(
        "source", True, f"{url} gave {triples:,} triples of <{entity}> in {time.monotonic() - started:.2f} s"
    )
