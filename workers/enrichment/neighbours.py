"""Fetching the labels, types and categories of what fetched entities are linked to."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from api_client.addresses import host_of
from api_client.entities import Fetched, RemoteSource
from api_client.errors import FetchError
from models.graph.description import Links, merge, sort_links
from models.graph.terms import key_of
from models.graph.vocabulary import Role, is_noise, label_holder
from workers.graph.reading import Graph
from workers.graph.store.sources import LINKED_DATA

MAX_DEREFERENCED = 20
"""The most neighbours that are fetched for one entity from Linked Data, where each costs a request."""


def fetch_neighbours(
    graph: Graph, remotes: Mapping[int, RemoteSource], entities: Sequence[Fetched]
) -> dict[str, FetchError]:
    """Bring the graph's cached nodes up to date for `entities`. Returns the entities for which that failed."""
    by_host: dict[str | None, list[Fetched]] = {}
    for entity in entities:
        by_host.setdefault(host_of(entity.iri) if LINKED_DATA.id in remotes else None, []).append(entity)
    failures = {}
    for host, members in by_host.items():
        try:
            _fetch(graph, list(remotes.values()), members, host)
        except FetchError as error:
            failures.update({entity.iri: error for entity in members})
    return failures


def _fetch(graph: Graph, remotes: list[RemoteSource], entities: Sequence[Fetched], only_host: str | None) -> None:
    graph.remember(_mentioned(graph, entities) | _own_triples(entities))

    def is_reachable(iri: str) -> bool:
        return only_host is None or host_of(iri) == only_host

    def look_up(iris: Collection[str]) -> None:
        wanted = [iri for iri in graph.unfetched(list(filter(is_reachable, iris))) if not is_noise(iri)]
        if wanted:
            answers = [source.look_up(wanted, graph.profile.vocabulary.node_roles) for source in remotes]
            complete = [iri for iri in wanted if all(iri in answer for answer in answers)]
            graph.remember({iri: merge(answer[iri] for answer in answers) for iri in complete})

    if only_host is None:
        look_up(_shown_iris(graph, (side for entity in entities for side in (entity.outgoing, entity.incoming or {}))))
    else:
        nearby = (sorted(filter(is_reachable, _shown_iris(graph, [entity.outgoing]))) for entity in entities)
        look_up({iri for iris in nearby for iri in iris[:MAX_DEREFERENCED]})
    nodes = graph.nodes([entity.iri for entity in entities])
    for level in graph.climb({iri for entity in entities for iri in nodes[entity.iri].types}):
        look_up(level)


def _own_triples(entities: Sequence[Fetched]) -> dict[str, Links]:
    """The outgoing triples of each entity, from all sources together."""
    outgoing: dict[str, Links] = {}
    for entity in entities:
        earlier = outgoing.get(entity.iri)
        outgoing[entity.iri] = entity.outgoing if earlier is None else merge([earlier, entity.outgoing])
    return outgoing


def _mentioned(graph: Graph, entities: Sequence[Fetched]) -> dict[str, Links]:
    """The labelled nodes that the entities' documents describe in passing, unless they were fetched themselves."""
    label_predicates = set(graph.profile.vocabulary.predicates[Role.LABEL])
    documents = {id(entity.mentioned): entity.mentioned for entity in entities}.values()
    labelled = {
        iri: sort_links(links)
        for document in documents
        for iri, links in document.items()
        if iri[0] != "_" and not label_predicates.isdisjoint(links)
    }
    described = graph.describe(list(map(key_of, labelled)), with_incoming=False) if labelled else {}
    return {iri: links for iri, links in labelled.items() if iri not in described}


def _shown_iris(graph: Graph, sides: Iterable[Links]) -> set[str]:
    """The predicates and IRIs that a summary could show."""
    by_predicate: dict[str, list[str]] = {}
    for links in sides:
        for predicate, terms in links.items():
            by_predicate.setdefault(predicate, []).extend(terms)
    shown = set()
    for predicate, terms in by_predicate.items():
        if graph.profile.relation(predicate, False):
            shown.add(label_holder(predicate))
            shown.update([term for term in set(terms) if term[0] != '"'])
    return shown
