"""How the queue stands, and what is known of one entity."""

from workers.context import Context
from workers.recipe import Recipe
from workers.store import feeds, hosts, leases, reports, sources, state, versions
from workers.store.reports import Record
from workers.store.transaction import Transaction


def status(context: Context) -> Record:
    return context.database.read(_status)


def _status(transaction: Transaction) -> Record:
    version = versions.newest(transaction)
    recipe = state.read(transaction).recipe()
    return {
        "jobs": reports.job_counts(transaction),
        "lag_seconds": reports.lag_seconds(transaction),
        "entities": reports.count_entities(transaction),
        "workers": len(leases.live(transaction, leases.WORKER)),
        "model": {
            "version": version and version.id,
            "entities": version.entities if version else 0,
            "changes_to_learn": versions.count_changes(transaction),
        },
        "settings": recipe.model_dump(mode="json", include=Recipe.model_fields.keys() - {"vocabulary"}),
        "sources": [
            {
                "graph": graph,
                "kind": each.kind,
                "location": each.location,
                "triples": each.triples if each.kind == "file" else None,
            }
            for graph in (sources.SOURCE_GRAPH, sources.REFERENCE_GRAPH)
            for each in sources.of_graph(transaction, graph)
        ],
        "feeds": feeds.overview(transaction),
        "failures": reports.failures(transaction),
        "paused_hosts": [
            {"host": each.host, "seconds_left": round(each.seconds_left, 1), "cause": each.cause}
            for each in hosts.pauses(transaction)
            if each.seconds_left > 0
        ],
    }


def entity(context: Context, uri: str) -> Record:
    """Its row of `report_entities`, with its `types` and its `summary`."""
    return context.database.read(lambda transaction: reports.card(transaction, reports.find_entity(transaction, uri)))
