"""A whole graph held in memory, and read as records."""

import functools
from collections.abc import Collection, Iterable, Mapping

from models.graph.description import Description, Links, Node, invert, sort_links, truncate_incoming
from models.graph.discovery import discover, sample_of
from models.graph.facts import Facts, tabulate
from models.graph.network import Network
from models.graph.profile import GraphProfile
from models.graph.records import RecordReader
from models.graph.terms import Triple, key_of
from models.graph.vocabulary import Vocabulary


class MemoryGraph:
    """A graph's triples by node, with the conventions that they show."""

    def __init__(self, triples: Iterable[Triple], language: str = "en", vocabulary: Vocabulary | None = None) -> None:
        self.outgoing: dict[str, Links] = {}
        self.incoming: dict[str, Links] = {}
        for subject, predicate, value in triples:
            self.outgoing.setdefault(subject, {}).setdefault(predicate, []).append(value)
            if value[0] != '"':
                self.incoming.setdefault(value, {}).setdefault(predicate, []).append(subject)
        for side in (self.outgoing, self.incoming):
            side.update({iri: sort_links(links) for iri, links in side.items()})

        vocabulary = vocabulary or Vocabulary()
        sample = self._read_outgoing(sample_of(self.outgoing))
        conventions = discover(sample, vocabulary, language, self._read_outgoing, self._read_incoming)
        self.profile = GraphProfile(vocabulary.with_conventions(conventions), language)
        self._reader = RecordReader(self.profile.vocabulary, language, self._read_outgoing, self._read_incoming)
        self._nodes: dict[str, Node] = {}

    def _read_outgoing(self, iris: Collection[str]) -> dict[str, Links]:
        return {iri: self.outgoing[iri] for iri in iris if iri in self.outgoing}

    def _read_incoming(self, iris: Collection[str]) -> dict[str, Links]:
        return {iri: self.incoming[iri] for iri in iris if iri in self.incoming}

    def entities(self) -> list[str]:
        """The IRIs of the entities, in the order of their keys."""
        is_entity = self.profile.vocabulary.is_entity
        return sorted((iri for iri, links in self.outgoing.items() if is_entity(iri, links)), key=key_of)

    def describe(self, iri: str, with_incoming: bool = True) -> Description:
        """The triples of one node."""
        links = self.incoming.get(iri, {}) if with_incoming else {}
        incoming = {predicate: list(terms) for predicate, terms in links.items()}
        return Description(iri, self.outgoing.get(iri, {}), incoming, truncate_incoming(incoming))

    def records(self, iris: Iterable[str], with_incoming: bool = True) -> list[Description]:
        """Describe these nodes, with their helpers folded in."""
        return self._reader.fold([self.describe(iri, with_incoming) for iri in iris])

    def nodes(self, iris: Collection[str]) -> Mapping[str, Node]:
        """A mapping that has at least these nodes."""
        missing = {iri: self.outgoing.get(iri, {}) for iri in iris if iri not in self._nodes}
        for iri, links in self._reader.fold_names(missing).items():
            self._nodes[iri] = self.profile.node(iri, links)
        return self._nodes

    def facts(self, iris: Iterable[str], with_incoming: bool = True) -> Facts:
        """The fact table of these entities."""
        return tabulate(self.records(iris, with_incoming), self.profile, self.nodes)


def network_of_records(outgoing: Mapping[str, Links], profile: GraphProfile, *, discovers: bool = True) -> Network:
    """Make a network in which helpers are folded into their records, and are no nodes themselves.

    The graph's conventions are discovered first, unless `profile` has them already.
    """
    all_incoming = functools.cache(lambda: invert(outgoing))

    def read_outgoing(iris: Collection[str]) -> dict[str, Links]:
        return {iri: sort_links(outgoing[iri]) for iri in iris if iri in outgoing}

    def read_incoming(iris: Collection[str]) -> dict[str, Links]:
        return {iri: sort_links(all_incoming()[iri]) for iri in iris if iri in all_incoming()}

    vocabulary, language = profile.vocabulary, profile.language
    if discovers:
        sample = read_outgoing(sample_of(outgoing))
        vocabulary = vocabulary.with_conventions(discover(sample, vocabulary, language, read_outgoing, read_incoming))
    described = [Description(iri, links, {}) for iri, links in outgoing.items() if not vocabulary.is_helper(iri, links)]
    records = RecordReader(vocabulary, language, read_outgoing, read_incoming).fold(described)
    return Network(GraphProfile(vocabulary, language), {record.iri: record.outgoing for record in records})
