"""Jobs that each turn one stored request into the rows of one table."""

from collections.abc import Callable, Sequence
from typing import Any

from models.graph.network import Network
from workers.pipeline.desk import Desk
from workers.sources.networks import read_network
from workers.store import claims, tasks
from workers.store.claims import Job
from workers.store.jobs import job_key
from workers.store.sources import SOURCE_GRAPH
from workers.store.transaction import Row, Transaction

# The methods are imported where they are used: workers that only enrich entities never load them.


def _networks(desk: Desk, request: Any) -> tuple[Network, Network]:
    first, second = (read_network(desk.context.database, desk.graph.profile, each) for each in request["graphs"])
    return first, second


def _match(desk: Desk, request: Any) -> list[Row]:
    from models.matching.instances import match_instances

    found = match_instances(_networks(desk, request), tuple(request["classes"]), request["method"], request["many"])
    return [(*each, request["method"]) for each in found]


def _align(desk: Desk, request: Any) -> list[Row]:
    from models.matching.ontologies import align_ontologies

    found = align_ontologies(_networks(desk, request), request["method"], desk.context.settings.wordnet)
    return [(*each, request["method"]) for each in found]


def _communities(desk: Desk, request: Any) -> list[Row]:
    from models.communities.grouping import find_communities

    network = read_network(desk.context.database, desk.graph.profile, SOURCE_GRAPH)
    iris, groups, names = find_communities(network, request["count"], request["method"])
    return [(iri, group, names[group], request["method"]) for iri, group in zip(iris, groups, strict=True)]


def _digest(desk: Desk, request: Any) -> list[Row]:
    from workers.pipeline.digesting import digest

    return digest(desk, request)


TASKS: dict[str, tuple[str, Callable[[Desk, Any], Sequence[Row]]]] = {
    "match": ("matches", _match),
    "align": ("matches", _align),
    "digest": ("digests", _digest),
    "communities": ("communities", _communities),
}


def do_tasks(desk: Desk, holder: str, claimed: Sequence[Job]) -> None:
    database = desk.context.database
    for job in claimed:
        (table, work), key = TASKS[job.kind], job_key(job.submitted, job.kind)
        database.write(_store, holder, job.id, table, key, work(desk, database.read(tasks.request, key)))


def _store(transaction: Transaction, holder: str, job_id: int, table: str, key: int, rows: Sequence[Row]) -> None:
    if job_id in claims.still_held(transaction, holder):
        tasks.replace_results(transaction, table, key, job_id, rows)
        claims.finish(transaction, [job_id])
