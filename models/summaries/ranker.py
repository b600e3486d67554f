"""The model behind the `ranked` summarizer: how often people would pick each fact.

A *generalist* weighs features that any vocabulary has. A *specialist*, a ridge regression on
identities with trees stacked on it, knows the predicates that it was trained on, and is trusted that far.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints, look_up, ranks_in_runs
from models.forest import Forest
from models.graph.facts import Facts
from models.graph.vocabulary import Role

# Chosen on ESBM 1.2, by cross-validation within each of its graphs and by training on one to score the other.
PICKS = 7.5
"""The size of summary that scores are scaled to: a score is the probability of being in one."""
RIDGE_SHARE = 0.3
GENERALIST_DECAY = 0.7
SPECIALIST_DECAY = 0.95
"""Each further value of a predicate is worth this share of the one before."""
TRUSTED_BETWEEN = (0.3, 0.7)
"""Trust in the specialist grows from 0 to 1 as this share of an entity's predicates is known to it."""
UNKNOWN_NAME_TRUST = 0.5

# Chosen by reading summaries of the Wikidata sample.
HIGHLIGHT_BONUS = 1.3

IDENTITY = "identity"
"""The id of the ridge regression's score, which the trees take as one more feature."""
NAME_KEY, IRI_KEY = 0, 1


@dataclass(frozen=True)
class Features:
    """What a ranker sees of each row of a fact table. Columns are found by their ids."""

    columns: Mapping[str, Floats]
    general: Mapping[str, Floats]
    """The columns that mean the same in any graph, on a scale that suits a linear model."""
    identities: Ints
    """For each row, a few keys. Those at `NAME_KEY` and `IRI_KEY` stand for its relation's name and IRI."""


def to_matrix(columns: Mapping[str, Floats], ids: Sequence[str], dtype: type = np.float64) -> Floats:
    """Stack the columns with these ids, in that order."""
    return np.array([columns[feature] for feature in ids], dtype).T


@dataclass(frozen=True)
class Ranker:
    """Fitted weights, with the ids of the features that they belong to."""

    general_ids: Sequence[str]
    general_weights: Floats
    keys: Ints
    weights: Floats
    """The ridge regression's, for each key and then for its intercept."""
    forest_ids: Sequence[str]
    forest: Forest

    def softmax(self, facts: Facts, features: Features, prior: Floats | float = 1.0) -> Floats:
        """Each row's share of its entity's picks by the generalist's odds, which `prior` multiplies."""
        odds = prior * np.exp(to_matrix(features.general, self.general_ids) @ self.general_weights)
        shares: Floats = odds / np.bincount(facts.entity, odds)[facts.entity]
        return shares

    def general(self, facts: Facts, features: Features, prior: Floats | float = 1.0) -> Floats:
        """The generalist's score for each row."""
        scores: Floats = np.minimum(PICKS * self.softmax(facts, features, prior), 1)
        return scores

    def identity(self, features: Features) -> Floats:
        """The ridge regression's score for each row."""
        found = self._weights_of(features.identities.ravel())
        scores: Floats = found.reshape(features.identities.shape).sum(axis=1) + self.weights[-1]
        return scores

    def trust(self, facts: Facts, features: Features) -> Floats:
        """How far the specialist counts for each row, from 0 to 1.

        It depends on all of the entity's predicates: `rdf:type` is familiar even in a graph that is not.
        """
        knows_name = self._weights_of(features.identities[:, NAME_KEY]) != 0
        firsts = facts.run_starts[:-1]
        knows_iri = self._weights_of(features.identities[firsts, IRI_KEY]) != 0
        known_share = np.bincount(facts.entity[firsts], knows_iri) / np.maximum(np.bincount(facts.entity[firsts]), 1)
        low, high = TRUSTED_BETWEEN
        trust = np.clip((known_share[facts.entity] - low) / (high - low), 0, 1)
        return trust * np.where(knows_name, 1.0, UNKNOWN_NAME_TRUST)

    def score(self, facts: Facts, features: Features, prior: Floats | float = 1.0) -> Floats:
        """The probability that a person would pick each row."""
        general = self.general(facts, features, prior)
        general *= GENERALIST_DECAY ** ranks_in_runs(facts.run_starts, -general)
        # Occupations and the like have many values, which the generalist holds against them. A card still needs one.
        is_highlight = facts.has_role(Role.HIGHLIGHT) & (ranks_in_runs(facts.run_starts, -general) == 0)
        general[is_highlight] *= np.sqrt(facts.run_sizes[is_highlight]) * HIGHLIGHT_BONUS

        identity = self.identity(features)
        special = RIDGE_SHARE * identity + (1 - RIDGE_SHARE) * self.forest.predict(self._rows(features, identity))
        special *= SPECIALIST_DECAY ** ranks_in_runs(facts.run_starts, -special)
        return general + self.trust(facts, features) * (special - general)

    def contributions(self, facts: Facts, features: Features, row: int) -> list[tuple[str, float]]:
        """Roughly how far each feature, by id, moves one fact's score from that of its entity's other facts."""
        trust, identity = self.trust(facts, features)[row], self.identity(features)
        matrix = to_matrix(features.general, self.general_ids)
        deviations = matrix[row] - matrix[facts.entity == facts.entity[row]].mean(axis=0)
        general = deviations * self.general_weights * self.general(facts, features)[row]
        special = self.forest.contributions(self._rows(features, identity)[row]) * (1 - RIDGE_SHARE)
        return [
            *zip(self.general_ids, ((1 - trust) * general).tolist(), strict=True),
            *zip(self.forest_ids, (trust * special).tolist(), strict=True),
            (IDENTITY, float(trust * (identity[row] - self.weights[-1]) * RIDGE_SHARE)),
        ]

    def _weights_of(self, keys: Ints) -> Floats:
        return look_up(self.keys, self.weights[:-1], np.ascontiguousarray(keys))

    def _rows(self, features: Features, identity: Floats) -> Floats:
        return to_matrix({**features.columns, IDENTITY: identity}, self.forest_ids, np.float32)


Blend = Sequence[tuple[float, Ranker]]
"""Rankers with weights that sum to 1."""
