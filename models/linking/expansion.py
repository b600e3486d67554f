"""The paper's ranking: KL divergence from an expanded query model to each entry's model.

Scores are minus the divergence less that to the collection's model, so 0 is "no better than any entry".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from models.arrays import Floats, Ints, kernel, owners_of, spans, starts_of
from models.linking.candidates import Candidates
from models.linking.entries import EntityType, Match
from models.linking.passages import Passage
from models.text.words import BUCKETS, bucket, words


@dataclass(frozen=True)
class Expansion:
    candidates: Literal["q", "q+l", "q+g", "q+l+g"] = "q+l+g"
    query_model: Literal["original", "local", "global", "combined"] = "combined"
    local: Literal["words", "entities"] = "entities"
    position: bool = True
    entry_text: bool = False
    alpha: float = 0.4
    beta: float = 0.5
    mu: float = 2500.0
    sigma: float = 100.0
    threshold: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.alpha <= 1 and 0 <= self.beta <= 1 and self.mu > 0 and self.sigma > 0):
            raise ValueError("alpha and beta lie between 0 and 1; mu and sigma are positive")

    def matches(self) -> Sequence[int]:
        """Redirects, aliases and the rest are the world knowledge that the paper takes from Wikipedia."""
        return tuple(Match) if "g" in self.candidates else (Match.TITLE, Match.SHORT_TITLE)

    def mixture(self) -> tuple[float, float, float]:
        """The weights of the original, the local and the global model."""
        beta = {"local": 1.0, "global": 0.0}.get(self.query_model, self.beta)
        alpha = 1.0 if self.query_model == "original" else self.alpha
        return alpha, (1 - alpha) * beta, (1 - alpha) * (1 - beta)


class WordModels(NamedTuple):
    """Model `m` has words `starts[m]:starts[m + 1]`, with weights that need not sum to 1."""

    starts: Ints
    buckets: Ints
    weights: Floats
    of_query: Ints


@kernel
def _expected_gains(
    starts: Ints, buckets: Ints, weights: Floats, models: Ints, owners: Ints, entry_words: Ints, gains: Floats
) -> Floats:
    """For each candidate, its words' gains weighted by its query's model. `models` and `owners` are sorted."""
    table = np.zeros(BUCKETS, np.float32)
    expected = np.zeros(len(models))
    current, total = -1, 1.0
    for item, candidate in enumerate(owners):
        if models[candidate] != current:
            if current >= 0:
                table[buckets[starts[current] : starts[current + 1]]] = 0
            current, total = models[candidate], 1e-12
            for word in range(starts[current], starts[current + 1]):
                table[buckets[word]] += weights[word]
                total += weights[word]
        expected[candidate] += table[entry_words[item]] * gains[item] / total
    return expected


class EntryModels:
    """Under Dirichlet smoothing, only the words that an entry has set it apart from the collection."""

    def __init__(self, candidates: Candidates, background: Floats, with_text: bool, mu: float) -> None:
        self._candidates = candidates
        parts = [candidates.ragged(name, np.int32) for name in ("title_words", "text_words")[: 1 + with_text]]
        codes, counts = np.unique(
            np.concatenate([owners * BUCKETS + items for owners, items in parts]), return_counts=True
        )
        self._owners, self._words = np.divmod(codes, BUCKETS)
        self._gains = np.log1p(counts / (mu * background[self._words]))
        self.length_cost = np.log1p(np.bincount(self._owners, counts, len(candidates.entry)) / mu)

    def gain(self, models: WordModels) -> Floats:
        of_candidate = models.of_query[self._candidates.query]
        return _expected_gains(*models[:3], of_candidate, self._owners, self._words, self._gains)


def name_models(names: Sequence[str]) -> WordModels:
    lists = [list(map(bucket, words(name))) for name in names]
    buckets = np.array([each for found in lists for each in found], np.int32)
    return WordModels(
        starts_of(np.array(list(map(len, lists)), np.int64)), buckets, np.ones(len(buckets)), np.arange(len(names))
    )


def global_titles(candidates: Candidates) -> list[str]:
    """The title that each query's name redirects to, or else that of its best-known meaning."""
    titles = [query.name for query in candidates.queries]
    is_first = np.arange(len(candidates.entry)) == candidates.starts[candidates.query]
    for row in (
        *np.flatnonzero(is_first & (candidates.has(Match.SURNAME) == 0)),
        *np.flatnonzero(candidates.has(Match.REDIRECT)),
    ):
        titles[candidates.query[row]] = candidates.entries[candidates.entry[row]].title
    return titles


