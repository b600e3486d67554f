"""Latent Dirichlet allocation with fold-in, online updates and a vocabulary that grows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.topics import kernels

BETA = 0.01
MAX_WORDS = 60_000
SWEEPS = 10
FIRST_BETA = 0.3
"""Smoothing starts high and falls to `BETA`, so that words can still change topics in early sweeps."""


class Corpus(NamedTuple):
    starts: Ints
    words: Ints
    counts: Floats


@dataclass(frozen=True)
class TopicModel:
    """Memory is words times topics, whatever the number of documents."""

    words: list[str] = field(default_factory=list)
    counts: Floats = field(default_factory=lambda: np.zeros((0, 1), np.float32))

    @property
    def alpha(self) -> float:
        return min(0.1, 5 / self.counts.shape[1])

    @cached_property
    def phi(self) -> Floats:
        """A row for each word."""
        smoothed: Floats = self.counts + np.float32(BETA)
        smoothed /= smoothed.sum(axis=0)
        return smoothed

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def encode(self, bags: Sequence[Sequence[str]]) -> Corpus:
        """Unknown words are left out."""
        numbers = np.fromiter(map(self._numbers.get, chain.from_iterable(bags), repeat(-1)), np.int64)
        owners, width = np.repeat(np.arange(len(bags)), list(map(len, bags))), max(len(self.words), 1)
        codes, counts = np.unique((owners * width + numbers)[numbers >= 0], return_counts=True)
        starts = np.searchsorted(codes, np.arange(len(bags) + 1) * width)
        return Corpus(starts, (codes % width).astype(np.int32), counts.astype(np.float32))

    def fold_in(self, corpus: Corpus, passes: int = 2) -> Floats:
        return kernels.fold_in(*corpus, self.phi, self.alpha, passes)

    def top_words(self, topic: int, limit: int) -> list[str]:
        """Probable in the topic, and more so than elsewhere."""
        counts = self.counts[:, topic]
        best = np.argsort(-counts * np.sqrt(counts / (self.counts.sum(axis=1) + 1e-9)), kind="stable")[:limit]
        return [self.words[word] for word in best if counts[word] > 0.5]


def with_words_of(model: TopicModel, bags: Sequence[Sequence[str]], topics: int) -> TopicModel:
    """`model` with room for the new words that at least two of these bags have, up to `MAX_WORDS`."""
    frequencies = Counter(chain.from_iterable(map(set, bags)))
    new = sorted(frequencies.keys() - set(model.words), key=lambda word: (-frequencies[word], word))
    new = [word for word in new[: MAX_WORDS - len(model.words)] if frequencies[word] > 1]
    counts = np.vstack([model.counts.reshape(-1, topics), np.zeros((len(new), topics), np.float32)])
    return TopicModel(model.words + new, counts)


def learn(model: TopicModel, corpus: Corpus, sweeps: int = SWEEPS) -> TopicModel:
    """Add documents. A model with no counts yet first finds its topics by online EM."""
    if not len(corpus.words):
        return model
    guide = model.phi if model.counts.any() else _first_guess(model, corpus)
    counts, groups = model.counts.copy(), (len(corpus.words), kernels.KEPT)
    kept = np.zeros(groups, np.int16), np.zeros(groups, np.float32)
    for number, beta in enumerate(np.geomspace(BETA if model.counts.any() else FIRST_BETA, BETA, sweeps)):
        kernels.sweep(*corpus, counts, *kept, model.alpha, beta, guide[: 0 if number else None])
    return TopicModel(model.words, np.maximum(counts, 0))


def _first_guess(model: TopicModel, corpus: Corpus) -> Floats:
    """Each topic starts as a random document; from noise alone, many topics never come apart."""
    chance, table = np.random.default_rng(0), np.zeros_like(model.counts)
    filled = chance.permutation(np.flatnonzero(np.diff(corpus.starts)))
    for topic, document in enumerate(filled[: table.shape[1]]):
        own = slice(corpus.starts[document], corpus.starts[document + 1])
        table[corpus.words[own], topic] = corpus.counts[own]
    kernels.online_em(*corpus, np.concatenate([chance.permutation(filled) for _ in range(2)]), table, model.alpha, BETA)
    return TopicModel(model.words, table * np.float32(corpus.counts.sum() / table.sum())).phi
