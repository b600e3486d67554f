"""Graphs held in memory, for measuring the models without a database."""

import gzip
from collections.abc import Collection, Iterable
from pathlib import Path

from api_client.rdf import read_triples
from models.graph.description import Description, Links, Node, sort_links, truncate_incoming
from models.graph.facts import Facts, tabulate
from models.graph.profile import GraphProfile
from models.graph.terms import key_of
from models.graph.vocabulary import Vocabulary


def triples_in(paths: Iterable[Path]) -> Iterable[tuple[str, str, str]]:
    for path in paths:
        with gzip.open(path) as stream:
            yield from read_triples(stream, "lines", path.resolve().as_uri())


class MemoryGraph:
    def __init__(self, triples: Iterable[tuple[str, str, str]], language: str = "en") -> None:
        self.profile = GraphProfile(Vocabulary(), language)
        self.outgoing: dict[str, Links] = {}
        self.incoming: dict[str, Links] = {}
        self._nodes: dict[str, Node] = {}
        for subject, predicate, value in triples:
            self.outgoing.setdefault(subject, {}).setdefault(predicate, []).append(value)
            if value[0] != '"':
                self.incoming.setdefault(value, {}).setdefault(predicate, []).append(subject)

    def entities(self) -> list[str]:
        is_entity = self.profile.vocabulary.is_entity
        return sorted((iri for iri, links in self.outgoing.items() if is_entity(iri, links)), key=key_of)

    def describe(self, iri: str) -> Description:
        incoming = sort_links(self.incoming.get(iri, {}))
        return Description(iri, sort_links(self.outgoing.get(iri, {})), incoming, truncate_incoming(incoming))

    def nodes(self, iris: Collection[str]) -> dict[str, Node]:
        for iri in iris:
            if iri not in self._nodes:
                self._nodes[iri] = self.profile.node(iri, sort_links(self.outgoing.get(iri, {})))
        return self._nodes

    def facts(self, iris: Iterable[str], with_incoming: bool = True) -> Facts:
        described = (
            self.describe(iri) if with_incoming else Description(iri, sort_links(self.outgoing[iri]), {})
            for iri in iris
        )
        return tabulate(list(described), self.profile, self.nodes)
