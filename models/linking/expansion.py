"""The paper's linker: KL divergence from an expanded query model to each entry's model.

Scores are minus the divergence less that to the whole base's model, so 0 is "no better than any entry".
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.linking import Method
from models.linking.candidates import Candidates, CandidateSources
from models.linking.entries import EntityType
from models.linking.knowledge_base import KnowledgeBase
from models.linking.language_models import EntryModels, WordModels, local_models, name_models
from models.linking.linker import Scores
from models.linking.lookup import WHOLE_NAMES
from models.linking.names import NameMatch
from models.linking.passages import Passage
from models.text.words import bucket, words

_OWN_TITLES = frozenset({NameMatch.TITLE, NameMatch.SHORT_TITLE})


@dataclass(frozen=True)
class Expansion:
    """Query expansion (Gottipati and Jiang 2011). The fields are the paper's choices and symbols."""

    candidates: Literal["q", "q+l", "q+g", "q+l+g"] = "q+l+g"
    query_model: Literal["original", "local", "global", "combined"] = "combined"
    local: Literal["words", "entities"] = "entities"
    position: bool = True
    entry_text: bool = False
    # Chosen on the dev splits of the news and the places.
    alpha: float = 0.2
    beta: float = 0.5
    mu: float = 100.0
    sigma: float = 100.0
    threshold: float = 1.0

    def __post_init__(self) -> None:
        if not (0 <= self.alpha <= 1 and 0 <= self.beta <= 1 and self.mu > 0 and self.sigma > 0):
            raise ValueError("alpha and beta lie between 0 and 1; mu and sigma are positive")

    @property
    def name(self) -> Method:
        return "query-expansion"

    @property
    def sources(self) -> CandidateSources:
        """Redirects, aliases and the rest are the global knowledge that the paper takes from Wikipedia."""
        matches = WHOLE_NAMES if "g" in self.candidates else _OWN_TITLES
        return CandidateSources(local_names="l" in self.candidates, matches=matches, near_matches=False)

    def score(self, candidates: Candidates, passages: Sequence[Passage], base: KnowledgeBase) -> Scores:
        """Score by divergence, and rule out a candidate of another type than its mention."""
        if not len(candidates):
            return Scores(np.zeros(0), np.zeros(0))
        entries = EntryModels(candidates, base.background(), self.entry_text, self.mu)
        gains = sum(weight * entries.gain(models) for weight, models in self._query_models(candidates, passages))
        cued = candidates.of_queries([query.entity_type for query in candidates.queries])
        actual = candidates.of_entries([entry.entity_type for entry in candidates.entries])
        is_other_type = (cued != actual) & (cued != EntityType.UNKNOWN) & (actual != EntityType.UNKNOWN)
        scores = np.where(is_other_type, -np.inf, gains - entries.length_cost)
        return Scores(scores, candidates.softmax_with_nil(scores - self.threshold))

    def expanded_queries(
        self, candidates: Candidates, passages: Sequence[Passage], limit: int
    ) -> list[dict[str, float]]:
        """Return the most probable words of each query's model."""
        texts = [passage.text for passage in passages] + [entry.title for entry in candidates.entries]
        spellings = {bucket(word): word for text in texts for word in words(text)}
        expanded: list[Counter[str]] = [Counter() for _ in candidates.queries]
        for share, models in self._query_models(candidates, passages):
            for model, probabilities in zip(models.of_query, expanded, strict=True):
                own = slice(models.starts[model], models.starts[model + 1])
                weights = share * models.weights[own] / models.weights[own].sum()
                for word, weight in zip(models.buckets[own].tolist(), weights.tolist(), strict=True):
                    probabilities[spellings.get(word, "?")] += weight
        return [dict(probabilities.most_common(limit)) for probabilities in expanded]

    def _query_models(self, candidates: Candidates, passages: Sequence[Passage]) -> list[tuple[float, WordModels]]:
        """The original, the local and the global model, each with its weight."""
        alpha = 1.0 if self.query_model == "original" else self.alpha
        beta = {"local": 1.0, "global": 0.0}.get(self.query_model, self.beta)
        local = local_models(candidates, passages, self.local == "entities", self.sigma if self.position else None)
        return [
            (alpha, name_models([query.name for query in candidates.queries])),
            ((1 - alpha) * beta, local),
            ((1 - alpha) * (1 - beta), name_models(_global_titles(candidates))),
        ]


def _global_titles(candidates: Candidates) -> list[str]:
    """The title that each query's name redirects to, or else that of its best-known meaning."""
    titles = [query.name for query in candidates.queries]
    is_first = np.arange(len(candidates)) == candidates.starts[candidates.query]
    best_known = np.flatnonzero(is_first & (candidates.has(NameMatch.SURNAME) == 0))
    for row in (*best_known, *np.flatnonzero(candidates.has(NameMatch.REDIRECT))):
        titles[candidates.query[row]] = candidates.entries[candidates.entry[row]].title
    return titles
