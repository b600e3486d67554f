"""The knowledge base, for callers that want an answer at once. Nothing that they ask is stored."""

import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from models.graph.description import Links, Node
from models.graph.profile import ancestors
from models.graph.terms import key_of
from models.graph.vocabulary import Role, label_holder
from models.graph.wording import best_label
from models.linking.decisions import Link
from models.linking.entries import Entry, name_key
from models.linking.expansion import Expansion
from models.linking.linking import link
from models.linking.passages import Span
from models.linking.ranked import RankedLinker
from models.text.words import search_words
from workers.context import Context
from workers.errors import InputError, Unknown
from workers.operations import inspecting
from workers.pipeline.desk import Desk
from workers.sources.graph import Graph
from workers.store import entities, name_index, sources
from workers.store.reports import Record

MAX_TEXT_LENGTH = 1_000_000
SAMPLED_ENTITIES = 5000
SAMPLE_SECONDS = 600
PLAIN_FACTS = 8
_NOT_FACTS = (Role.LABEL, Role.ABSTRACT, Role.TYPE, Role.CATEGORY)
_NO_NODE = Node(0, "")


@dataclass
class Profile:
    """What the base says of one entity."""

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


class Catalogue:
    """Its caches serve one thread at a time: ask inside `current`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._desk = Desk(context)
        self.index = self._desk.index
        self._open_graph()

    def _open_graph(self) -> None:
        database, self._opened_beside = self._context.database, self._desk.graph
        seconds, name = self._context.settings.neighbour_seconds, database.read(sources.linked_graph)
        self._graph = Graph(database, self._desk.graph.profile, seconds, name)
        self._usage: tuple[float, Usage] | None = None

    def close(self) -> None:
        self._desk.close()

    @contextmanager
    def current(self, with_names: bool = True) -> Iterator[None]:
        with self._lock:
            self._desk.refresh()
            if with_names:
                self.index.catch_up()
            if self._opened_beside is not self._desk.graph or self._graph.is_worn_out():
                self._open_graph()
            yield

    @property
    def linker(self) -> RankedLinker:
        return self._desk.linker

    def link(self, text: str, mentions: Sequence[Span] | None = None) -> list[Link]:
        if len(text) > MAX_TEXT_LENGTH:
            raise InputError(f"at most {MAX_TEXT_LENGTH:,} characters are linked at once; submit it as a document")
        if not self.index.size():
            raise InputError("there are no entities to link to; give the service --source or --reference")
        method = Expansion() if self._context.settings.linker == "query-expansion" else self._desk.linker
        return link([text], [mentions], self.index, method)[0]

    def entries(self, keys: Collection[int]) -> list[Entry]:
        known = self.index.entries(keys)
        return [known[key] for key in keys if key in known]

    def named(self, name: str) -> list[Entry]:
        """Those that have this label, alias or redirect, the best known first."""
        keys = {each.entity for each in self.index.names([name_key(name)])[name_key(name)]}
        return sorted(self.entries(keys), key=_best_known)

    def beginning_with(self, prefix: str, limit: int) -> list[Entry]:
        """The best known of the first `limit` titles that do."""
        start = search_words(prefix)
        titles = self._context.database.read(name_index.titles_from, start, limit)
        return sorted(self.entries([key for key, title in titles.items() if title.startswith(start)]), key=_best_known)

    def titles_around(self, name: str, reach: int) -> dict[int, str]:
        read, start = self._context.database.read, search_words(name)
        return read(name_index.titles_from, start, reach) | read(name_index.titles_from, start, reach, backwards=True)

    def containing(self, prefix: str, limit: int) -> list[Entry]:
        """Those with a later word that begins so. This reads every title."""
        keys = self._context.database.read(name_index.titles_with, search_words(prefix), limit)
        return sorted(self.entries(keys), key=_best_known)

    def identify(self, typed: str) -> str:
        """The IRI as the base spells it, or else `typed` as it is."""
        try:
            return self._context.database.read(name_index.identify, typed) if ":" in typed else typed
        except InputError:
            return typed

    def incoming(self, iri: str) -> Links:
        found = self._graph.describe([key_of(iri)]).get(iri)
        return found.description.incoming if found else {}

    def profiles(self, uris: Collection[str]) -> dict[str, Profile]:
        graph, profile, keys = self._graph, self._graph.profile, list(map(key_of, uris))
        gone = graph.gone(keys)
        described = {uri: each for uri, each in graph.describe(keys, with_incoming=False).items() if uri not in gone}
        predicted = self._context.database.read(entities.predicted_types, described)
        nodes = {uri: profile.node(uri, each.description.outgoing) for uri, each in described.items()}
        given = {uri: (*node.types, *predicted.get(uri, ())) for uri, node in nodes.items()}
        classes = [iri for level in graph.climb({iri for its in given.values() for iri in its}) for iri in level]
        above = {iri: ancestors(iri, graph.nodes(())) for iri in classes}
        profiles = {}
        for uri, each in described.items():
            outgoing = each.description.outgoing
            abstracts = [
                term for name in outgoing if profile.vocabulary.role(name) is Role.ABSTRACT for term in outgoing[name]
            ]
            types = set(given[uri]).union(*(above[iri] for iri in given[uri]))
            profiles[uri] = Profile(
                uri,
                profile.value_label(uri, nodes[uri]),
                best_label(abstracts, profile.language),
                sorted(types, key=lambda iri: (-len(above[iri]), iri)),
                outgoing,
            )
        return profiles

    def card(self, typed: str) -> Record | None:
        """An entity's results or, as for one of the reference graph, its first facts. Ask outside `current`."""
        try:
            return inspecting.entity(self._context, typed)
        except Unknown:
            with self.current(with_names=False):
                return self._plain_card(self.identify(typed))

    def _plain_card(self, uri: str) -> Record | None:
        profile = self.profiles([uri]).get(uri)
        if profile is None or not profile.outgoing:
            return None
        role = self._graph.profile.vocabulary.role
        names = self.predicate_labels([each for each in profile.outgoing if role(each) not in _NOT_FACTS])
        facts = [
            {"predicate_label": name, "value": term, "value_label": label}
            for predicate, name in names.items()
            for term, label in self.labels(profile.outgoing[predicate][:1]).items()
        ]
        types = [{"type_label": name, "origin": "asserted"} for name in self.labels(profile.types[:3]).values()]
        return {
            "uri": uri,
            "label": profile.label,
            "abstract": profile.abstract,
            "types": types,
            "summary": facts[:PLAIN_FACTS],
        }

    def labels(self, terms: Collection[str]) -> dict[str, str]:
        """Of entities, classes and literals, but not of blank nodes or of what was forgotten."""
        nodes = self._graph.nodes([term for term in terms if term[0] != '"'])
        shown = (term for term in terms if term[0] == '"' or not nodes[term].hidden)
        return {term: self._graph.profile.value_label(term, nodes.get(term, _NO_NODE)) for term in shown}

    def predicate_labels(self, predicates: Collection[str]) -> dict[str, str]:
        """Bookkeeping is left out."""
        profile, nodes = self._graph.profile, self._graph.nodes(list(map(label_holder, predicates)))
        relations = filter(None, (profile.relation(each, False) for each in predicates))
        return {each.predicate: profile.relation_label(each, nodes[label_holder(each.predicate)]) for each in relations}

    def usage(self) -> Usage:
        if self._usage is None or time.monotonic() - self._usage[0] > SAMPLE_SECONDS:
            usage = Usage()
            sampled = self.entries(self._context.database.read(name_index.sample, SAMPLED_ENTITIES))
            for profile in self.profiles([entry.iri for entry in sampled]).values():
                usage.classes.update(profile.types)
                for of_class in (None, *profile.types):
                    usage.predicates.setdefault(of_class, Counter()).update(profile.outgoing.keys())
            if len(sampled) < SAMPLED_ENTITIES:  # a small base may be growing, and is quickly read again
                return usage
            self._usage = time.monotonic(), usage
        return self._usage[1]


def _best_known(entry: Entry) -> tuple[int, float, str]:
    return -entry.in_links, -entry.popularity, entry.iri
