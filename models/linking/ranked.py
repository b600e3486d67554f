"""The default linker: a softmax over a query's candidates and NIL.

It runs in rounds. The first knows no other mention; each later one weighs a candidate's ties to what
the round before believed. A user's own model adds trees, which fit one base closely but travel badly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats
from models.forest import Forest
from models.linking import Method
from models.linking.candidates import Candidates, CandidateSources
from models.linking.coherence import Coherence
from models.linking.examples import ExampleNames
from models.linking.features import own_features
from models.linking.knowledge_base import KnowledgeBase, small_base_bonus
from models.linking.linker import Scores
from models.linking.passages import Passage

NIL_SHARE_OF_NAMES = 0.9
"""Chosen on the dev splits of the news and the places."""
NIL_SHARE_OF_TERMS = 0.25
"""A concept has many wordings, so one that is not found is mostly there under another. Set by judgement."""

Weights = Mapping[str, float]
"""A weight for each feature, by its id."""


class FeatureTable:
    """The features of a batch's candidates."""

    def __init__(self, candidates: Candidates, passages: Sequence[Passage], base: KnowledgeBase) -> None:
        self.candidates = candidates
        self.bonus = small_base_bonus(base)
        self._own = own_features(candidates, passages, base)
        self._coherence = Coherence(candidates)

    def features(self, belief: Floats) -> dict[str, Floats]:
        """Return all features by id, given the probability of each candidate so far."""
        return self._own | self._coherence.features(belief)


def weighted_sum(features: Mapping[str, Floats], weights: Weights) -> Floats:
    """Return a linear model's scores. A feature with no weight counts for nothing."""
    scores = np.zeros(len(features["bias"]))
    for name, values in features.items():
        if weight := weights.get(name):
            scores += weight * values
    return scores


@dataclass(frozen=True)
class Trees:
    """Boosted trees that correct a linear model's scores."""

    forest: Forest
    features: Sequence[str]
    """The id of each column that the forest reads."""

    def predict(self, features: Mapping[str, Floats]) -> Floats:
        return self.forest.predict(np.column_stack([features[name] for name in self.features]))


@dataclass(frozen=True)
class RankedLinker:
    """A ranker of candidates, with the model that tells whether a spotted name is meant as one."""

    rounds: Sequence[Weights]
    mention_weights: Weights
    trees: Trees | None = None
    examples: ExampleNames = field(default_factory=ExampleNames)
    nil_share: float | None = None
    """As the user's examples have it."""

    @property
    def name(self) -> Method:
        return "ranked"

    @property
    def sources(self) -> CandidateSources:
        return CandidateSources()

    def score(self, candidates: Candidates, passages: Sequence[Passage], base: KnowledgeBase) -> Scores:
        """Score each candidate by its probability."""
        belief: Floats = np.zeros(len(candidates))
        if not len(candidates):
            return Scores(belief, belief, self.nil_share_in(base))
        table = FeatureTable(candidates, passages, base)
        for weights in self.rounds:
            features = table.features(belief)
            scores = weighted_sum(features, weights) + table.bonus
            belief = candidates.softmax_with_nil(scores)
        if self.trees:
            belief = candidates.softmax_with_nil(scores + self.trees.predict(features))
        return Scores(belief, belief, self.nil_share_in(base))

    def nil_share_in(self, base: KnowledgeBase) -> float:
        """Of the mentions whose meaning is not among their candidates, the share that the base really lacks."""
        if self.nil_share is not None:
            return self.nil_share
        return NIL_SHARE_OF_TERMS if base.is_vocabulary() else NIL_SHARE_OF_NAMES
