"""What ES-LDA has learned: counts that documents can be added to and taken out of.

Memory grows with the distinct pairs of predicate and object, not with the documents.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints, empty_field, owners_of, positions_in, starts_of
from models.eslda import kernels
from models.eslda.documents import Documents, concatenate

Inference = Literal["cvb0", "gibbs"]

# The paper's priors. α is `ALPHA_TOTAL` divided by the number of predicates.
ALPHA_TOTAL = 50
BETA = 0.01
# With these, CVB0 agrees with Gibbs as well as two chains agree, on the DBpedia and Wikidata samples.
LEARNING_SWEEPS = {"cvb0": 30, "gibbs": 1000}
FOLD_IN_SWEEPS = {"cvb0": 10, "gibbs": 500}

# Counts are multiples of this, so sums are exact and a share can be taken out without a trace.
_GRAIN = 1 / 64

SHARE = np.dtype([("word", "<i8"), ("topic", "<i4"), ("count", "<f4"), ("weight", "<i4"), ("prior", "<i4")])
"""A row of what one document added to the model. A token's own pair has its weight and prior; others have 0."""


@dataclass(frozen=True)
class Model:
    """The counts of pairs of a word (an object) and a topic (a predicate).

    Pairs are sorted by word and topic; word `w` has pairs `word_starts[w]:word_starts[w + 1]`.
    """

    topics: list[str] = field(default_factory=list)
    words: Ints = empty_field(np.int64)
    priors: Ints = empty_field(np.int32)
    word_starts: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    pair_topics: Ints = empty_field(np.int32)
    counts: Floats = empty_field(np.float64)
    support: Ints = empty_field(np.int32)
    """How many triples have each pair."""

    @cached_property
    def topic_support(self) -> Floats:
        """How many triples have each topic's predicate."""
        return np.bincount(self.pair_topics, self.support, len(self.topics)).astype(np.float64)

    @cached_property
    def topics_in_use(self) -> int:
        """The paper's R. A predicate whose triples have all gone keeps its number, but does not count."""
        return max(int(np.count_nonzero(self.topic_support)), 1)

    @property
    def alpha(self) -> float:
        """The paper's α, the prior on a document's topics."""
        return ALPHA_TOTAL / self.topics_in_use

    @cached_property
    def pair_mass(self) -> Floats:
        """The numerator of φ."""
        seen_prior = np.repeat(self.priors, np.diff(self.word_starts))
        return self.counts + BETA * np.where(self.support > 0, seen_prior, 1)

    @cached_property
    def topic_mass(self) -> Floats:
        """The denominator of φ: every word has Λ = 1 under a predicate that it was not seen with."""
        return self.unseen_mass + np.bincount(self.pair_topics, self.pair_mass - BETA, len(self.topics))

    @property
    def unseen_mass(self) -> float:
        """The denominator of φ for a topic that has no counts."""
        return BETA * max(len(self.words), 1)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.topics)}

    def number_topics(self, documents: Documents) -> tuple[list[str], Ints]:
        """This model's topics followed by the new ones, and each token's observed topic among them."""
        new = [name for name in documents.topics if name not in self._numbers]
        numbers = self._numbers | dict(zip(new, range(len(self.topics), len(self.topics) + len(new)), strict=True))
        renumbered = np.array([numbers[name] for name in documents.topics], np.int32)
        return self.topics + new, renumbered[documents.observed]

    def top_words(self, topic: str, limit: int) -> list[tuple[int, float]]:
        """The keys of a predicate's most probable objects, with their φ."""
        number = self._numbers.get(topic, -1)
        pairs = np.flatnonzero((self.pair_topics == number) & (self.support > 0))
        best = pairs[np.argsort(-self.pair_mass[pairs], kind="stable")[:limit]]
        words = self.words[np.searchsorted(self.word_starts, best, side="right") - 1]
        phi = self.pair_mass[best] / self.topic_mass[self.pair_topics[best]]
        return list(zip(words.tolist(), phi.tolist(), strict=True))


class Slots(NamedTuple):
    """The predicates that each token may take, with their masses. `kernels` explains the arrays."""

    first_pair: Ints
    starts: Ints
    observed: Ints
    pair_topics: Ints
    pair_mass: Floats
    topic_mass: Floats


def infer(inference: Inference, documents: Documents, slots: Slots, alpha: float, sweeps: int, alone: bool) -> Floats:
    """Return the expected count in each slot. A document's random numbers depend on its key alone."""
    arguments = (
        documents.starts,
        slots.first_pair,
        slots.starts,
        documents.weights,
        slots.observed,
        slots.pair_topics,
        slots.pair_mass.copy(),
        slots.topic_mass.copy(),
        alpha,
        sweeps,
        alone,
    )
    return kernels.gibbs(*arguments, documents.keys) if inference == "gibbs" else kernels.cvb0(*arguments)


