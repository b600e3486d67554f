"""How the queue stands, and what is known of one entity."""

from contextlib import suppress

from models.graph.wording import printable
from workers.context import Context
from workers.errors import InputError, Unknown
from workers.inputs.uris import is_uri, spellings
from workers.recipe import Recipe
from workers.store import entities, feeds, hosts, leases, reports, sources, state, throughput, versions
from workers.store.reports import Record
from workers.store.transaction import Transaction

SUGGESTIONS = 5


def status(context: Context) -> Record:
    return context.database.read(_status)


def _status(transaction: Transaction) -> Record:
    version = versions.newest(transaction)
    recipe = state.read(transaction).recipe()
    return {
        "jobs": reports.job_counts(transaction),
        "lag_seconds": reports.lag_seconds(transaction),
        "last_minute": throughput.by_minute(transaction, 1)[0],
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

    def read(transaction: Transaction) -> Record:
        as_typed = entities.cards(transaction, spellings(uri)[:1])
        for card in as_typed or entities.cards(transaction, [entities.find(transaction, uri)]):
            return card
        raise Unknown(f"{uri} has just been removed")

    return context.database.read(read)


def search(context: Context, query: str, skip: int, limit: int) -> list[Record]:
    """The cards of the entities that `query` names, by words of their label or as a URI."""

    def read(transaction: Transaction) -> list[Record]:
        with suppress(InputError):
            if uri := entities.resolve(transaction, query):
                return entities.cards(transaction, [uri][skip:])
        return entities.cards(transaction, entities.search(transaction, printable(query), skip, limit))

    return context.database.read(read)


def uri_for(context: Context, typed: str) -> str:
    """A URI as it is, or the URI of the one entity with that label."""
    if is_uri(typed):
        return typed
    found = search(context, typed, 0, SUGGESTIONS)
    exact = [str(card["uri"]) for card in found if card["label"].casefold() == typed.strip().casefold()]
    if len(exact) != 1:
        advice = "; did you mean " + " or ".join(f"<{card['uri']}>" for card in found) + "?" if found else ""
        raise InputError(f"{typed[:80]!r} is not a URI, nor the label of exactly one entity{advice}")
    return exact[0]