def local_models(
    candidates: Candidates, passages: Sequence[Passage], entities_only: bool, sigma: float | None
) -> WordModels:
    """The document's words or names; with `sigma`, weighted by a Gaussian of their distance from a mention."""
    word_starts = starts_of(np.array([len(passage.words) for passage in passages], np.int64))
    text_starts = starts_of(np.array([len(passage.text) + 1 for passage in passages], np.int64))
    offsets = np.concatenate(
        [passage.word_starts + start for passage, start in zip(passages, text_starts, strict=False)]
    )
    buckets = np.concatenate([passage.buckets for passage in passages])
    kept = np.arange(len(buckets))
    if entities_only:
        runs = [
            (start + a, start + b)
            for passage, start in zip(passages, text_starts.tolist(), strict=False)
            for a, b in passage.runs
        ]
        firsts, ends = np.searchsorted(offsets, np.array(runs, np.int64).reshape(-1, 2)).T
        kept = spans(firsts, ends - firsts)
    documents = np.array([query.document for query in candidates.queries], np.int64)
    if sigma is None:
        return WordModels(np.searchsorted(kept, word_starts), buckets[kept], np.ones(len(kept)), documents)
    query_starts = starts_of(np.array([len(query.spans) for query in candidates.queries], np.int64))
    document = documents[owners_of(query_starts)]
    centres = np.searchsorted(
        offsets, text_starts[document] + [start for query in candidates.queries for start, _ in query.spans]
    )
    firsts = np.searchsorted(kept, np.maximum(centres - 3 * sigma, word_starts[document]))
    sizes = np.searchsorted(kept, np.minimum(centres + 3 * sigma, word_starts[document + 1])) - firsts
    near = kept[spans(firsts, sizes)]
    weights = np.exp(-0.5 * ((near - np.repeat(centres, sizes)) / sigma) ** 2)
    return WordModels(starts_of(sizes)[query_starts], buckets[near], weights, np.arange(len(documents)))


def query_models(candidates: Candidates, passages: Sequence[Passage], how: Expansion) -> list[tuple[float, WordModels]]:
    original = name_models([query.name for query in candidates.queries])
    local = local_models(candidates, passages, how.local == "entities", how.sigma if how.position else None)
    return list(zip(how.mixture(), (original, local, name_models(global_titles(candidates))), strict=True))


def score(candidates: Candidates, passages: Sequence[Passage], background: Floats, how: Expansion) -> Floats:
    """Minus infinity for a candidate of another sort than its mention."""
    entries = EntryModels(candidates, background, how.entry_text, how.mu)
    scores = (
        sum(weight * entries.gain(models) for weight, models in query_models(candidates, passages, how))
        - entries.length_cost
    )
    wanted, sorts = (
        np.array([query.entity_type for query in candidates.queries], int)[candidates.query],
        candidates.column("entity_type"),
    )
    return np.where((wanted != sorts) & (wanted != EntityType.UNKNOWN) & (sorts != EntityType.UNKNOWN), -np.inf, scores)


def expanded_queries(
    candidates: Candidates, passages: Sequence[Passage], how: Expansion, limit: int
) -> list[dict[str, float]]:
    """Each query's most probable words."""
    texts = (*(passage.text for passage in passages), *(entry.title for entry in candidates.entries))
    spelled = {bucket(word): word for text in texts for word in words(text)}
    found: list[dict[str, float]] = [{} for _ in candidates.queries]
    for share, models in query_models(candidates, passages, how):
        for model, probabilities in zip(models.of_query, found, strict=True):
            own = slice(models.starts[model], models.starts[model + 1])
            for word, weight in zip(
                models.buckets[own].tolist(), (models.weights[own] / models.weights[own].sum()).tolist(), strict=True
            ):
                probabilities[spelled.get(word, "?")] = probabilities.get(spelled.get(word, "?"), 0.0) + share * weight
    return [dict(sorted(each.items(), key=lambda pair: -pair[1])[:limit]) for each in found]