def learn(
    model: Model, documents: Documents, retired: NDArray[Any], inference: Inference = "cvb0", sweeps: int | None = None
) -> tuple[Model, list[bytes]]:
    """Take the `retired` share rows out of `model`, and add `documents`.

    Returns the new model and each document's share, as the bytes of its rows.
    From an empty model, this is the batch fit.
    """
    topics, observed_topics = model.number_topics(documents)
    base = _with_pairs(model, topics, documents, observed_topics, retired)
    # A pair that no triple has any more may still hold other documents' counts, but takes no new ones.
    live = np.flatnonzero(base.support > 0)
    live_starts = np.searchsorted(live, base.word_starts)
    word_numbers = np.searchsorted(base.words, documents.words)
    first_pair = live_starts[word_numbers]
    slot_starts = starts_of(live_starts[word_numbers + 1] - first_pair)
    codes = (owners_of(base.word_starts) * len(topics) + base.pair_topics)[live]
    observed = (np.searchsorted(codes, word_numbers * len(topics) + observed_topics) - first_pair).astype(np.int32)
    candidates = Slots(first_pair, slot_starts, observed, base.pair_topics[live], base.pair_mass[live], base.topic_mass)
    expected = infer(inference, documents, candidates, base.alpha, sweeps or LEARNING_SWEEPS[inference], alone=False)

    is_observed = np.zeros(len(expected), bool)
    is_observed[slot_starts[:-1] + observed] = True
    slots = np.flatnonzero(is_observed | (expected > _GRAIN / 2))
    tokens = np.searchsorted(slot_starts, slots, side="right") - 1
    pairs = live[first_pair[tokens] + slots - slot_starts[tokens]]
    rows = np.empty(len(slots), SHARE)
    rows["word"], rows["topic"] = documents.words[tokens], base.pair_topics[pairs]
    rows["count"] = np.round(expected[slots] / _GRAIN) * _GRAIN
    rows["weight"] = np.where(is_observed[slots], documents.weights[tokens], 0)
    rows["prior"] = np.where(is_observed[slots], documents.priors[tokens], 0)
    counts = base.counts + np.bincount(pairs, rows["count"], len(base.counts))
    learned = Model(topics, base.words, base.priors, base.word_starts, base.pair_topics, counts, base.support)
    bounds, data = (np.searchsorted(tokens, documents.starts) * SHARE.itemsize).tolist(), rows.tobytes()
    return learned, [data[start:end] for start, end in itertools.pairwise(bounds)]


def documents_of(model: Model, shares: Mapping[int, bytes]) -> Documents:
    """The documents that these shares of `model` were made from."""
    rows = np.frombuffer(b"".join(shares.values()), SHARE)
    tokens = np.flatnonzero(rows["weight"])
    ends = starts_of(np.fromiter(map(len, shares.values()), np.int64)) // SHARE.itemsize
    used, observed = np.unique(rows["topic"][tokens], return_inverse=True)
    words, weights, priors = (rows[name][tokens] for name in ("word", "weight", "prior"))
    topics = [model.topics[number] for number in used]
    keys, starts = np.fromiter(shares, np.int64), np.searchsorted(tokens, ends)
    return Documents(keys, starts, topics, words, observed, weights, priors, np.full(len(tokens), -1))


def _with_pairs(
    model: Model, topics: list[str], documents: Documents, observed_topics: Ints, retired: NDArray[Any]
) -> Model:
    """`model` less what is retired, with the pairs that `documents` show but not yet their counts."""
    added = len(documents.words)
    model_words = np.repeat(model.words, np.diff(model.word_starts))
    words, numbers = np.unique(np.concatenate([model_words, retired["word"], documents.words]), return_inverse=True)
    width = max(len(topics), 1)
    all_topics = np.concatenate([model.pair_topics, retired["topic"], observed_topics])
    codes, pairs = np.unique(numbers * width + all_topics, return_inverse=True)
    counts = np.bincount(pairs, np.concatenate([model.counts, -retired["count"], np.zeros(added)]))
    support = np.bincount(pairs, np.concatenate([model.support, -np.sign(retired["weight"]), np.ones(added)]))
    kept = (support > 0) | (counts > 0)
    kept_numbers, sizes = np.unique(codes[kept] // width, return_counts=True)
    words = words[kept_numbers]
    priors = np.zeros(len(words), np.int32)
    np.maximum.at(priors, np.searchsorted(words, documents.words), documents.priors)
    unmentioned = priors == 0
    priors[unmentioned] = model.priors[positions_in(model.words, words[unmentioned])]
    return Model(
        topics,
        words,
        priors,
        starts_of(sizes),
        (codes[kept] % width).astype(np.int32),
        counts[kept].astype(np.float64),
        support[kept].astype(np.int32),
    )


def update(
    model: Model, kept: Mapping[int, bytes], documents: Documents, inference: Inference
) -> tuple[Model, dict[int, bytes]]:
    """Infer anew over `documents` and those behind the `kept` shares, which gives exactly the batch fit.

    `learn` on top of `model` is cheaper, but leaves old documents in the mode that they first fell into.
    """
    corpus = concatenate([documents_of(model, kept), documents])
    learned, shares = learn(Model(), corpus, np.zeros(0, SHARE), inference)
    return learned, dict(zip(corpus.keys.tolist(), shares, strict=True))
