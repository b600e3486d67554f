"""The same concepts in two thesauri.

Neighbouring concepts have similar names and the same neighbours, so neither similarity is evidence of being the same.
A pair needs a name in common, in one language. Matched neighbours may then support it, but never carry it.
"""

import functools
import re
from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from models.arrays import Flags, Floats
from models.graph.network import Network
from models.graph.terms import parse_literal, to_literal
from models.graph.vocabulary import Role, expand
from models.matching.comparison import pair_dots
from models.matching.known import Known
from models.matching.markers import with_digits
from models.matching.pairs import Networks, NodePairs, join_pairs
from models.matching.results import Match, conclude
from models.text.words import words

MAX_NAMESAKES = 20
"""A name that more concepts of one thesaurus have pairs none of them."""

# Log odds, chosen on model-labelled pairs of the STW and UNESCO thesauri.
BOTH_PREFERRED = 3.0
ONE_PREFERRED = -0.9
"""An alternative label is as often a narrower term as a synonym, so by itself it does not suffice."""
NONE_PREFERRED = -2.5
SAME_SPELLING = 0.7
SECOND_LABEL = -1.0
"""For an `rdfs:label` or the like beside another `skos:prefLabel`, as the heading of a section often has."""
FURTHER_NAME = 0.9
"""For each further name in common, up to `MAX_FURTHER_NAMES`."""
MAX_FURTHER_NAMES = 3
MATCHED_NEIGHBOUR = 0.6
PREFERRED_LABEL_TAKEN = -2.0
"""For a pair that rests on an alternative label, when a preferred label of one of the two has a partner elsewhere."""

BROADER = expand("skos:broader")
_PREFERRED_LABEL = expand("skos:prefLabel")
_CONCEPT = expand("skos:Concept")
_CONCEPT_PREDICATES = frozenset(expand(f"skos:{name}") for name in ("broader", "narrower", "topConceptOf"))
_INVERSION = re.compile(r"(.+?)(?:, | of (?:the )?)(.+)", re.IGNORECASE)
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\w\w)ies$", "y"),
        (r"(?<=\w\w)(ss|x|ch|sh)es$", r"\1"),
        (r"(?<=\w\w\w)(?<!ic)(?<![sui])s$", ""),
        (r"(?<=\w\w\w)our", "or"),
        (r"(?<=\w\w\w)is(ation|ed?|ing|er)", r"iz\1"),
        (r"(?<=\w\w)tre$", "ter"),
        (r"(?<=\w)ae(?=\w)", "e"),
        (r"mme$", "m"),
    )
]


class _Name(NamedTuple):
    node: int
    language: str
    is_preferred: bool
    is_second: bool
    spelling: str


def concepts_of(network: Network) -> Flags:
    """Mark the SKOS concepts that are in use."""
    is_concept = np.zeros(len(network.iris), bool)
    for node in network.entities().tolist():
        links = network.outgoing.get(network.iris[node], {})
        is_concept[node] = _CONCEPT in network.profile.types(links) or not _CONCEPT_PREDICATES.isdisjoint(links)
    return is_concept


def is_part_of_thesaurus(network: Network) -> Flags:
    """Mark the concepts, schemes and collections, and the nodes of which the graph says nothing."""
    is_part = concepts_of(network)
    for node, iri in enumerate(network.iris):
        links = network.outgoing.get(iri, {})
        is_part[node] |= not links or any(name.startswith(expand("skos:")) for name in network.profile.types(links))
    return is_part


def match_concepts(networks: Networks, concepts: tuple[Flags, Flags], known: Known, many: bool) -> list[Match]:
    """Pair the marked concepts. With `many`, one may have several partners."""
    known = known._replace(same=known.same.where(concepts[0][known.same.left] & concepts[1][known.same.right]))
    shared = _shared_names(_index_names(networks[0], concepts[0]), _index_names(networks[1], concepts[1]))
    ordered = sorted(shared)
    pairs = NodePairs(*np.array(ordered, np.int64).reshape(-1, 2).T)
    log_odds = np.array([_log_odds(shared[pair]) for pair in ordered], np.float64)

    is_sure = (log_odds >= BOTH_PREFERRED) & ~pairs.among(known.different)
    anchors = join_pairs(pairs.where(is_sure), known.same)
    log_odds += MATCHED_NEIGHBOUR * np.minimum(_matched_neighbours(networks, concepts, pairs, anchors), 2)
    log_odds += PREFERRED_LABEL_TAKEN * (~is_sure & pairs.touching(anchors))
    return conclude(networks, pairs, expit(log_odds), known, lambda *_: "concept", many)


