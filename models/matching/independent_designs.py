"""The evidence for pairs of terms of independent designs. Neighbours mislead there, so names must carry a pair."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np

from models.arrays import Flags, Floats
from models.matching.assignment import assign, margins
from models.matching.names import MAX_NAMES, REWORDED, Name, NameSimilarity, name_similarity
from models.matching.outline import Outline
from models.matching.pairs import NodePairs
from models.matching.propagation import ScoredPairs
from models.matching.terms import TermKind, Terms
from models.matching.weights import Evidence

COMPARED_NAMES = 4
"""How many pairs of two terms' names are compared word by word: those that share most words."""

# Chosen on the OAEI conference track.
SYNONYM_DISCOUNT = 0.04
"""What a pair of names loses for each of the two that is only a synonym."""
CONTENT_DISCOUNT = 0.1
"""What a pair loses if only its comments or instances support it."""
POSSIBLE_FROM = 0.4
"""Below this similarity of names or contents, no neighbours can carry a pair."""
VOUCHES_FROM = 0.62
"""The similarity from which two classes count as the same in the domains and ranges of properties."""
RELATED_FIT = 0.6
UNSTATED_FIT = 0.7
SMALL_ONTOLOGY = 150


def compare_by_names(
    first: Terms, second: Terms, pairs: ScoredPairs, contents: Floats, known: NodePairs, wordnet: Path | None
) -> tuple[Evidence, Flags]:
    """Return the evidence for each pair, and whether the pair is possible at all.

    `contents` is how alike the comments of each pair are, or the values of its instances.
    """
    outlines = _outline_of(first), _outline_of(second)
    nodes = list(zip(pairs.nodes.left.tolist(), pairs.nodes.right.tolist(), strict=True))
    are_classes = first.kinds[pairs.nodes.left] == TermKind.CLASS
    names = [
        _best_names(outlines, left, right, is_class, wordnet)
        for (left, right), is_class in zip(nodes, are_classes.tolist(), strict=True)
    ]
    name_scores = np.array([name.score for name in names], np.float64)
    similarity = np.maximum(name_scores, contents - CONTENT_DISCOUNT)
    is_possible = similarity >= POSSIBLE_FROM

    # Classes come first, and then vouch for the properties that join them.
    vouching = pairs.nodes.where(are_classes & assign(pairs.nodes, similarity) & (similarity >= VOUCHES_FROM))
    partners = dict(zip(*(np.append(*both).tolist() for both in zip(vouching, known, strict=True)), strict=True))
    misfit = np.zeros(len(nodes))
    for row in np.flatnonzero(~are_classes & is_possible).tolist():
        misfit[row] = 1 - _fit_of_ends(outlines, *nodes[row], partners)

    smaller_margin, _ = margins(pairs.nodes, similarity - misfit / 2, floor=POSSIBLE_FROM)
    # The larger an ontology, the more often a similar name is only that of a sibling.
    crowding = np.log10(max(max(len(outline.names) for outline in outlines) / SMALL_ONTOLOGY, 1))
    is_inexact = similarity < REWORDED - 2 * SYNONYM_DISCOUNT - 1e-6
    evidence = {
        "similarity": similarity,
        "is_property": (~are_classes).astype(np.float64),
        "is_replacement": np.array([name.is_replacement for name in names], np.float64) * (name_scores == similarity),
        "class_structure": np.where(are_classes, pairs.structure, 0),
        "misfit": misfit,
        "margin": np.clip(smaller_margin, -0.3, 0.3),
        "inexact_in_a_crowd": crowding * is_inexact,
        "is_crowded": np.full(len(nodes), min(2 * crowding, 1)),
    }
    return evidence, is_possible


def _outline_of(terms: Terms) -> Outline:
    return Outline(terms.network, {term: terms.names[term] for term in np.flatnonzero(terms.is_term).tolist()})


def _best_names(
    outlines: tuple[Outline, Outline], left: int, right: int, are_classes: bool, wordnet: Path | None
) -> NameSimilarity:
    ours, theirs = outlines[0].names[left], outlines[1].names[right]
    their_keys = {name.key: name for name in reversed(theirs)}
    compared = [(name, their_keys[name.key]) for name in ours if name.key in their_keys]
    if not compared:
        compared = sorted(product(ours[:MAX_NAMES], theirs[:MAX_NAMES]), key=_unshared_words)[:COMPARED_NAMES]
    contexts = outlines[0].context(left), outlines[1].context(right)
    best = NameSimilarity(0.0)
    for our, their in compared:
        found = name_similarity(our, their, contexts, are_classes, wordnet)
        score = found.score - SYNONYM_DISCOUNT * (2 - our.is_label - their.is_label)
        if score > best.score:
            best = found._replace(score=score)
    return best


def _unshared_words(names: tuple[Name, Name]) -> float:
    ours, theirs = set(names[0].words), set(names[1].words)
    return len(ours ^ theirs) / len(ours | theirs)


def _fit_of_ends(outlines: tuple[Outline, Outline], left: int, right: int, partners: Mapping[int, int]) -> float:
    """From 0 to 1: how far two properties have the same domain, and the same range if either has one."""
    first, second = outlines
    fits = [_fit(outlines, first.domains[left], second.domains[right], partners)]
    if first.ranges[left] or second.ranges[right]:
        fits.append(_fit(outlines, first.ranges[left], second.ranges[right], partners))
    return sum(fits) / len(fits)


def _fit(outlines: tuple[Outline, Outline], ours: set[int], theirs: set[int], partners: Mapping[int, int]) -> float:
    if not (ours and theirs):
        return UNSTATED_FIT
    translated = {partners.get(term) for term in ours}
    if shared := len(translated & theirs):
        return shared / (len(ours) + len(theirs) - shared)
    above_ours = {partners.get(ancestor) for term in ours for ancestor in outlines[0].lineages[term]}
    above_theirs = {ancestor for term in theirs for ancestor in outlines[1].lineages[term]}
    return RELATED_FIT if above_ours & theirs or translated & above_theirs else 0.0
