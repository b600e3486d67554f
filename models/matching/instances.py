"""The same entities in two graphs.

Candidates come from `propagation`. A first look judges each by evidence that means the same in any graph. If it finds
enough clear pairs, a second look learns from those what agreement in each field is worth in these two graphs.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Ints, ranks_within
from models.graph.network import Network
from models.graph.terms import key_of
from models.matching import weights
from models.matching.assignment import margins
from models.matching.comparison import Comparer, Comparison
from models.matching.duplicates import duplicate_probabilities
from models.matching.known import Known
from models.matching.pairs import Networks, NodePairs
from models.matching.propagation import UNMATCHED, ScoredPairs, Side, in_both_directions, propagate
from models.matching.records import Records, members_of
from models.matching.results import Match, conclude
from models.matching.self_training import second_look
from models.matching.surroundings import compare_surroundings
from models.matching.versions import are_versions, evidence_in_versions, structure_identifies
from models.text.vectors import tf_idf

WANTED = 1
BYSTANDER = 2
"""The kind of the entities that are matched only so that they can speak for their neighbours."""

COMPARED = 6
"""How many of each node's best candidates are compared field by field."""
CLEAR_PAIRS = 500
"""How many pairs show which fields of the two graphs hold the same thing."""

# Chosen on the sets of `benchmarks.matching --parts instances`.
STRUCTURE_SHARE = 0.4
MAX_MARGIN = 0.3
TRUSTED_MARGIN = 0.1


class Candidates(NamedTuple):
    pairs: ScoredPairs
    comparison: Comparison


def pair_instances(
    networks: Networks,
    wanted: tuple[Flags, Flags],
    known: Known,
    many: bool,
    ignored: tuple[Flags, Flags] | None = None,
) -> list[Match]:
    """Pair the `wanted` nodes. All other entities speak for their neighbours, unless they are `ignored`."""
    if not (wanted[0].any() and wanted[1].any()):
        return []
    is_wanted = wanted[0][known.same.left] & wanted[1][known.same.right]
    # With `many`, an entity that has a known partner goes on looking for others.
    candidates = find_instances(networks, wanted, known.same.where(~is_wanted) if many else known.same, ignored)
    probabilities = _among_many(candidates) if many else _one_to_one(candidates)
    probabilities[candidates.comparison.is_contradicted] = 0
    known = known._replace(same=known.same.where(is_wanted & _are_described(networks, known.same)))
    return conclude(networks, candidates.pairs.nodes, probabilities, known, lambda *_: "instance", many)


def _are_described(networks: Networks, pairs: NodePairs) -> Flags:
    """An IRI that both graphs merely point to is evidence, and no finding."""
    first, second = networks
    iris = zip(pairs.left.tolist(), pairs.right.tolist(), strict=True)
    return np.array([first.iris[a] in first.outgoing or second.iris[b] in second.outgoing for a, b in iris], bool)


def _one_to_one(candidates: Candidates) -> Floats:
    """The probability of each pair, if no entity has two partners."""
    pairs, comparison = candidates
    probabilities = first_probabilities(candidates)
    if evidence := second_look(pairs, comparison, probabilities):
        probabilities = weights.probabilities("second_look", evidence)
    if are_versions(pairs) and structure_identifies(pairs):
        probabilities = np.maximum(probabilities, weights.probabilities("versions", evidence_in_versions(pairs)))
    return probabilities


def _among_many(candidates: Candidates) -> Floats:
    """The probability of each pair, if an entity may have several partners.

    A pair then has to stand out for only one of its two entities, or be as alike as duplicates are.
    """
    evidence = first_look(candidates)
    one_sided = weights.probabilities("first_look", {**evidence, "smaller_margin": evidence["larger_margin"]})
    one_sided[evidence["larger_margin"] < 0] = 0
    return np.maximum(one_sided, duplicate_probabilities(candidates.pairs.text, candidates.comparison))


def kinds_of(network: Network, wanted: Flags) -> Ints:
    """Return the kind of each node: `WANTED`, `BYSTANDER` or `UNMATCHED`."""
    kinds = np.full(len(network.iris), UNMATCHED)
    kinds[members_of(network, None)] = BYSTANDER
    kinds[wanted] = WANTED
    return kinds


def find_instances(
    networks: Networks, wanted: tuple[Flags, Flags], known: NodePairs, ignored: tuple[Flags, Flags] | None = None
) -> Candidates:
    """Find the best candidates of the `wanted` nodes, and compare each pair."""
    records = Records(networks[0]), Records(networks[1])
    sides = []
    for side, texts in enumerate(tf_idf(records[0].text, records[1].text)):
        kinds = kinds_of(networks[side], wanted[side])
        if ignored:
            kinds[ignored[side]] = UNMATCHED
        sides.append(Side(texts, kinds, _relations_of(networks[side])))
    pairs = propagate(sides[0], sides[1], known, STRUCTURE_SHARE)
    is_among_best = pairs.is_assigned | (ranks_within(pairs.nodes.left, -pairs.score) < COMPARED)
    by_right = np.argsort(pairs.nodes.right, kind="stable")
    is_among_best[by_right] |= ranks_within(pairs.nodes.right[by_right], -pairs.score[by_right]) < COMPARED // 2
    pairs = pairs.where(is_among_best & wanted[0][pairs.nodes.left])

    is_clear = np.zeros(len(pairs.score), bool)
    is_clear[np.argsort(-pairs.margin, kind="stable")[: min(CLEAR_PAIRS, (pairs.is_assigned.sum() + 1) // 2)]] = True
    comparison = Comparer(records, wanted, pairs.nodes.where(is_clear)).compare(pairs.nodes)
    trusted = pairs.nodes.where(pairs.is_assigned & (pairs.margin > TRUSTED_MARGIN))
    surroundings = compare_surroundings(records, pairs.nodes, trusted)
    details = np.column_stack([comparison.details, *surroundings.values()])
    return Candidates(pairs, comparison._replace(summary=comparison.summary | surroundings, details=details))


def first_look(candidates: Candidates) -> weights.Evidence:
    """Return the evidence for each pair that means the same in any graph."""
    pairs, comparison = candidates
    smaller, larger = margins(pairs.nodes, np.where(comparison.is_contradicted, 0, pairs.score), floor=0)
    return comparison.summary | {
        "text": pairs.text,
        "structure": pairs.structure,
        "smaller_margin": np.clip(smaller, -MAX_MARGIN, MAX_MARGIN),
        "larger_margin": np.clip(larger, -MAX_MARGIN, MAX_MARGIN),
    }


def first_probabilities(candidates: Candidates) -> Floats:
    return weights.probabilities("first_look", first_look(candidates))


def _relations_of(network: Network) -> Ints:
    subjects, predicates, objects = network.edges.T
    distinct, places = np.unique(predicates, return_inverse=True)
    keys = np.array([key_of(network.iris[predicate]) for predicate in distinct], np.int64)
    return in_both_directions(subjects, keys[places], objects)