def name_key(name: str) -> str:
    """Return what the ways of writing one name share.

    Case, accents, spaces, English plurals and spellings, and the form of numbers do not count. Nor does the order in
    "economics of education" or "education, higher". Other orders do: research policy is not policy research.
    """
    if inverted := _INVERSION.fullmatch(name):
        name = f"{inverted[2]} {inverted[1]}"
    parts = [plain_spelling(word) for word in with_digits(words(name)) if word != "and"]
    return "".join(f"{part} " if part.isdigit() else part for part in parts)


@functools.lru_cache(maxsize=1 << 16)
def plain_spelling(word: str) -> str:
    """Return a folded word in the singular and in American spelling."""
    for pattern, replacement in _SPELLINGS:
        word = pattern.sub(replacement, word)
    return word


def _index_names(network: Network, is_concept: Flags) -> dict[str, list[_Name]]:
    role = network.profile.vocabulary.role
    index = defaultdict[str, list[_Name]](list)
    for node in np.flatnonzero(is_concept).tolist():
        iri = network.iris[node]
        links = network.outgoing.get(iri, {})
        preferred = [term for term in links.get(_PREFERRED_LABEL, ()) if term[0] == '"']
        names = [
            (term, role(predicate) is Role.LABEL)
            for predicate, terms in links.items()
            if role(predicate) in (Role.LABEL, Role.ALIAS)
            for term in terms
            if term[0] == '"'
        ]
        for term, is_label in names or [(to_literal(name), True) for name in network.names(iri)]:
            literal = parse_literal(term)
            if key := name_key(literal.text):
                language = literal.language.partition("-")[0].lower()
                is_second = is_label and bool(preferred) and term not in preferred
                index[key].append(_Name(node, language, is_label, is_second, " ".join(words(literal.text))))
    return index


def _shared_names(
    ours: dict[str, list[_Name]], theirs: dict[str, list[_Name]]
) -> dict[tuple[int, int], dict[str, float]]:
    """For each pair of concepts, the keys of the names that they share, each with its log odds."""
    shared = defaultdict[tuple[int, int], dict[str, float]](dict)
    for key in ours.keys() & theirs.keys():
        if any(len({name.node for name in names[key]}) > MAX_NAMESAKES for names in (ours, theirs)):
            continue
        for our, their in product(ours[key], theirs[key]):
            if our.language == their.language or not (our.language and their.language):
                log_odds = (NONE_PREFERRED, ONE_PREFERRED, BOTH_PREFERRED)[our.is_preferred + their.is_preferred]
                if log_odds == BOTH_PREFERRED and our.spelling == their.spelling:
                    log_odds += SAME_SPELLING
                log_odds += SECOND_LABEL * (our.is_second or their.is_second)
                names = shared[our.node, their.node]
                names[key] = max(log_odds, names.get(key, log_odds))
    return shared


def _log_odds(shared: dict[str, float]) -> float:
    return max(shared.values()) + FURTHER_NAME * min(len(shared) - 1, MAX_FURTHER_NAMES)


def _matched_neighbours(
    networks: Networks, concepts: tuple[Flags, Flags], pairs: NodePairs, anchors: NodePairs
) -> Floats:
    """For each pair, how many anchors both of its concepts are linked to."""
    to_anchors = []
    for network, is_concept, anchored in zip(networks, concepts, anchors, strict=True):
        adjacency = network.adjacency() @ sparse.diags(is_concept.astype(np.float32))
        to_anchors.append((adjacency + adjacency.T).sign().tocsr()[:, anchored])
    return pair_dots(to_anchors[0], to_anchors[1], *pairs)
