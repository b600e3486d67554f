"""The same classes and properties in two ontologies.

If the two turn out to be versions of one design, structure alone can carry a pair. Otherwise names must.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Flags, Ints
from models.matching import weights
from models.matching.independent_designs import compare_by_names
from models.matching.known import Known
from models.matching.markers import contradict
from models.matching.names import Name
from models.matching.pairs import Networks, NodePairs
from models.matching.propagation import Matrices, ScoredPairs, Side, propagate
from models.matching.results import Match, conclude
from models.matching.terms import TermKind, Terms, reported_kind
from models.matching.versions import are_versions, evidence_in_versions
from models.text.sentences import stemmer
from models.text.vectors import count_words, dots, tf_idf, unit_rows

MAX_NAMESAKES = 10

# Chosen on the OAEI 2008 benchmark and the conference track.
NAME_WEIGHT = 1.0
COMMENT_WEIGHT = 1.0
INSTANCE_WEIGHT = 0.7
SENSE_WEIGHT = 0.4
STRUCTURE_SHARE = 0.5


class Candidates(NamedTuple):
    """Pairs of terms, with the evidence for each and the model that weighs it."""

    nodes: NodePairs
    model: weights.Model
    evidence: weights.Evidence
    is_possible: Flags


def align_terms(
    networks: Networks, known: Known, wordnet: Path | None, ignored: tuple[Flags, Flags] | None = None
) -> list[Match]:
    """Pair the classes and properties of two ontologies, leaving out the `ignored` nodes."""
    first = Terms(networks[0], wordnet, ignored[0] if ignored else None)
    second = Terms(networks[1], wordnet, ignored[1] if ignored else None)
    candidates = find_terms(first, second, known.same, wordnet)
    probabilities = np.where(candidates.is_possible, weights.probabilities(candidates.model, candidates.evidence), 0)
    return conclude(networks, candidates.nodes, probabilities, known, partial(reported_kind, first, second))


def find_terms(first: Terms, second: Terms, known: NodePairs, wordnet: Path | None) -> Candidates:
    """Find the candidates of each term, and the evidence for each."""

    def vectors(bags_of: Callable[[Terms], list[list[str]]], grams: bool = False) -> Matrices:
        ours, theirs = tf_idf(count_words(bags_of(first), grams), count_words(bags_of(second), grams))
        return ours, theirs

    comments, instances = vectors(lambda terms: terms.comment_words), vectors(lambda terms: terms.instance_words)
    blocks = [
        (NAME_WEIGHT, vectors(lambda terms: [stemmer("en")(words) for words in terms.name_words], grams=True)),
        (COMMENT_WEIGHT, comments),
        (INSTANCE_WEIGHT, instances),
        (SENSE_WEIGHT, vectors(lambda terms: terms.senses)),
    ]
    texts = [unit_rows(sparse.hstack([weight * block[side] for weight, block in blocks], "csr")) for side in (0, 1)]

    def propagate_among(our_kinds: Ints, their_kinds: Ints) -> ScoredPairs:
        sides = Side(texts[0], our_kinds, first.edges), Side(texts[1], their_kinds, second.edges)
        namesakes = _namesakes(first, second)
        namesakes = namesakes.where(our_kinds[namesakes.left] == their_kinds[namesakes.right])
        pairs = propagate(*sides, known, STRUCTURE_SHARE, proposed=namesakes)
        return pairs.where(first.is_term[pairs.nodes.left])

    pairs = propagate_among(first.kinds, second.kinds)
    if are_versions(pairs):
        is_contradicted = _are_contradicted(first, second, pairs)
        return Candidates(pairs.nodes, "versions", evidence_in_versions(pairs), is_possible=~is_contradicted)

    # One design's attribute is often another's link, so the two kinds of property become one.
    if any(TermKind.DATATYPE_PROPERTY in terms.kinds for terms in (first, second)):
        pairs = propagate_among(_with_one_kind_of_property(first.kinds), _with_one_kind_of_property(second.kinds))
    contents = np.maximum(dots(*comments, *pairs.nodes), dots(*instances, *pairs.nodes))
    evidence, is_possible = compare_by_names(first, second, pairs, contents, known, wordnet)
    return Candidates(pairs.nodes, "independent_designs", evidence, is_possible)


def _namesakes(first: Terms, second: Terms) -> NodePairs:
    """The pairs of terms that share a name or a synonym. Among many other names, a search by text can miss these."""
    holders = defaultdict[str, tuple[set[int], set[int]]](lambda: (set(), set()))
    for side, terms in enumerate((first, second)):
        for term in np.flatnonzero(terms.is_term).tolist():
            for name in terms.names[term]:
                holders[name.key][side].add(term)
    pairs = [pair for both in holders.values() if max(map(len, both)) <= MAX_NAMESAKES for pair in product(*both)]
    return NodePairs(*np.array(pairs, np.int64).reshape(-1, 2).T)


def _are_contradicted(first: Terms, second: Terms, pairs: ScoredPairs) -> Flags:
    nodes = zip(pairs.nodes.left.tolist(), pairs.nodes.right.tolist(), strict=True)
    return np.array([_labels_contradict(first.names[left][0], second.names[right][0]) for left, right in nodes], bool)


def _labels_contradict(ours: Name, theirs: Name) -> bool:
    return len(set(ours.words) & set(theirs.words)) > 0 and contradict(ours.words, theirs.words)


def _with_one_kind_of_property(kinds: Ints) -> Ints:
    return np.where(kinds == TermKind.DATATYPE_PROPERTY, TermKind.OBJECT_PROPERTY, kinds)
