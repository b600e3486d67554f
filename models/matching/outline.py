"""What an ontology says about each of its terms: names, ancestors, domains and ranges."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from models.graph.network import Network
from models.graph.vocabulary import Role, expand
from models.matching.names import Name, Setting, stem

_DOMAIN = expand("rdfs:domain"), expand("schema:domainIncludes")
_RANGE = expand("rdfs:range"), expand("schema:rangeIncludes")
_UNION = expand("owl:unionOf"), expand("rdf:first"), expand("rdf:rest")


class Outline:
    """Terms are the nodes that `names` has."""

    def __init__(self, network: Network, names: Mapping[int, list[Name]]) -> None:
        self._network, self.names = network, names
        self.domains = {term: self._values(term, _DOMAIN) for term in names}
        self.ranges = {term: self._values(term, _RANGE) for term in names}
        superclass = [network.iris[each] for each in network.with_role(Role.SUPERCLASS)]
        parents = {term: self._values(term, superclass, through=()) for term in names}
        self.lineages = {term: _lineage(term, parents) for term in names}
        """Each term, with its ancestors."""
        vocabulary = {term: {word for name in its for word in name.words} for term, its in names.items()}
        uses = Counter(word for each in vocabulary.values() for word in each)
        weights = {word: math.log1p(len(names) / count) / math.log1p(len(names)) for word, count in uses.items()}
        stems = {term: set(map(stem, each)) for term, each in vocabulary.items()}
        self.settings = {
            term: Setting(
                weights, {word for near in lineage | self.domains[term] | self.ranges[term] for word in stems[near]}
            )
            for term, lineage in self.lineages.items()
        }

    def _values(self, term: int, predicates: Iterable[str], through: Iterable[str] = _UNION) -> set[int]:
        """The terms that these predicates lead to, directly or as members of a union."""
        outgoing, numbers = self._network.outgoing, self._network.numbers
        waiting = [value for name in predicates for value in outgoing.get(self._network.iris[term], {}).get(name, ())]
        seen = set()
        while waiting:
            node = waiting.pop()
            if node[0] == "_" and node not in seen:
                waiting += [value for name in through for value in outgoing.get(node, {}).get(name, ())]
            seen.add(node)
        return {numbers[node] for node in seen if numbers.get(node) in self.names}


def _lineage(term: int, parents: Mapping[int, set[int]], depth: int = 20) -> set[int]:
    found = newest = {term}
    while depth and (newest := {parent for each in newest for parent in parents[each]} - found):
        found, depth = found | newest, depth - 1
    return found
