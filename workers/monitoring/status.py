"""How the queue, the model, the sources and the feeds stand."""

from workers.config.recipe import Recipe
from workers.config.store import read_recipe
from workers.context import Context
from workers.db import state
from workers.db.transaction import Transaction
from workers.db.views import Record
from workers.enrichment.store import results
from workers.errors import StoreError
from workers.feeds import store as feeds
from workers.graph.store import hosts, sources
from workers.graph.store.sources import INPUT_PREFIX, REFERENCE_GRAPH, SOURCE_GRAPH
from workers.queue.store import backlog, leases, throughput
from workers.training.store import versions


def read_status(context: Context) -> Record:
    """Return all that `kgbrief status` shows."""
    return context.database.read(_status)


def database_answers(context: Context) -> bool:
    try:
        context.database.read(state.database_id)
    except StoreError:
        return False
    return True


def _status(transaction: Transaction) -> Record:
    version = versions.newest(transaction)
    shown_settings = Recipe.model_fields.keys() - {"vocabulary"}
    return {
        "jobs": backlog.count_reported_states(transaction),
        "lag_seconds": backlog.lag_seconds(transaction),
        "last_minute": throughput.by_minute(transaction, 1)[0],
        "entities": results.count(transaction),
        "workers": len(leases.live(transaction, leases.WORKER)),
        "model": {
            "version": version.id if version else None,
            "entities": version.entities if version else 0,
            "changes_to_learn": versions.count_changes(transaction),
        },
        "settings": read_recipe(transaction).model_dump(mode="json", include=shown_settings),
        "sources": _sources(transaction),
        "inputs": _inputs(transaction),
        "feeds": feeds.overview(transaction),
        "failures": backlog.failures(transaction),
        "paused_hosts": [
            {"host": pause.host, "seconds_left": round(pause.seconds_left, 1), "cause": pause.cause}
            for pause in hosts.pauses(transaction)
            if pause.seconds_left > 0
        ],
    }


def _sources(transaction: Transaction) -> list[Record]:
    return [
        {"graph": graph, "kind": source.kind, "location": source.location}
        | {"triples": None if source.is_remote else source.triples}
        for graph in (SOURCE_GRAPH, REFERENCE_GRAPH)
        for source in sources.of_graph(transaction, graph)
    ]


def _inputs(transaction: Transaction) -> list[Record]:
    """The graphs that were given to `match` and `align`."""
    graphs = [graph for graph in sources.graphs(transaction) if graph.startswith(INPUT_PREFIX)]
    return [
        {
            "location": graph.removeprefix(INPUT_PREFIX),
            "triples": sum(source.triples for source in sources.of_graph(transaction, graph)),
        }
        for graph in graphs
    ]
