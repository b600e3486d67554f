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

MAX_WORDS = 60_000

# Chosen by held-out perplexity on DBpedia's entities (`benchmarks.lda`).
BETA = 0.01
FIRST_BETA = 0.3
"""Smoothing starts high and falls to `BETA`, so that words can still change topics in early sweeps."""
EPOCHS = 2
SWEEPS = 10


class Corpus(NamedTuple):
    """Documents in CSR form: where each starts, its distinct words, and how often it has each."""

    starts: Ints
    words: Ints
    counts: Floats


@dataclass(frozen=True)
class TopicModel:
    """The expected count of each word (rows) in each topic. Its size does not grow with the number of documents."""

    words: list[str] = field(default_factory=list)
    counts: Floats = field(default_factory=lambda: np.zeros((0, 1), np.float32))

    @property
    def alpha(self) -> float:
        """The Dirichlet prior on each topic of a document."""
        return min(0.1, 5 / self.counts.shape[1])

    @cached_property
    def phi(self) -> Floats:
        """The probability of each word (rows) in each topic."""
        smoothed: Floats = self.counts + np.float32(BETA)
        smoothed /= smoothed.sum(axis=0)
        return smoothed

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def encode(self, bags: Sequence[Sequence[str]]) -> Corpus:
        """Turn bags of words into a corpus, leaving out the words that the model does not know."""
        numbers = np.fromiter(map(self._numbers.get, chain.from_iterable(bags), repeat(-1)), np.int64)
        documents = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
        width = max(len(self.words), 1)
        cells, counts = np.unique((documents * width + numbers)[numbers >= 0], return_counts=True)
        starts = np.searchsorted(cells, np.arange(len(bags) + 1) * width)
        return Corpus(starts, (cells % width).astype(np.int32), counts.astype(np.float32))

    def fold_in(self, corpus: Corpus, passes: int = 2) -> Floats:
        """Infer θ, the share of each topic in each document, without changing the model."""
        return kernels.fold_in(*corpus, self.phi, self.alpha, passes)

    def top_words(self, topic: int, limit: int) -> list[str]:
        """Return the words that are probable in a topic, and more so than elsewhere."""
        counts = self.counts[:, topic]
        share_in_topic = counts / (self.counts.sum(axis=1) + 1e-9)
        # A word that all entities have, such as the name of a table's column, is spread as the topics are.
        expected = counts.sum() / (self.counts.sum() + 1e-9)
        own_counts = np.where(share_in_topic >= min(1.5 * expected, 0.9), counts, 0)
        if (own_counts > 0.5).any():  # a topic with no words of its own keeps the common ones
            counts = own_counts
        best = np.argsort(-counts * np.sqrt(share_in_topic), kind="stable")[:limit]
        return [self.words[word] for word in best if counts[word] > 0.5]


def extend_vocabulary(model: TopicModel, bags: Sequence[Sequence[str]], topics: int) -> TopicModel:
    """Return `model` with room for the new words that two or more of these bags have, up to `MAX_WORDS`."""
    frequencies = Counter(chain.from_iterable(map(set, bags)))
    unknown = sorted(frequencies.keys() - set(model.words), key=lambda word: (-frequencies[word], word))
    added = [word for word in unknown[: MAX_WORDS - len(model.words)] if frequencies[word] > 1]
    counts = np.vstack([model.counts.reshape(-1, topics), np.zeros((len(added), topics), np.float32)])
    return TopicModel(model.words + added, counts)


def fit(model: TopicModel, corpus: Corpus, sweeps: int = SWEEPS) -> TopicModel:
    """Return `model` with these documents added. A model with no counts yet first finds its topics by online EM."""
    if not len(corpus.words):
        return model
    if model.counts.any():
        guide, first_beta = model.phi, BETA
    else:
        guide, first_beta = _first_guess(model, corpus), FIRST_BETA
    counts = model.counts.copy()
    shape = len(corpus.words), kernels.KEPT_TOPICS
    kept_topics, kept_shares = np.zeros(shape, np.int16), np.zeros(shape, np.float32)
    for beta in np.geomspace(first_beta, BETA, sweeps):
        kernels.sweep(*corpus, counts, kept_topics, kept_shares, model.alpha, beta, guide)
        guide = guide[:0]  # only the first sweep has one
    return TopicModel(model.words, np.maximum(counts, 0))


def fit_thetas(bags: Sequence[Sequence[str]], topics: int) -> Floats:
    """Fit a new model to these bags, and return the share of each topic in each of them."""
    model = extend_vocabulary(TopicModel(), bags, topics)
    corpus = model.encode(bags)
    return fit(model, corpus).fold_in(corpus)


def _first_guess(model: TopicModel, corpus: Corpus) -> Floats:
    """φ by online EM. Each topic starts as a random document; from noise alone, many topics never come apart."""
    random = np.random.default_rng(0)
    counts = np.zeros_like(model.counts)
    documents = random.permutation(np.flatnonzero(np.diff(corpus.starts)))
    for topic, document in enumerate(documents[: counts.shape[1]]):
        groups = slice(corpus.starts[document], corpus.starts[document + 1])
        counts[corpus.words[groups], topic] = corpus.counts[groups]
    order = np.concatenate([random.permutation(documents) for _ in range(EPOCHS)])
    kernels.online_em(*corpus, order, counts, model.alpha, BETA)
    return TopicModel(model.words, counts * np.float32(corpus.counts.sum() / counts.sum())).phi
