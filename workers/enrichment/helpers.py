"""Fetching the helper nodes that have IRIs. Blank ones come with their entity.

Which classes are helpers is only discovered from what has been fetched. So whatever may be one is fetched too, and
is stored with the entity.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from api_client import blank_nodes
from api_client.entities import Document, Fetched, NodeSource, RemoteSource
from api_client.errors import FetchError, TryLater
from models.graph import wikibase
from models.graph.description import Links, sort_links, truncate_incoming
from models.graph.discovery import MAX_SIBLINGS
from models.graph.helpers import REST, is_under
from models.graph.records import MAX_DEPTH, MAX_HELPERS, MAX_LIST_ITEMS
from models.graph.terms import is_iri
from models.graph.vocabulary import Role, Vocabulary
from workers.graph.deletions import linked_iris
from workers.graph.reading import Graph, StoredNode
from workers.graph.store.fetched import Helpers

MAX_DEREFERENCED = 20
"""The most helpers, and the most neighbours, that are fetched for one entity from Linked Data, each by a request."""


@dataclass
class HelperFetcher:
    """Asks one source for the helper nodes of one batch, a level at a time, and for no node twice."""

    graph: Graph
    source: RemoteSource
    look_up: Callable[[Collection[str]], None]
    """Brings the graph's cached nodes up to date for these IRIs, as far as they can be reached."""
    is_reachable: Callable[[str], bool]
    is_linked_data: bool
    _read: Document = field(default_factory=dict)
    _owners: dict[str, Fetched] = field(default_factory=dict)

    def read(self, iris: Iterable[str]) -> Document:
        """Return all that has been read so far, which includes these nodes if the source describes nodes."""
        missing = sorted({iri for iri in iris if iri not in self._read and self.is_reachable(iri)})
        if missing and isinstance(self.source, NodeSource):
            self._read |= {node: sort_links(links) for node, links in self.source.describe_nodes(missing).items()}
        return self._read

    def below(self, entities: Sequence[Fetched]) -> dict[str, Document]:
        """Return, for each entity, the triples of the helper nodes that it leads to."""
        found = {entity.iri: dict(entity.helpers) for entity in entities}
        levels = {entity.iri: [entity.outgoing, *entity.helpers.values()] for entity in entities}
        at_hand = {entity.iri: entity.mentioned for entity in entities}
        requests_left = dict.fromkeys(found, MAX_DEREFERENCED if self.is_linked_data else MAX_HELPERS)
        for depth in range(MAX_DEPTH + MAX_LIST_ITEMS):
            if depth >= MAX_DEPTH:  # past the greatest depth, only lists are followed
                levels = {iri: [{REST: links[REST]} for links in levels[iri] if REST in links] for iri in levels}
            wanted = {}
            for iri, nodes in self._next_level(levels).items():
                new = [node for node in nodes if node not in found[iri]][: max(MAX_HELPERS - len(found[iri]), 0)]
                to_request = [node for node in new if node not in at_hand[iri]][: requests_left[iri]]
                requests_left[iri] -= len(to_request)
                wanted[iri] = [node for node in new if node in at_hand[iri]] + to_request
            read = self.read(node for iri, nodes in wanted.items() for node in nodes if node not in at_hand[iri])
            levels = {}
            for iri, nodes in wanted.items():
                for node in nodes:
                    added = with_blank_nodes(node, at_hand[iri] if node in at_hand[iri] else read)
                    found[iri] |= added
                    levels.setdefault(iri, []).extend(added.values())
            if not levels:
                break
        self._add_statements(entities, found)
        return found

    def _next_level(self, levels: Mapping[str, list[Links]]) -> dict[str, list[str]]:
        """For each entity, the values of these nodes that lie under its IRI or look like helpers."""
        under: dict[str, list[str]] = {}
        others: dict[str, list[str]] = {}
        for iri, level in levels.items():
            under[iri], others[iri] = [], []
            for terms in self._followed(level):
                own = [term for term in terms if term.startswith(iri) and is_under(term, iri)]
                if 0 < len(own) <= MAX_SIBLINGS:
                    under[iri] += own
                    terms = [term for term in terms if term not in own]
                others[iri] += [term for term in terms if term[0] not in '"_']
        nearby = [self._within_budget(terms) for terms in others.values()] if self.is_linked_data else others.values()
        self.look_up(set().union(*nearby))
        possible = self.graph.possible_helpers
        return {iri: sorted(possible.intersection(others[iri]).union(under[iri]) - {iri}) for iri in levels}

    def _within_budget(self, iris: Iterable[str]) -> list[str]:
        return sorted(set(filter(self.is_reachable, iris)))[:MAX_DEREFERENCED]

    def _followed(self, level: Iterable[Links]) -> Iterator[list[str]]:
        """The values of each predicate that may lead to helpers."""
        relation = self.graph.profile.relation
        for links in level:
            for predicate, terms in links.items():
                if terms[-1][0] != '"' and (found := relation(predicate, False)) and found.role is not Role.TYPE:
                    yield terms

    def _add_statements(self, entities: Sequence[Fetched], found: dict[str, Document]) -> None:
        """Add the statements of Wikibase items that hold units and precisions, and their value nodes."""
        items = [entity for entity in entities if "/entity/" in entity.iri]
        wanted = {item.iri: [node for _, node in wikibase.statements_to_read(item.outgoing)] for item in items}
        at_hand = {item.iri: item.mentioned for item in items}
        for _ in ("statements", "values"):
            read = {} if self.is_linked_data else self.read(node for nodes in wanted.values() for node in nodes)
            for iri, nodes in wanted.items():
                document = at_hand[iri] or read
                added = {node: sort_links(document[node]) for node in nodes if document.get(node)}
                found[iri] |= added
                wanted[iri] = [node for links in added.values() for node in wikibase.value_nodes(links)]

    def above(self, entities: Sequence[Fetched]) -> dict[str, list[Fetched]]:
        """Return, for each entity, the helper nodes that lead to it, with their triples in both directions."""
        found: dict[str, dict[str, Fetched]] = {entity.iri: {} for entity in entities}
        levels = {entity.iri: [entity.incoming or {}] for entity in entities if not self.is_linked_data}
        for _ in range(MAX_DEPTH):
            subjects = {iri: set().union(*self._followed(level)) for iri, level in levels.items()}
            everyone = set(filter(is_iri, set().union(*subjects.values())))
            self.look_up(everyone)
            possible = everyone & self.graph.possible_helpers
            if not possible:
                break
            self._describe(possible)
            levels = {}
            for iri, nodes in subjects.items():
                new = sorted((nodes & possible & self._owners.keys()) - found[iri].keys() - {iri})
                added = {node: self._owners[node] for node in new[: MAX_HELPERS - len(found[iri])]}
                found[iri] |= added
                levels[iri] = [owner.incoming or {} for owner in added.values()]
        return {iri: list(owners.values()) for iri, owners in found.items()}

    def _describe(self, iris: set[str]) -> None:
        missing = sorted(iris - self._owners.keys())
        for iri, outcome in self.source.describe(missing).items() if missing else ():
            if isinstance(outcome, TryLater):
                raise outcome
            if not isinstance(outcome, FetchError):
                outcome.outgoing, outcome.incoming = sort_links(outcome.outgoing), sort_links(outcome.incoming or {})
                truncate_incoming(outcome.incoming)
                self._owners[iri] = outcome


def with_blank_nodes(node: str, document: Document) -> Document:
    """Return what `document` says of a node and of the blank nodes that it leads to."""
    if not document.get(node):
        return {}
    closure = blank_nodes.relabel(node, blank_nodes.closure(document[node], document))
    return {node: closure.outgoing, **closure.blank_nodes}


def records_around(vocabulary: Vocabulary, helpers: Sequence[StoredNode]) -> set[str]:
    """Return the IRIs that may have facts of these fetched helper nodes, at either end, and are no helpers."""
    found: set[str] = set()
    for node in helpers:
        iri, around = node.description.iri, Helpers.union(node.helpers)
        outgoing = around.outgoing | {iri: node.description.outgoing}
        linked = linked_iris(node.description.incoming, *around.incoming.values())
        for links in outgoing.values():
            linked |= linked_iris({name: terms for name, terms in links.items() if vocabulary.role(name) is Role.FACT})
        # Linked Data tells nothing of incoming links, but a helper's IRI often lies under its record's.
        linked.update(iri[:end] for end, character in enumerate(iri) if character in "/#")
        found |= {other for other in linked if not vocabulary.is_folded(other, outgoing.get(other, {}))}
    return found - {node.description.iri for node in helpers}
