"""The catalogue: the knowledge base for callers that want an answer at once. Nothing that they ask is stored."""

import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from models import linking
from models.graph.description import Links, Node
from models.graph.profile import ancestors, label_holders
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from models.graph.wording import best_label
from models.linking.entries import Entry, by_popularity
from models.linking.linking import Text, link
from models.linking.links import Link
from models.linking.passages import Span
from models.linking.search import Found, search
from models.text.words import search_words
from workers.context import Context
from workers.db.views import Record
from workers.enrichment.cards import read_card
from workers.enrichment.store import cards
from workers.errors import InputError, NotStoredError
from workers.graph.cache import GraphCache
from workers.graph.store import sources
from workers.linking.index import IndexCache, NameIndex
from workers.linking.rows import to_record, to_rows
from workers.linking.store import index

MAX_TEXT_LENGTH = 1_000_000
SAMPLED_ENTITIES = 5000
SAMPLE_SECONDS = 600
PLAIN_FACTS = 8
_NOT_FACTS = (Role.LABEL, Role.ABSTRACT, Role.TYPE, Role.CATEGORY)
_NO_NODE = Node(0, "")


@dataclass
class EntityDetails:
    """What the knowledge base says of one entity."""

    uri: str
    label: str
    abstract: str
    types: list[str]
    """Asserted and predicted, with their superclasses; the most specific first."""
    outgoing: Links


@dataclass
class Usage:
    """How often each class and, for each class, each predicate occurs in a sample of the base."""

    classes: Counter[str] = field(default_factory=Counter)
    predicates: dict[str | None, Counter[str]] = field(default_factory=lambda: {None: Counter()})
    sampled_at: float = field(default_factory=time.monotonic)


