"""The same classes and properties in two ontologies."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from models.arrays import Flags, Ints
from models.graph.network import Network
from models.graph.terms import key_of, local_name
from models.graph.vocabulary import PREFIXES, Role, expand
from models.matching import Method, topics
from models.matching.independent import align_by_names
from models.matching.names import Name, names_of, senses
from models.matching.outline import Outline
from models.matching.propagation import NO_PAIRS, Pairs, Side, propagate, to_pairs
from models.matching.results import Match, known_pairs, report
from models.text.sentences import stemmer
from models.text.vectors import count_words, dots, tf_idf, unit_rows
from models.text.words import content_words, words

KINDS = ("", "class", "property", "property")
INSTANCE = len(KINDS)
STRUCTURE_SHARE = 0.5
ALIKE_FROM = 0.7
"""The structural likeness that three in four matched pairs reach when two ontologies are versions of one design."""
PLAIN_MARGIN, BORNE_OUT = 0.4, 0.8
_TYPE = expand("rdf:type")
_KIND_OF_TYPE = {"Class": 1, "ObjectProperty": 2, "DatatypeProperty": 3}
_BUILT_IN = tuple(PREFIXES[name] for name in ("rdf", "rdfs", "owl", "xsd"))


def _kinds(network: Network) -> Ints:
    kinds = np.zeros(len(network.iris), np.int64)
    kinds[network.entities()] = INSTANCE
    subjects, predicates, objects = network.edges.T
    is_subclass = np.isin(predicates, network.with_role(Role.SUPERCLASS))
    kinds[
        np.concatenate(
            [subjects[is_subclass], objects[is_subclass | np.isin(predicates, network.with_role(Role.TYPE))]]
        )
    ] = 1
    kinds[[network.numbers[name] for links in network.outgoing.values() for name in links]] = 3
    kinds[predicates] = 2
    for iri, links in network.outgoing.items():
        declared = [local_name(each) for each in links.get(_TYPE, ()) if each.startswith(_BUILT_IN)]
        if stated := [_KIND_OF_TYPE[name] for name in declared if name in _KIND_OF_TYPE]:
            kinds[network.numbers[iri]] = stated[0]
        elif any(name.endswith("Property") for name in declared):
            kinds[network.numbers[iri]] = (
                3 if any(each.startswith(PREFIXES["xsd"]) for each in links.get(expand("rdfs:range"), ())) else 2
            )
    kinds[[number for number, iri in enumerate(network.iris) if iri.startswith((*_BUILT_IN, "_:"))]] = 0
    return kinds


def _paths(network: Network, node: str, path: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Where a node's triples lead, through the blank nodes of restrictions and lists."""
    links = network.outgoing.get(node, {})
    counts = "".join(
        f"{local_name(name)}{terms[0].split('^')[0]}" for name, terms in sorted(links.items()) if "ardinality" in name
    )
    for name, terms in links.items():
        step = path + (f" {name}{counts}" if local_name(name) not in ("first", "rest") else "")
        for term in terms:
            if term[0] == "_" and depth < 12:
                yield from _paths(network, term, step, depth + 1)
            elif term[0] not in '"_' and not (depth and term.startswith(_BUILT_IN[:3])):
                yield step, term
    if depth and (restricted := links.get(expand("owl:onProperty"))):
        yield path + " restricts", restricted[0]


def _edges(network: Network, kinds: Ints) -> Ints:
    numbers, rows = network.numbers, []
    for iri, links in network.outgoing.items():
        if iri[0] != "_":
            rows += [(numbers[iri], key_of(path), numbers[term]) for path, term in _paths(network, iri)]
        for name, terms in links.items():
            if kinds[numbers[name]]:  # a property is also known by what it is used on, and for
                users = [("on", each) for each in (iri, *links.get(_TYPE, ()))] + [
                    ("for", term) for term in terms if term[0] != '"'
                ]
                rows += [(numbers[name], key_of(how), numbers[each]) for how, each in users if each[0] != "_"]
    edges = np.unique(np.array(rows, np.int64).reshape(-1, 3), axis=0)
    return np.vstack([edges, np.column_stack([edges[:, 2], ~edges[:, 1], edges[:, 0]])])


def _values(network: Network) -> dict[str, list[str]]:
    """The words of instances, under their classes and the properties that give them."""
    found: dict[str, list[str]] = {}
    for links in network.outgoing.values():
        for name, terms in links.items():
            own = [word for term in terms if term[0] == '"' for word in words(term.rpartition('"')[0])[:30]]
            for owner in (name, *links.get(_TYPE, ())):
                if len(found.setdefault(owner, [])) < 500:
                    found[owner] += own
    return found


