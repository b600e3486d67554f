"""The default summarizer, which orders facts by how often people would pick them."""

from collections import defaultdict

import numpy as np

from models.graph.facts import Facts
from models.summaries import weights
from models.summaries.features import EXPLANATIONS, extract
from models.summaries.ranker import Blend
from models.summaries.summarizer import Evidence, Ranking, Summarizer
from models.summaries.values import Kind

UNREADABLE_FACTOR = 0.1
"""People pick from what they can read, and ESBM shows them too little else for the ranker to learn that."""
LOWEST_SCORE = 0.001
REASONS_SHOWN = 3


class Ranked:
    """The `ranked` summarizer."""

    def rank(self, facts: Facts, evidence: Evidence) -> Ranking:
        features, values = extract(facts, evidence), evidence.values
        blended = sum(share * ranker.score(facts, features) for share, ranker in _blend(evidence))
        scores = np.clip(blended, LOWEST_SCORE, 1)
        is_unnamed = (values.kinds[facts.value] == Kind.OPAQUE) & (features.columns["own_namespace"] > 0)
        scores[facts.is_long_text[facts.value] | is_unnamed] *= UNREADABLE_FACTOR
        return Ranking(np.lexsort((-scores, facts.entity)), scores)

    def why(self, facts: Facts, evidence: Evidence, row: int) -> str:
        features = extract(facts, evidence)
        reasons: dict[str, float] = defaultdict(float)
        for share, ranker in _blend(evidence):
            for feature, amount in ranker.contributions(facts, features, row):
                reasons[EXPLANATIONS[feature]] += share * amount
        weightiest = sorted(reasons, key=lambda reason: -abs(reasons[reason]))[:REASONS_SHOWN]
        return ", ".join(f"{reasons[reason]:+.2f} {reason}" for reason in weightiest)


def _blend(evidence: Evidence) -> Blend:
    return evidence.blend or [(1.0, weights.shipped())]


SUMMARIZER: Summarizer = Ranked()
