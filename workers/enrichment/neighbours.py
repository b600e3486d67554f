"""Fetching what surrounds fetched entities: their helper nodes, and the labels, types and categories of the rest."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from api_client.addresses import host_of
from api_client.entities import Document, Fetched, RemoteSource
from api_client.errors import FetchError
from models.graph import wikibase
from models.graph.description import Links, merge, merge_by_node, sort_links
from models.graph.discovery import is_proper_name, may_be_helper
from models.graph.terms import is_iri, key_of
from models.graph.vocabulary import is_noise, label_holder
from workers.enrichment.helpers import MAX_DEREFERENCED, HelperFetcher, with_blank_nodes
from workers.graph.reading import Graph, StoredNode
from workers.graph.store.fetched import Helpers
from workers.graph.store.sources import LINKED_DATA

Answer = tuple[int, Fetched]
"""What a source said of an entity, with the id of that source."""
HelpersByAnswer = dict[tuple[int, str], Helpers]


def fetch_surroundings(
    graph: Graph, remotes: Mapping[int, RemoteSource], answers: Sequence[Answer]
) -> tuple[HelpersByAnswer, dict[str, FetchError]]:
    """Bring the graph's cached nodes up to date for `answers`.

    Returns their helper nodes by source and entity, and the entities for which fetching failed.
    """
    by_host: dict[str | None, list[Answer]] = {}
    for answer in answers:
        by_host.setdefault(host_of(answer[1].iri) if LINKED_DATA.id in remotes else None, []).append(answer)
    helpers, failures = {}, {}
    for host, members in by_host.items():
        try:
            helpers.update(_Surroundings(graph, remotes, members, host).fetch())
        except FetchError as error:
            failures.update({entity.iri: error for _, entity in members})
    return helpers, failures


def translate_neighbours(graph: Graph, remotes: Mapping[int, RemoteSource], nodes: Sequence[StoredNode]) -> None:
    """Look up again those neighbours of stored nodes that were fetched for another language. Raises FetchError."""
    _Surroundings(graph, remotes, [], only_host=None).translate(nodes)


class _Surroundings:
    """Fetches for a batch from endpoints or, with `only_host`, for those of its entities that one host serves."""

    def __init__(
        self, graph: Graph, remotes: Mapping[int, RemoteSource], answers: Sequence[Answer], only_host: str | None
    ) -> None:
        self._graph = graph
        self._answers = answers
        self._entities = [entity for _, entity in answers]
        self._only_host = only_host
        self._fetchers = {
            source_id: HelperFetcher(graph, source, self._look_up, self._is_reachable, only_host is not None)
            for source_id, source in remotes.items()
        }
        self._naming = graph.profile.vocabulary.naming_predicates
        self._sites = tuple({_site_of(entity.iri) for entity in self._entities})
        self._checked: set[str] = set()

    def fetch(self) -> HelpersByAnswer:
        graph = self._graph
        own = merge_by_node((entity.iri, entity.outgoing) for entity in self._entities)
        own = {entity.iri: {} for entity in self._entities} | own
        blank_nodes = {node: links for entity in self._entities for node, links in entity.helpers.items()}
        self._remember_mentioned()
        graph.remember(own, blank_nodes)
        self._look_up_shown({entity.iri: [entity.outgoing] for entity in self._entities}, with_incoming=True)
        helpers = self._fetch_helpers()
        if helpers:
            around = Helpers.union(list(helpers.values())).outgoing
            is_folded = graph.profile.vocabulary.is_folded
            things = {node: links for node, links in around.items() if not is_folded(node, links)}
            graph.remember(things | own, around)
            self._checked.update(around)
            sides = {iri: [*found.outgoing.values(), *found.incoming.values()] for (_, iri), found in helpers.items()}
            self._look_up_shown(sides)
        nodes = graph.nodes(own)
        for level in graph.climb({iri for entity in own for iri in nodes[entity].types}):
            self._look_up(level)
        return helpers

    def translate(self, stored: Sequence[StoredNode]) -> None:
        graph, own = self._graph, {node.description.iri for node in stored}
        sides = [side for node in stored for side in (node.description.outgoing, node.description.incoming)]
        for helpers in (helpers for node in stored for helpers in node.helpers):
            sides += [*helpers.outgoing.values(), *helpers.incoming.values()]
        self._look_up(graph.in_other_language(own | self._shown_iris(sides)))
        nodes = graph.nodes(own)
        for level in graph.climb({iri for entity in own for iri in nodes[entity].types}):
            self._look_up(graph.in_other_language(level))

    def _fetch_helpers(self) -> HelpersByAnswer:
        helpers = {}
        for source_id, fetcher in self._fetchers.items():
            entities = [entity for answered_by, entity in self._answers if answered_by == source_id]
            below, above = fetcher.below(entities), fetcher.above(entities)
            for iri, outgoing in below.items():
                for owner in above[iri]:
                    outgoing |= {owner.iri: owner.outgoing, **owner.helpers}
                if outgoing:
                    incoming = {owner.iri: owner.incoming or {} for owner in above[iri]}
                    helpers[source_id, iri] = Helpers(dict(sorted(outgoing.items())), incoming)
        return helpers

    def _is_reachable(self, iri: str) -> bool:
        return self._only_host is None or host_of(iri) == self._only_host

    def _look_up_shown(self, sides: Mapping[str, list[Links]], with_incoming: bool = False) -> None:
        """Look up what these triples of each entity could show."""
        if self._only_host is not None:
            nearby = (sorted(filter(self._is_reachable, self._shown_iris(its_sides))) for its_sides in sides.values())
            self._look_up({iri for iris in nearby for iri in iris[:MAX_DEREFERENCED]})
            return
        every_side = [links for its_sides in sides.values() for links in its_sides]
        every_side += [entity.incoming or {} for entity in self._entities if with_incoming]
        self._look_up(self._shown_iris(every_side))

    def _look_up(self, iris: Collection[str]) -> None:
        new = [iri for iri in iris if iri not in self._checked and self._is_reachable(iri)]
        self._checked.update(new)
        wanted = [iri for iri in self._graph.unfetched(new) if not is_noise(iri)] if new else []
        if not wanted:
            return
        predicates = self._graph.profile.vocabulary.node_roles
        answers = [fetcher.source.look_up(wanted, predicates) for fetcher in self._fetchers.values()]
        complete = [iri for iri in wanted if all(iri in answer for answer in answers)]
        found = {iri: merge(answer[iri] for answer in answers) for iri in complete}
        unnamed = [iri for iri, links in found.items() if self._may_have_other_name(iri, links)]
        name_nodes = self._read_with_name_nodes(unnamed)
        self._graph.remember(found | {iri: name_nodes[iri] for iri in unnamed if iri in name_nodes}, name_nodes)

    def _may_have_other_name(self, iri: str, links: Links) -> bool:
        """Whether a neighbour's name may be on another node, or under a predicate that was not asked for."""
        naming = self._naming.intersection(links)
        if naming:
            return not any(links[predicate][0][0] == '"' for predicate in naming)
        is_elsewhere = not (links or iri.startswith(self._sites))
        is_wikibase_item = self._graph.profile.vocabulary.is_always_entity(iri, links)
        return self._only_host is None and not (is_elsewhere or is_wikibase_item or is_proper_name(iri))

    def _read_with_name_nodes(self, iris: Sequence[str]) -> Document:
        """Return all triples of these nodes, and of the nodes that hold their names."""
        pieces: list[tuple[str, Links]] = []
        for fetcher in self._fetchers.values() if iris else ():
            read = fetcher.read(iris)
            described = [read[iri] for iri in iris if iri in read]
            names = {term for links in described for name in self._naming & links.keys() for term in links[name]}
            read = fetcher.read(filter(is_iri, names))
            for node in (*iris, *filter(is_iri, names)):
                pieces += with_blank_nodes(node, read).items()
        return merge_by_node(pieces)

    def _remember_mentioned(self) -> None:
        """Keep the nodes that the entities' documents name in passing, unless they were fetched themselves."""
        vocabulary = self._graph.profile.vocabulary
        for document in {id(entity.mentioned): entity.mentioned for entity in self._entities}.values():
            named = {
                iri: sort_links(links)
                for iri, links in document.items()
                if iri[0] != "_" and (not self._naming.isdisjoint(links) or may_be_helper(vocabulary, iri, links))
            }
            if named:
                described = self._graph.read(list(map(key_of, named)), with_incoming=False)
                self._graph.remember({iri: links for iri, links in named.items() if iri not in described}, document)

    def _shown_iris(self, sides: Iterable[Links]) -> set[str]:
        """The predicates and IRIs that a summary could show."""
        by_predicate: dict[str, list[str]] = {}
        for links in sides:
            for predicate, terms in links.items():
                by_predicate.setdefault(predicate, []).extend(terms)
        shown = set()
        for predicate, terms in by_predicate.items():
            is_fact = self._graph.profile.relation(predicate, False) is not None
            if is_fact:
                shown.add(label_holder(predicate))
            if is_fact or wikibase.holds_shown_value(predicate):
                shown.update([term for term in set(terms) if term[0] not in '"_'])
        return shown


def _site_of(iri: str) -> str:
    return "/".join(iri.split("/", 3)[:3])
