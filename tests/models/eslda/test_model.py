import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.arrays import starts_of
from models.eslda.documents import Documents
from models.eslda.fold_in import fold_in
from models.eslda.model import BETA, SHARE, Model, learn

NOTHING = np.zeros(0, SHARE)


def to_documents(corpus):
    """`corpus` has, for each document, tuples of predicate, word and how many categories the word has."""
    tokens = [token for document in corpus for token in document]
    topics = sorted({topic for topic, _, _ in tokens})
    words, categories = (
        np.array([token[place] for token in tokens], kind) for place, kind in ((1, np.int64), (2, np.int32))
    )
    return Documents(
        np.array([hash(tuple(word for _, word, _ in document)) for document in corpus], np.int64),
        starts_of(np.array(list(map(len, corpus)), np.int64)),
        topics,
        words,
        np.array([topics.index(topic) for topic, _, _ in tokens], np.int32),
        1 + categories,
        np.maximum(categories, 1),
        np.arange(len(tokens)),
    )


def counts_of(model):
    words = np.repeat(model.words, np.diff(model.word_starts))
    return {
        (model.topics[topic], word): count
        for word, topic, count in zip(words.tolist(), model.pair_topics, model.counts, strict=True)
    }


def exact_counts(corpus):
    """The posterior mean of n(r, o), by summing the collapsed joint probability over all assignments."""
    prior = {(topic, word): max(categories, 1) for document in corpus for topic, word, categories in document}
    topics, words = {topic for topic, _ in prior}, {word for _, word in prior}
    tokens = [(d, word) for d, document in enumerate(corpus) for _, word, c in document for _ in range(1 + c)]
    alpha, total, expected = 50 / len(topics), 0.0, Counter()

    def rising(start, steps):
        return math.prod(start + step for step in range(steps))

    for choice in itertools.product(*([topic for topic in topics if (topic, word) in prior] for _, word in tokens)):
        pairs = Counter((topic, word) for topic, (_, word) in zip(choice, tokens, strict=True))
        weight = math.prod(rising(BETA * prior[pair], count) for pair, count in pairs.items())
        weight *= math.prod(
            rising(alpha, n) for n in Counter(zip(choice, (d for d, _ in tokens), strict=True)).values()
        )
        for topic, count in Counter(choice).items():
            weight /= rising(BETA * sum(prior.get((topic, word), 1) for word in words), count)
        total += weight
        expected.update({pair: weight * count for pair, count in pairs.items()})
    return {pair: weight / total for pair, weight in expected.items()}


def test_the_sampler_agrees_with_exact_enumeration():
    corpus = [
        [("a", 1, 0), ("b", 2, 2)],
        [("b", 1, 0), ("a", 3, 1), ("c", 2, 2)],
        [("c", 1, 0), ("b", 4, 0), ("c", 5, 0)],
    ]
    model, _ = learn(Model(), to_documents(corpus), NOTHING, "gibbs", 3_000_000)
    assert counts_of(model) == pytest.approx(exact_counts(corpus), abs=0.12)


def themed_corpus(size, seed=0):
    """Sixty predicates with words of their own, and a few words that several share."""
    chance = np.random.default_rng(seed)

    def token(topic):
        word = int(chance.integers(8)) + (1000 + topic // 3 * 8 if chance.random() < 0.15 else topic * 8)
        return f"p{topic}", word, word % 7

    return [
        [token(int(topic)) for topic in chance.choice(60, 14, replace=False) for _ in range(chance.integers(1, 4))]
        for _ in range(size)
    ]


def shared_of_top_five(documents, first, second):
    def top(theta, rows):
        return set(
            sorted(
                set(documents.observed[rows]), key=dict(zip(documents.observed[rows], -theta[rows], strict=True)).get
            )[:5]
        )

    spans = [slice(*pair) for pair in itertools.pairwise(documents.starts)]
    return np.mean([len(top(first, rows) & top(second, rows)) for rows in spans])


def test_cvb0_agrees_with_gibbs_and_streaming_with_a_batch():
    corpus = themed_corpus(300)
    documents = to_documents(corpus)
    batch = fold_in(learn(Model(), documents, NOTHING)[0], documents).theta
    sampled = fold_in(learn(Model(), documents, NOTHING, "gibbs")[0], documents, "gibbs").theta
    streamed = Model()
    for part in range(10):
        streamed, _ = learn(streamed, to_documents(corpus[part::10]), NOTHING)
    assert shared_of_top_five(documents, batch, sampled) >= 4.5
    assert shared_of_top_five(documents, batch, fold_in(streamed, documents).theta) >= 4.5
    assert shared_of_top_five(documents, batch, np.random.default_rng(0).random(len(batch))) < 2.5


corpora = st.lists(
    st.lists(st.tuples(st.sampled_from("abcd"), st.integers(1, 6)).map(lambda t: (*t, t[1] % 3)), max_size=5),
    max_size=5,
)


@given(corpora, corpora)
def test_a_share_can_be_taken_out_without_a_trace(first, second):
    before, _ = learn(Model(), to_documents(first), NOTHING)
    grown, shares = learn(before, to_documents(second), NOTHING)
    assert grown.counts.sum() == pytest.approx(sum(1 + c for each in first + second for _, _, c in each), abs=0.5)
    after, _ = learn(grown, to_documents([]), np.frombuffer(b"".join(shares), SHARE))
    assert counts_of(after) == counts_of(before)
    assert after.support.tolist() == before.support.tolist()


@pytest.mark.parametrize("inference", ["cvb0", "gibbs"])
@given(corpora, corpora)
def test_fold_in_takes_anything_and_ignores_the_batch(inference, known, new):
    model, _ = learn(Model(), to_documents(known), NOTHING)
    together = fold_in(model, to_documents(new), inference)
    alone = [theta for document in new for theta in fold_in(model, to_documents([document]), inference).theta]
    assert together.theta.tolist() == alone
    assert ((together.phi > 0) & (together.phi <= 1)).all()