class Catalogue:
    """Answers look-ups from caches that serve one thread at a time. Call its methods inside `current`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._read = context.database.read
        self._lock = threading.Lock()
        self._graphs = GraphCache(context, sources.linked_graph)
        self._indexes = IndexCache(context)
        self._graph = self._graphs.graph
        self._usage: Usage | None = None
        self.index = NameIndex(context)

    @contextmanager
    def current(self, with_names: bool = True) -> Iterator[None]:
        """Wait for this thread's turn, and bring the caches up to date."""
        with self._lock:
            self._graphs.refresh()
            if self._graph is not self._graphs.graph:
                self._graph, self._usage = self._graphs.graph, None
            if with_names:
                self.index = self._indexes.current()
            yield

    def link(self, text: str, mentions: Sequence[Span] | None = None) -> list[Link]:
        """Link one text with the service's linker."""
        if len(text) > MAX_TEXT_LENGTH:
            raise InputError(f"at most {MAX_TEXT_LENGTH:,} characters are linked at once; submit it as a document")
        if not self.index.size():
            raise InputError("there are no entities to link to; give the service --source or --reference")
        method = self._context.settings.linker
        linker = self.index.linker if method == "ranked" else linking.load(method)
        return link([Text(text, mentions)], self.index, linker)[0]

    def link_records(self, text: str, mentions: Sequence[Span] | None = None) -> list[Record]:
        """Link one text, and return its links in the form that stored links are read in."""
        return [to_record("", row) for row in to_rows(0, text, self.link(text, mentions), "")]

    def entries(self, keys: Collection[int]) -> list[Entry]:
        """Return the entries that there are for these keys."""
        known = self.index.entries(keys)
        return [known[key] for key in keys if key in known]

    def search(self, names: Sequence[str], contexts: Sequence[str]) -> list[list[Found]]:
        """Return the entries that each name may mean, the likeliest first. Each has a context, which may be empty."""
        return search(names, contexts, self.index, self.index.linker)

    def named(self, text: str) -> list[Found]:
        """Return the entries that one name may mean, the likeliest first."""
        return self.search([text], [""])[0]

    def beginning_with(self, prefix: str, limit: int) -> list[Entry]:
        """Return the first `limit` entries whose titles begin so, the best known first."""
        keys = self._read(index.with_title_from, search_words(prefix), limit)
        return sorted(self.entries(keys), key=by_popularity)

    def containing(self, prefix: str, limit: int) -> list[Entry]:
        """Return entries whose title has a later word that begins so. This reads every title."""
        return sorted(self.entries(self._read(index.with_later_word, search_words(prefix), limit)), key=by_popularity)

    def identify(self, typed: str) -> str:
        """Return the IRI as the base spells it, or else `typed` as it is."""
        try:
            return self._read(index.identify, typed) if ":" in typed else typed
        except InputError:
            return typed

    def incoming(self, iri: str) -> Links:
        """Return the triples that lead to a node."""
        node = self._graph.describe([key_of(iri)]).get(iri)
        return node.description.incoming if node else {}

    def details(self, uris: Collection[str]) -> dict[str, EntityDetails]:
        """Describe those of these entities that the base has."""
        graph, profile, keys = self._graph, self._graph.profile, list(map(key_of, uris))
        gone = graph.tombstones(keys)
        stored = graph.describe(keys, with_incoming=False)
        triples = {uri: node.description.outgoing for uri, node in stored.items() if uri not in gone}
        predicted = self._read(cards.predicted_types, triples)
        nodes = {uri: profile.node(uri, outgoing) for uri, outgoing in triples.items()}
        own_types = {uri: (*node.types, *predicted.get(uri, ())) for uri, node in nodes.items()}
        classes = graph.with_superclasses({iri for types in own_types.values() for iri in types})
        class_nodes = graph.nodes(classes)
        above = {iri: ancestors(iri, class_nodes) for iri in classes}
        found = {}
        for uri, outgoing in triples.items():
            abstracts = (outgoing[name] for name in outgoing if profile.vocabulary.role(name) is Role.ABSTRACT)
            types = set(own_types[uri]).union(*(above[iri] for iri in own_types[uri]))
            found[uri] = EntityDetails(
                uri,
                label=profile.value_label(uri, nodes[uri]),
                abstract=best_label([term for terms in abstracts for term in terms], profile.language),
                types=sorted(types, key=lambda iri: (-len(above[iri]), iri)),
                outgoing=outgoing,
            )
        return found

    def card(self, typed: str) -> Record | None:
        """Return an entity's card or, if it has no results, its first facts. Call this outside `current`."""
        try:
            return read_card(self._context, typed)
        except NotStoredError:
            with self.current(with_names=False):
                return self._plain_card(self.identify(typed))

    def _plain_card(self, uri: str) -> Record | None:
        entity = self.details([uri]).get(uri)
        if entity is None or not entity.outgoing:
            return None
        role = self._graph.profile.vocabulary.role
        names = self.predicate_labels([predicate for predicate in entity.outgoing if role(predicate) not in _NOT_FACTS])
        facts = [
            {"predicate_label": name, "value": term, "value_label": label}
            for predicate, name in names.items()
            for term, label in self.labels(entity.outgoing[predicate][:1]).items()
        ]
        types = [{"type_label": name, "origin": "asserted"} for name in self.labels(entity.types[:3]).values()]
        heading = {"uri": uri, "label": entity.label, "abstract": entity.abstract}
        return heading | {"types": types, "summary": facts[:PLAIN_FACTS]}

    def labels(self, terms: Collection[str]) -> dict[str, str]:
        """Return the labels of entities, classes and literals, leaving out blank nodes and what was forgotten."""
        nodes = self._graph.nodes([term for term in terms if term[0] != '"'])
        shown = (term for term in terms if term[0] == '"' or not nodes[term].hidden)
        return {term: self._graph.profile.value_label(term, nodes.get(term, _NO_NODE)) for term in shown}

    def predicate_labels(self, predicates: Collection[str]) -> dict[str, str]:
        """Return the labels of predicates, leaving out bookkeeping."""
        profile = self._graph.profile
        nodes = self._graph.nodes([iri for path in predicates for iri in label_holders(path)])
        relations = {predicate: profile.relation(predicate, False) for predicate in predicates}
        return {
            predicate: profile.relation_label(relation, profile.predicate_node(predicate, nodes))
            for predicate, relation in relations.items()
            if relation
        }

    def usage(self) -> Usage:
        """Count the classes and predicates of a sample of the base."""
        if self._usage and time.monotonic() - self._usage.sampled_at < SAMPLE_SECONDS:
            return self._usage
        usage = Usage()
        sample = self.entries(self._read(index.sample, SAMPLED_ENTITIES))
        for entity in self.details([entry.iri for entry in sample]).values():
            usage.classes.update(entity.types)
            for of_class in (None, *entity.types):
                usage.predicates.setdefault(of_class, Counter()).update(entity.outgoing.keys())
        if len(sample) == SAMPLED_ENTITIES:  # a smaller base may be growing, and is quickly read again
            self._usage = usage
        return usage
