"""Word distributions of entries, names and contexts, and how well an entry's explains another's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints, kernel, owners_of, spans, starts_of
from models.linking.candidates import Candidates
from models.linking.passages import Passage
from models.text.words import BUCKETS, bucket, words


class WordModels(NamedTuple):
    """Model `m` has the words `starts[m]:starts[m + 1]`, with weights that need not sum to 1."""

    starts: Ints
    buckets: Ints
    weights: Floats
    of_query: Ints
    """For each query, the number of its model."""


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
    """The candidates' models. Under Dirichlet smoothing, only an entry's own words set it apart from the base."""

    def __init__(self, candidates: Candidates, background: Floats, with_text: bool, mu: float) -> None:
        self._candidates = candidates
        parts = [candidates.items("title_words")]
        if with_text:
            parts.append(candidates.items("text_words"))
        codes = np.concatenate([owners * BUCKETS + buckets for owners, buckets in parts])
        distinct, counts = np.unique(codes, return_counts=True)
        self._owners, self._words = np.divmod(distinct, BUCKETS)
        self._gains = np.log1p(counts / (mu * background[self._words]))
        self.length_cost = np.log1p(np.bincount(self._owners, counts, len(candidates)) / mu)

    def gain(self, models: WordModels) -> Floats:
        """For each candidate, how much better than the whole base its words explain its query's model."""
        of_candidate = models.of_query[self._candidates.query]
        return _expected_gains(
            models.starts, models.buckets, models.weights, of_candidate, self._owners, self._words, self._gains
        )


def name_models(names: Sequence[str]) -> WordModels:
    """Make a model of the words of each name."""
    by_name = [list(map(bucket, words(name))) for name in names]
    buckets = np.array([word for name in by_name for word in name], np.int32)
    starts = starts_of(np.array(list(map(len, by_name)), np.int64))
    return WordModels(starts, buckets, np.ones(len(buckets)), np.arange(len(names)))


def local_models(
    candidates: Candidates, passages: Sequence[Passage], names_only: bool, sigma: float | None
) -> WordModels:
    """Make models of each document's words or names. With `sigma`, a word fades with its distance from a mention."""
    first_words = starts_of(np.array([len(passage.words) for passage in passages], np.int64))
    text_starts = starts_of(np.array([len(passage.text) + 1 for passage in passages], np.int64))
    buckets = np.concatenate([passage.buckets for passage in passages])
    documents = np.array([query.document for query in candidates.queries], np.int64)
    kept = np.arange(len(buckets))
    if not names_only and sigma is None:
        return WordModels(first_words, buckets, np.ones(len(buckets)), documents)

    placed = list(zip(passages, text_starts[:-1].tolist(), strict=True))
    offsets = np.concatenate([np.array(passage.word_starts, np.int64) + start for passage, start in placed])
    if names_only:
        runs = np.concatenate([np.array(passage.runs, np.int64).reshape(-1, 2) + start for passage, start in placed])
        firsts, ends = np.searchsorted(offsets, runs).T
        kept = spans(firsts, ends - firsts)
    if sigma is None:
        return WordModels(np.searchsorted(kept, first_words), buckets[kept], np.ones(len(kept)), documents)

    first_mentions = starts_of(np.array([len(query.spans) for query in candidates.queries], np.int64))
    document = documents[owners_of(first_mentions)]
    mention_starts = np.array([start for query in candidates.queries for start, _ in query.spans], np.int64)
    centres = np.searchsorted(offsets, text_starts[document] + mention_starts)
    firsts = np.searchsorted(kept, np.maximum(centres - 3 * sigma, first_words[document]))
    sizes = np.searchsorted(kept, np.minimum(centres + 3 * sigma, first_words[document + 1])) - firsts
    near = kept[spans(firsts, sizes)]
    weights = np.exp(-0.5 * ((near - np.repeat(centres, sizes)) / sigma) ** 2)
    return WordModels(starts_of(sizes)[first_mentions], buckets[near], weights, np.arange(len(documents)))
