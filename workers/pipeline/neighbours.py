"""Fetching the labels, types and categories of what fetched entities are linked to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

from api_client.addresses import host_of
from api_client.entities import Fetched, RemoteSource
from api_client.errors import FetchError
from models.graph.description import Links, merge, sort_links
from models.graph.vocabulary import Role, is_noise, label_holder
from workers.sources.graph import Graph
from workers.store.sources import LINKED_DATA

MAX_DEREFERENCED = 20
"""For each entity. Every neighbour costs a Linked Data server one more request."""


def fetch_neighbours(
    graph: Graph, remotes: Mapping[int, RemoteSource], entities: Sequence[Fetched]
) -> dict[str, FetchError]:
    """Bring the graph's nodes up to date for `entities`. Returns the entities for which that failed."""
    if LINKED_DATA.id not in remotes:
        groups = {"": entities}
    else:
        groups = {host: [e for e in entities if host_of(e.iri) == host] for host in {host_of(e.iri) for e in entities}}
    failures = {}
    for host, members in groups.items():
        try:
            _fetch(graph, list(remotes.values()), members, host)
        except FetchError as error:
            failures.update({each.iri: error for each in members})
    return failures


def _fetch(graph: Graph, remotes: list[RemoteSource], entities: Sequence[Fetched], only_host: str) -> None:
    profile = graph.profile
    label_predicates = set(profile.vocabulary.predicates[Role.LABEL])
    known: dict[str, Links] = {}
    for document in {id(each.mentioned): each.mentioned for each in entities}.values():
        known.update(
            (iri, sort_links(links))
            for iri, links in document.items()
            if iri[0] != "_" and not label_predicates.isdisjoint(links)
        )
    if len(remotes) == 1:
        known.update((each.iri, each.outgoing) for each in entities)
    graph.remember(known)

    def look_up(iris: Collection[str]) -> None:
        wanted = graph.unfetched([iri for iri in iris if not only_host or host_of(iri) == only_host])
        wanted = [iri for iri in wanted if not is_noise(iri)]
        if wanted:
            said = [source.look_up(wanted, profile.vocabulary.node_roles) for source in remotes]
            graph.remember(
                {iri: merge(each[iri] for each in said) for iri in wanted if all(iri in each for each in said)}
            )

    if only_host:
        near = (_linked(graph, [each.outgoing]) for each in entities)
        on_host = (sorted(iri for iri in iris if host_of(iri) == only_host) for iris in near)
        look_up({iri for iris in on_host for iri in islice(iris, MAX_DEREFERENCED)})
    else:
        look_up(_linked(graph, (links for each in entities for links in (each.outgoing, each.incoming or {}))))
    nodes = graph.nodes([each.iri for each in entities])
    for level in graph.climb({iri for each in entities for iri in nodes[each.iri].types}):
        look_up(level)


def _linked(graph: Graph, directions: Iterable[Links]) -> set[str]:
    """The predicates and IRIs that a summary could show."""
    by_predicate: dict[str, list[str]] = {}
    for links in directions:
        for predicate, terms in links.items():
            by_predicate.setdefault(predicate, []).extend(terms)
    found = set()
    for predicate, terms in by_predicate.items():
        if graph.profile.relation(predicate, False):
            found.add(label_holder(predicate))
            found.update([term for term in set(terms) if term[0] != '"'])
    return found
