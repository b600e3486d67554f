import random

import numpy as np
import pytest

from models.topics import lda


def test_lda_recovers_planted_topics_and_grows():
    def bags(topics):
        return [
            [f"w{topic}_{generator.randrange(10)}" for topic in generator.sample(topics, 2) for _ in range(10)]
            for _ in range(300)
        ]

    generator = random.Random(0)
    first = bags(range(4))
    model = lda.extend_vocabulary(lda.TopicModel(), first, 4)
    model = lda.fit(model, model.encode(first))
    assert sorted("".join({word[1] for word in model.top_words(topic, 10)}) for topic in range(4)) == list("0123")
    later = [[*bag, "novel"] for bag in bags(range(4))]
    model = lda.extend_vocabulary(model, later, 4)
    model = lda.fit(model, model.encode(later))
    assert model.counts.sum() == pytest.approx(300 * 20 + 300 * 21, rel=1e-3)
    theta = model.fold_in(model.encode([["w0_1", "w0_2", "unknown"], []]))
    assert theta[0].max() > 0.8
    assert theta[1] == pytest.approx(np.full(4, 0.25))