def _senses(names: list[Name], wordnet: Path | None) -> list[str]:
    phrases = sorted({phrase for name in names for phrase in (name.words, *zip(name.words))})
    return [sense for phrase in phrases for sense in sorted(senses(phrase, wordnet))]


def align_ontologies(
    networks: tuple[Network, Network], method: Method = "propagation", wordnet: Path | None = None
) -> list[Match]:
    kinds = list(map(_kinds, networks))
    named = [
        [names_of(network, iri) if kind else [] for iri, kind in zip(network.iris, its, strict=True)]
        for network, its in zip(networks, kinds, strict=True)
    ]
    names = [[[word for name in node for word in name.words] for node in side] for side in named]
    texts = [
        [content_words(" ".join(network.literals(iri, (Role.LABEL,), wanted=False))) for iri in network.iris]
        for network in networks
    ]
    values = [
        [found.get(iri, []) for iri in network.iris]
        for network, found in zip(networks, map(_values, networks), strict=True)
    ]
    stems = [list(map(stemmer("en"), each)) for each in names]
    meanings = [[_senses(node, wordnet) for node in side] for side in named]
    blocks = [
        tf_idf(*(count_words(each, grams) for each in bags))
        for bags, grams in ((stems, True), (texts, False), (values, False), (meanings, False))
    ]
    profiles = [
        unit_rows(
            sparse.hstack([weight * block[side] for weight, block in zip((1, 1, 0.7, 0.4), blocks, strict=True)], "csr")
        )
        for side in (0, 1)
    ]
    first, second = map(Side, profiles, kinds, map(_edges, networks, kinds))
    wanted = _own_terms(networks[0], kinds[0]), _own_terms(networks[1], kinds[1])
    given = known_pairs(*networks)
    if method == "topics":
        bags = [
            [word for bag in node for word in bag]
            for side in zip(names, texts, values, meanings, strict=True)
            for node in zip(*side, strict=True)
        ]
        pairs = topics.topic_pairs(first, second, bags)
        return report(networks, pairs, pairs.assigned & (pairs.score > topics.ACCEPTED_FROM), NO_PAIRS, wanted, KINDS)
    pairs = propagate(first, second, given, STRUCTURE_SHARE)
    if _are_versions(pairs, wanted[0][pairs.left] > 0):
        return report(networks, pairs, pairs.assigned & (pairs.score > 0.25), given, wanted, KINDS)
    # One design's attribute is often another's link, so the two kinds of property are now one.
    first, second = (replace(side, kinds=np.where(side.kinds == 3, 2, side.kinds)) for side in (first, second))
    pairs = propagate(first, second, given, STRUCTURE_SHARE)
    ours, theirs = (
        Outline(network, {node: its[node] for node in np.flatnonzero(np.isin(side.kinds, (1, 2))).tolist()})
        for network, its, side in zip(networks, named, (first, second), strict=True)
    )
    contents = np.maximum(*(dots(block[0], block[1], pairs.left, pairs.right) for block in blocks[1:3]))
    pairs, accepted = align_by_names((ours, theirs), pairs, contents, kinds[0][pairs.left] == 1, given, wordnet)
    return report(networks, pairs, accepted, given, wanted, KINDS)


def _are_versions(pairs: Pairs, are_terms: Flags) -> bool:
    """Small ontologies can have one shape by chance, so the shape must also bear out the plainest names."""
    chosen = pairs.assigned & are_terms
    by_text = to_pairs(pairs.left, pairs.right, pairs.text, pairs.structure, pairs.text)
    plain = by_text.assigned & are_terms & (by_text.margin > PLAIN_MARGIN)
    is_alike = chosen.any() and np.percentile(pairs.structure[chosen], 25) >= ALIKE_FROM
    return bool(is_alike and (plain & chosen).sum() >= BORNE_OUT * plain.sum())


def _own_terms(network: Network, kinds: Ints) -> Ints:
    """Classes and properties, except the few that an ontology borrows from other namespaces."""
    namespaces = [iri[: len(iri) - len(local_name(iri))] for iri in network.iris]
    is_term = (kinds > 0) & (kinds < INSTANCE)
    sizes = Counter(namespace for namespace, wanted in zip(namespaces, is_term, strict=True) if wanted)
    is_own = [5 * sizes[namespace] > max(sizes.values(), default=0) for namespace in namespaces]
    own: Ints = kinds * is_term * np.array(is_own, bool)
    return own
