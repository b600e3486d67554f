"""The default summarizer: how often people would pick each fact, as learned from their summaries.

A *generalist* weighs traits that any vocabulary has. A *specialist*, a ridge regression on
identities with trees stacked on it, knows the predicates that it was trained on, and is trusted that far.
"""

import functools
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.arrays import Floats, Ints, look_up, ranks_within
from models.forest import Forest
from models.graph.facts import Facts
from models.graph.vocabulary import Role
from models.summaries.features import Features, extract
from models.summaries.selection import Evidence, Ranking

WEIGHTS_FILE = Path(__file__).with_name("ranker.npz")
PICKS = 7.5
"""The size of summary that scores are scaled to: a score is the chance of being in one."""
RIDGE_SHARE = 0.3
REPEAT_DECAY = 0.7, 0.95
"""What each further value of a predicate is worth to the generalist, and to the specialist."""
HIGHLIGHT, UNREADABLE = 1.3, 0.1
TOP_REASONS = 3
IDENTITY = "what people picked in training"


@dataclass(frozen=True)
class Ranker:
    general_weights: Floats
    keys: Ints
    weights: Floats
    """The ridge regression's, for each key and then for its intercept."""
    forest: Forest

    def general(self, facts: Facts, features: Features) -> Floats:
        odds = np.exp(features.general @ self.general_weights)
        return np.minimum(PICKS * odds / np.bincount(facts.entity, odds)[facts.entity], 1)

    def identity(self, features: Features) -> Floats:
        found = look_up(self.keys, self.weights[:-1], features.identities.ravel())
        scores: Floats = found.reshape(features.identities.shape).sum(axis=1) + self.weights[-1]
        return scores

    def trust(self, facts: Facts, features: Features) -> Floats:
        """From 0 to 1. A familiar `rdf:type` in a strange graph is still a stranger, so the entity counts too."""
        knows_name, knows_iri = (
            look_up(self.keys, self.weights[:-1], features.identities[:, each]) != 0 for each in (0, 1)
        )
        firsts = facts.run_starts[:-1]
        known = np.bincount(facts.entity[firsts], knows_iri[firsts]) / np.maximum(np.bincount(facts.entity[firsts]), 1)
        return np.clip(2.5 * known[facts.entity] - 0.75, 0, 1) * np.where(knows_name, 1.0, 0.5)

    def score(self, facts: Facts, features: Features) -> Floats:
        general, identity = self.general(facts, features), self.identity(features)
        special = RIDGE_SHARE * identity + (1 - RIDGE_SHARE) * self.forest.predict(to_rows(features, identity))
        for scores, decay in zip((general, special), REPEAT_DECAY, strict=True):
            scores *= decay ** ranks_within(facts.run_numbers, -scores)
        # These have many values each, which the generalist holds against them; a card still needs one.
        is_highlight = facts.has_role(Role.HIGHLIGHT)
        is_highlight &= ranks_within(facts.run_numbers, -general) == 0
        general[is_highlight] *= np.sqrt(facts.run_sizes[is_highlight]) * HIGHLIGHT
        return general + self.trust(facts, features) * (special - general)

    def reasons(self, facts: Facts, features: Features, row: int) -> list[tuple[str, float]]:
        """Roughly how far each trait moves one fact's score from that of its entity's other facts."""
        trust, identity = self.trust(facts, features)[row], self.identity(features)
        peers = features.general[facts.entity == facts.entity[row]]
        general = (
            (features.general[row] - peers.mean(axis=0)) * self.general_weights * self.general(facts, features)[row]
        )
        special = self.forest.contributions(to_rows(features, identity)[row]) * (1 - RIDGE_SHARE)
        special[-1] += (identity[row] - self.weights[-1]) * RIDGE_SHARE
        return [
            *zip(features.general_names, ((1 - trust) * general).tolist(), strict=True),
            *zip([*features.traits, IDENTITY], (trust * special).tolist(), strict=True),
        ]

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer, **{name: array for name, array in (vars(self) | vars(self.forest)).items() if name != "forest"}
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Ranker":
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        return cls(arrays.pop("general_weights"), arrays.pop("keys"), arrays.pop("weights"), Forest(**arrays))


Blend = Sequence[tuple[float, Ranker]]
"""Rankers with weights that sum to 1."""


@functools.cache
def shipped() -> Ranker:
    return Ranker.from_bytes(WEIGHTS_FILE.read_bytes())


def blend_with(own: Ranker, examples: int) -> Blend:
    """A user's ranker counts for more the more entities it learned from."""
    share = examples / (examples + 5)
    return [(share, own), (1 - share, shipped())]


def to_rows(features: Features, identity: Floats) -> Floats:
    return np.ascontiguousarray(np.array([*features.traits.values(), identity], np.float32).T)


def _blend(evidence: Evidence) -> Blend:
    return evidence.blend or [(1.0, shipped())]


def rank(facts: Facts, evidence: Evidence) -> Ranking:
    features, blend = extract(facts, evidence), _blend(evidence)
    scores = np.clip(sum(weight * ranker.score(facts, features) for weight, ranker in blend), 0.001, 1)
    # People pick from what they can read, and the training data shows them little that they cannot.
    scores[features.is_unreadable] *= UNREADABLE
    return Ranking(np.lexsort((-scores, facts.entity)), scores)


def why(facts: Facts, evidence: Evidence, row: int) -> str:
    """What raised or lowered the score of one fact, by group of traits, weightiest first."""
    features = extract(facts, evidence)
    groups: dict[str, float] = {}
    for weight, ranker in _blend(evidence):
        for name, amount in ranker.reasons(facts, features, row):
            group = name.partition(":")[0]
            groups[group] = groups.get(group, 0.0) + weight * amount
    weightiest = sorted(groups, key=lambda group: -abs(groups[group]))[:TOP_REASONS]
    return ", ".join(f"{groups[group]:+.2f} {group}" for group in weightiest)
