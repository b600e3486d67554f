"""Checks of everything that kgbrief stands on, each with the fix for its failure."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from api_client.addresses import AddressGuard
from api_client.errors import FetchError
from api_client.iris import without_credentials
from workers.config.settings import Settings
from workers.context import Context, Features, open_context
from workers.errors import KgbriefError, StoreError
from workers.graph.files import content_hash
from workers.graph.loading import locate
from workers.graph.remote.clients import open_endpoint, open_web
from workers.graph.remote.kinds import kind_and_url
from workers.graph.remote.presets import PRESETS
from workers.graph.store import sources
from workers.queue.broker import make_app
from workers.queue.store import backlog, leases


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
            stored = context.database.read(sources.of_graph)
            findings = [Finding("database", True, context.database.name), *_check_queue(context)]
    except StoreError as error:
        stored = []
        findings = [Finding("database", False, str(error), "check --db, and that its server is running")]
    if settings.broker:
        findings.append(_check_broker(settings))
    findings += [_check_file(source) for source in stored if source.content_hash]
    endpoints = dict.fromkeys(named + [source.location for source in stored if source.kind == "sparql"])
    return findings + [_check_endpoint(settings, location) for location in endpoints]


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
        return Finding("broker", False, without_credentials(str(error)), "start the broker, or correct --broker")


def _check_file(source: sources.Source) -> Finding:
    try:
        is_current = content_hash(Path(source.location)) == source.content_hash
    except KgbriefError:
        return Finding("source", True, f"{source.location} is in the database, though not on this machine")
    if is_current:
        return Finding("source", True, source.location)
    fix = f"kgbrief load --source {source.origin}"
    return Finding("source", False, f"{source.location} has changed since it was loaded", fix)


def _check_endpoint(settings: Settings, location: str) -> Finding:
    quick = settings.model_copy(update={"timeout_seconds": min(settings.timeout_seconds, 10)})
    with closing(open_web(quick, AddressGuard(settings.allow_host))) as web:
        try:
            rows = open_endpoint(web, location).sample()
        except FetchError as error:
            return Finding("source", False, f"{location}: {error}", "check the URL and credentials, and that it is up")
    if not rows:
        return Finding("source", False, f"{location} has no triples", "add ?default-graph-uri=GRAPH to its URL")
    if location in PRESETS and not settings.contact:
        return Finding(
            "source", False, f"{location} throttles anonymous clients", "set KGBRIEF_CONTACT to your e-mail address"
        )
    return Finding("source", True, location)
