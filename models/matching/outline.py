"""What an ontology says about each of its terms: names, ancestors, domains and ranges."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from models.graph.network import Network
from models.graph.vocabulary import Role, expand
from models.matching.concepts import BROADER
from models.matching.names import Context, Name, stem

MAX_DEPTH = 20

_DOMAIN = expand("rdfs:domain"), expand("schema:domainIncludes")
_RANGE = expand("rdfs:range"), expand("schema:rangeIncludes")
_UNION = expand("owl:unionOf"), expand("rdf:first"), expand("rdf:rest")


class Outline:
    """The terms of an ontology, which are the nodes that `names` has, by their numbers."""

    def __init__(self, network: Network, names: Mapping[int, list[Name]]) -> None:
        self._network = network
        self.names = names
        self.domains = {term: self._values(term, _DOMAIN) for term in names}
        self.ranges = {term: self._values(term, _RANGE) for term in names}
        upward = [BROADER, *(network.iris[predicate] for predicate in network.with_role(Role.SUPERCLASS))]
        parents = {term: self._values(term, upward, through=()) for term in names}
        self.lineages = {term: _lineage(term, parents) for term in names}
        """Each term, with its ancestors."""
        words = {term: {word for name in names[term] for word in name.words} for term in names}
        uses = Counter(word for own in words.values() for word in own)
        self._weights = {word: math.log1p(len(names) / count) / math.log1p(len(names)) for word, count in uses.items()}
        self._stems = {term: set(map(stem, own)) for term, own in words.items()}
        self._contexts: dict[int, Context] = {}

    def context(self, term: int) -> Context:
        if term not in self._contexts:
            related = self.lineages[term] | self.domains[term] | self.ranges[term]
            self._contexts[term] = Context(self._weights, set().union(*(self._stems[other] for other in related)))
        return self._contexts[term]

    def _values(self, term: int, predicates: Iterable[str], through: Iterable[str] = _UNION) -> set[int]:
        """The terms that these predicates lead to, directly or as members of a union."""
        outgoing, numbers = self._network.outgoing, self._network.numbers
        links = outgoing.get(self._network.iris[term], {})
        waiting = [value for predicate in predicates for value in links.get(predicate, ())]
        seen = set()
        while waiting:
            node = waiting.pop()
            if node[0] == "_" and node not in seen:
                waiting += [value for predicate in through for value in outgoing.get(node, {}).get(predicate, ())]
            seen.add(node)
        return {numbers[node] for node in seen if numbers.get(node) in self.names}


def _lineage(term: int, parents: Mapping[int, set[int]]) -> set[int]:
    lineage, generation = {term}, {term}
    for _ in range(MAX_DEPTH):
        generation = {parent for child in generation for parent in parents[child]} - lineage
        if not generation:
            break
        lineage |= generation
    return lineage
