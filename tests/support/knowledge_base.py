"""A knowledge base held in memory, for testing and measuring the linker without a database."""

from collections import defaultdict

from models.graph.memory import MemoryGraph
from models.graph.profile import ancestors
from models.graph.terms import is_iri, key_of
from models.linking.indexing import index_node
from models.linking.knowledge_base import LARGE_BASE, SAMPLED_ENTRIES, are_mostly_terms, count_words, to_background
from models.linking.names import NO_ENTITY, Name, NameMatch, name_key


class MemoryBase:
    def __init__(self, triples, language="en"):
        self._language = language
        graph = MemoryGraph(triples, language)
        self.by_key, self.rows = {}, defaultdict(list)
        shared = set()
        nodes = graph.nodes(graph.outgoing)
        for record in graph.records(filter(is_iri, graph.outgoing), with_incoming=False):
            iri, types = record.iri, nodes[record.iri].types
            classes = set(types).union(*(ancestors(name, nodes) for name in types))
            in_links = sum(map(len, graph.incoming.get(iri, {}).values()))
            entry, names = index_node(iri, record.outgoing, in_links, classes, graph.profile)
            if entry:
                self.by_key[key_of(iri)] = entry
            for key, name in names - shared:
                self.rows[key].append(name)
            shared.update(keyed for keyed in names if keyed[1].entity == NO_ENTITY)
        self._background = to_background(count_words(self.by_key.values()))
        sample = [self.by_key[key] for key in sorted(self.by_key)[:SAMPLED_ENTRIES]]
        self._is_vocabulary = are_mostly_terms(sample, language)

    def add_prior(self, name, iri, weight):
        self.rows[name_key(name)].append(Name(key_of(iri), NameMatch.PRIOR, weight))

    def names(self, keys):
        return {key: self.rows.get(key, []) for key in keys}

    def entries(self, keys):
        return {key: self.by_key[key] for key in keys if key in self.by_key}

    def language(self):
        return self._language

    def background(self):
        return self._background

    def size(self):
        return min(len(self.by_key), LARGE_BASE)

    def is_vocabulary(self):
        return self._is_vocabulary
