"""An ontology's terms, prepared for matching: their kinds, their links and the words that describe them."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path

import numpy as np

from models.arrays import Flags, Ints
from models.graph.network import Network
from models.graph.terms import key_of, local_name, parse_literal
from models.graph.vocabulary import PREFIXES, Role, expand
from models.matching import Kind
from models.matching.concepts import concepts_of
from models.matching.names import Name, names_of, senses
from models.matching.propagation import UNMATCHED, in_both_directions
from models.text.words import content_words, words

MAX_NESTING = 12
MAX_WORDS_OF_A_VALUE = 30
MAX_INSTANCE_WORDS = 500

_TYPE = expand("rdf:type")
_LANGUAGES = tuple(PREFIXES[name] for name in ("rdf", "rdfs", "owl"))
_BUILT_IN = (*_LANGUAGES, PREFIXES["xsd"], PREFIXES["skos"], "http://www.geneontology.org/formats/oboInOwl#")


class TermKind(IntEnum):
    CLASS = 1
    OBJECT_PROPERTY = 2
    DATATYPE_PROPERTY = 3
    INSTANCE = 4


_DECLARATIONS = {
    "Class": TermKind.CLASS,
    "ObjectProperty": TermKind.OBJECT_PROPERTY,
    "DatatypeProperty": TermKind.DATATYPE_PROPERTY,
}


class Terms:
    """The nodes of an ontology. Every list and array has an item for each node."""

    def __init__(self, network: Network, wordnet: Path | None, ignored: Flags | None = None) -> None:
        self.network = network
        self.is_concept = concepts_of(network)
        self.kinds = _kinds(network, self.is_concept)
        if ignored is not None:
            self.kinds[ignored] = UNMATCHED
        self.is_term = (self.kinds != UNMATCHED) & (self.kinds != TermKind.INSTANCE)
        self.edges = _edges(network, self.kinds)
        is_used = (self.kinds != UNMATCHED).tolist()
        self.names = [names_of(network, iri) if used else [] for iri, used in zip(network.iris, is_used, strict=True)]
        self.name_words = [[word for name in names for word in name.words] for names in self.names]
        self.comment_words = [
            content_words(" ".join(network.literals(iri, (Role.LABEL,), wanted=False))) if used else []
            for iri, used in zip(network.iris, is_used, strict=True)
        ]
        instance_words = _instance_words(network)
        self.instance_words = [instance_words.get(iri, []) for iri in network.iris]
        self.senses = [_senses_of(names, wordnet) if wordnet else [] for names in self.names]


def reported_kind(first: Terms, second: Terms, left: int, right: int) -> Kind | None:
    """Return what a pair of nodes is reported as. Instances are not, nor is a term that both ontologies import."""
    if not (first.is_term[left] and second.is_term[right]) or first.network.iris[left] == second.network.iris[right]:
        return None
    if first.is_concept[left] or second.is_concept[right]:
        return "concept"
    return "class" if first.kinds[left] == TermKind.CLASS else "property"


def _kinds(network: Network, is_concept: Flags) -> Ints:
    """Each node's kind: as it is declared, or else as it is used."""
    kinds = np.full(len(network.iris), UNMATCHED, np.int64)
    kinds[network.entities()] = TermKind.INSTANCE
    kinds[is_concept] = TermKind.CLASS
    subjects, predicates, objects = network.edges.T
    is_subclass = np.isin(predicates, network.with_role(Role.SUPERCLASS))
    kinds[subjects[is_subclass]] = TermKind.CLASS
    kinds[objects[is_subclass | np.isin(predicates, network.with_role(Role.TYPE))]] = TermKind.CLASS
    used = {predicate for links in network.outgoing.values() for predicate in links}
    kinds[[network.numbers[predicate] for predicate in used]] = TermKind.DATATYPE_PROPERTY
    kinds[predicates] = TermKind.OBJECT_PROPERTY
    for node, iri in enumerate(network.iris):
        links = network.outgoing.get(iri, {})
        declared = [local_name(type_iri) for type_iri in links.get(_TYPE, ()) if type_iri.startswith(_LANGUAGES)]
        if iri.startswith((*_BUILT_IN, "_:")) or network.profile.vocabulary.is_deprecated(links):
            kinds[node] = UNMATCHED
        elif stated := [_DECLARATIONS[name] for name in declared if name in _DECLARATIONS]:
            kinds[node] = min(stated)
        elif any(name.endswith("Property") for name in declared):
            has_datatype = any(
                range_iri.startswith(PREFIXES["xsd"]) for range_iri in links.get(expand("rdfs:range"), ())
            )
            kinds[node] = TermKind.DATATYPE_PROPERTY if has_datatype else TermKind.OBJECT_PROPERTY
    return kinds


def _edges(network: Network, kinds: Ints) -> Ints:
    numbers, rows = network.numbers, []
    for iri, links in network.outgoing.items():
        if iri[0] != "_":
            rows += [(numbers[iri], key_of(path), numbers[term]) for path, term in _paths(network, iri)]
        for predicate, terms in links.items():
            if kinds[numbers[predicate]] != UNMATCHED:  # a property is also known by what it is used on, and for
                uses = [("on", node) for node in (iri, *links.get(_TYPE, ()))] + [("for", term) for term in terms]
                rows += [(numbers[predicate], key_of(how), numbers[node]) for how, node in uses if node[0] not in '_"']
    return in_both_directions(*np.unique(np.array(rows, np.int64).reshape(-1, 3), axis=0).T)


def _paths(network: Network, node: str, path: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Where a node's triples lead, through the blank nodes of restrictions and lists, and by which path."""
    links = network.outgoing.get(node, {})
    cardinalities = "".join(
        f"{local_name(predicate)}{terms[0].split('^')[0]}"
        for predicate, terms in sorted(links.items())
        if "cardinality" in predicate.lower()
    )
    for predicate, terms in links.items():
        is_list_cell = local_name(predicate) in ("first", "rest")
        step = path if is_list_cell else f"{path} {predicate}{cardinalities}"
        for term in terms:
            if term[0] == "_" and depth < MAX_NESTING:
                yield from _paths(network, term, step, depth + 1)
            elif term[0] not in '"_' and not (depth and term.startswith(_LANGUAGES)):
                yield step, term
    if depth and (restricted := links.get(expand("owl:onProperty"))):
        yield path + " restricts", restricted[0]


def _instance_words(network: Network) -> dict[str, list[str]]:
    """The words of literal values, under the properties that give them and the classes of their subjects."""
    found = defaultdict[str, list[str]](list)
    for iri in sorted(network.outgoing):
        links = network.outgoing[iri]
        for predicate, terms in sorted(links.items()):
            owners = [owner for owner in (predicate, *links.get(_TYPE, ())) if len(found[owner]) < MAX_INSTANCE_WORDS]
            for term in terms if owners else ():
                if term[0] == '"':
                    value = words(parse_literal(term).text)[:MAX_WORDS_OF_A_VALUE]
                    for owner in owners:
                        found[owner] += value
    return found


def _senses_of(names: list[Name], wordnet: Path) -> list[str]:
    phrases = {name.words for name in names} | {(word,) for name in names for word in name.words}
    return [sense for phrase in sorted(phrases) for sense in sorted(senses(phrase, wordnet))]
