import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.digests import DigestOptions, coverage, pca
from models.digests.sentences import Budget, to_sentences

WORDNET = Path("/usr/share/wordnet")
PIECES = ["The", "storm", "came.", "of", "Port", "港", "!", "\n\n", "7"]


def by_coverage(sentences, budget):
    return coverage.choose(sentences, budget, DigestOptions())


def by_pca(sentences, budget):
    return pca.choose_by_keywords(sentences, budget, objects={})


def test_action_words_gain_the_weight_of_their_objects_as_in_the_papers_example(needs):
    needs(WORDNET)
    text = (
        "Today broke fire in Delhi. The fire caused mass destruction of goods. The authority arrives at the fire soon."
    )
    sentences = to_sentences([text], "en")
    objects = pca.objects_of_actions(sentences, WORDNET)
    assert objects == {"broke": {"fire"}, "destruct": {"mass"}, "arriv": {"author"}}
    terms, plain = pca.vector_space(sentences, {})
    _, semantic = pca.vector_space(sentences, objects)
    assert semantic[terms["broke"]].sum() == plain[terms["broke"]].sum() + plain[terms["fire"]].sum()


@pytest.mark.parametrize("choose", [by_coverage, by_pca])
@given(st.lists(st.lists(st.sampled_from(PIECES)).map(" ".join)), st.integers(1, 30))
def test_digests_are_verbatim_distinct_and_within_the_budget(choose, texts, words):
    if sentences := to_sentences(texts, "en"):
        chosen = [sentences[number] for number in choose(sentences, Budget(words, math.inf))]
        assert all(sentence.text in texts[sentence.document] for sentence in chosen)
        assert len({sentence.text for sentence in chosen}) == len(chosen)
        assert sum(len(sentence.text.split()) for sentence in chosen) <= words
