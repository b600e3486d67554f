"""The default summarizer, which orders facts by how often people would pick them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from models.arrays import Floats
from models.graph.facts import Facts
from models.summaries import editing, weights
from models.summaries.features import EXPLANATIONS, extract
from models.summaries.ranker import Blend, Features, Ranker
from models.summaries.summarizer import Evidence, Ranking, Summarizer
from models.summaries.values import Kind

UNREADABLE_FACTOR = 0.1
"""People pick from what they can read, and ESBM shows them too little else for the ranker to learn that."""
LOWEST_SCORE = 0.001
TIE_MARGIN = 0.01
TAUGHT_FROM = 0.5
"""The share of the user's examples from which a kind of fact counts as asked for."""
REASONS_SHOWN = 3


@dataclass(frozen=True)
class Ranked:
    """The `ranked` summarizer. `editing` has a say in the base ranker's scores, but not in those of a user's own."""

    base: Callable[[], Ranker] = weights.shipped

    def rank(self, facts: Facts, evidence: Evidence) -> Ranking:
        features = extract(facts, evidence)
        blended = sum(
            share
            * (_edited(facts, evidence, features, ranker) if ranker is self.base() else ranker.score(facts, features))
            for share, ranker in self._blend(evidence)
        )
        scores = np.clip(blended, LOWEST_SCORE, 1)
        is_unnamed = (evidence.values.kinds[facts.value] == Kind.OPAQUE) & (features.columns["own_namespace"] > 0)
        scores[facts.is_long_text[facts.value] | is_unnamed] *= UNREADABLE_FACTOR
        is_taught = np.zeros(len(scores), bool)
        for _, ranker in evidence.blend:
            if ranker is not self.base():
                is_taught |= (ranker.identity(features) >= TAUGHT_FROM) & (ranker.trust(facts, features) > 0)
        return Ranking(np.lexsort((-scores, facts.entity)), scores, is_taught)

    def why(self, facts: Facts, evidence: Evidence, row: int) -> str:
        features = extract(facts, evidence)
        reasons: dict[str, float] = defaultdict(float)
        for share, ranker in self._blend(evidence):
            for feature, amount in ranker.contributions(facts, features, row):
                reasons[EXPLANATIONS[feature]] += share * amount
            if ranker is self.base():
                for reason, amount in _edits(facts, evidence, features, ranker, row):
                    reasons[reason] += share * amount
        weightiest = sorted(reasons, key=lambda reason: -abs(reasons[reason]))[:REASONS_SHOWN]
        return ", ".join(f"{reasons[reason]:+.2f} {reason}" for reason in weightiest)

    def _blend(self, evidence: Evidence) -> Blend:
        return evidence.blend or [(1.0, self.base())]


def _stages(facts: Facts, evidence: Evidence, features: Features, ranker: Ranker) -> Iterator[tuple[str, Floats]]:
    """The scores after each stage of editing, with what `why` calls that stage."""
    prior = np.prod(list(editing.prior_odds(facts, evidence).values()), axis=0)
    scores = np.maximum(ranker.score(facts, features, prior), LOWEST_SCORE)
    # In a short description several facts score 1, and their odds still order them.
    scores *= 1 - TIE_MARGIN * (1 - ranker.softmax(facts, features, prior))
    yield "", scores
    scores = editing.prefer_borne_out_values(facts, evidence, scores, ranker.trust(facts, features))
    yield "how far the value is borne out", scores
    scores = editing.raise_key_facts(facts, evidence, scores)
    yield "the key facts of its standard", scores
    if not evidence.standalone:
        yield "variety on the card", editing.diversify(facts, evidence, scores)


def _edited(facts: Facts, evidence: Evidence, features: Features, ranker: Ranker) -> Floats:
    *_, (_, scores) = _stages(facts, evidence, features, ranker)
    return scores


def _edits(
    facts: Facts, evidence: Evidence, features: Features, ranker: Ranker, row: int
) -> Iterator[tuple[str, float]]:
    """How far each part of editing moves one fact's score."""
    unedited = ranker.score(facts, features)[row]
    for reason, odds in editing.prior_odds(facts, evidence).items():
        yield reason, ranker.score(facts, features, odds)[row] - unedited
    for (_, before), (reason, after) in pairwise(_stages(facts, evidence, features, ranker)):
        yield reason, after[row] - before[row]


SUMMARIZER: Summarizer = Ranked()
