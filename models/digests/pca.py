"""Vikas et al. 2008: principal components of a vector space in which action words have gained weight."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from models.arrays import Floats
from models.digests.sentences import Budget, Sentence
from models.text.wordnet import WordNetMissing, open_wordnet
from models.text.words import STOP_WORDS

COMPONENTS, KEYWORDS, SHORTEST = 5, 20, 5
CUE_WEIGHT, TOPIC_WEIGHT, POSITION_WEIGHT, CAPITALS_WEIGHT = 0.5, 1.0, 0.5, 0.1
_SEEDS = """appear arise arrive begin build create emerge erupt found introduce launch open propose start break
cease close collapse depart destroy destruction die disappear end fail kill remove stop vanish"""
SEEDS = frozenset(_SEEDS.split())
_CUE = re.compile(
    r"\b(in (conclusion|summary|short|this paper)|we (show|propose|present)|overall|significant|important|results?)\b",
    re.I,
)


@functools.lru_cache(maxsize=100_000)
def is_action_word(word: str, wordnet: Path | None) -> bool:
    """A word of appearing or disappearing: a seed, or a synonym of one in its commonest senses."""
    reader = open_wordnet(wordnet)
    senses = reader.synsets(word, "v")[:2] + reader.synsets(word, "n")[:1]
    forms = {word, reader.morphy(word, "v"), *(name for sense in senses for name in sense.lemma_names())}
    return not SEEDS.isdisjoint(forms)


def objects_of_actions(sentences: Sequence[Sentence], wordnet: Path | None) -> dict[str, set[str]]:
    """For each action word's stem, the stems of the nouns nearest to it. Of two, the one after it."""
    open_wordnet(wordnet)
    try:
        from textblob.en import parser
    except ImportError as error:
        raise WordNetMissing from error
    objects: dict[str, set[str]] = {}
    for each in sentences:
        actions = [
            place for place, word in enumerate(each.words) if word not in STOP_WORDS and is_action_word(word, wordnet)
        ]
        nouns = (
            [place for place, (_, tag) in enumerate(parser.find_tags(each.words)) if tag.startswith("NN")]
            if actions
            else []
        )
        for action in actions:
            if near := [(abs(noun - action - 0.1), noun) for noun in nouns if noun != action]:
                objects.setdefault(each.stems[action], set()).add(each.stems[min(near)[1]])
    return objects


def vector_space(
    sentences: Sequence[Sentence], objects: dict[str, set[str]]
) -> tuple[dict[str, int], sparse.csr_matrix]:
    """Terms by documents, or by sentences if there is one document.

    Term frequency gains from cue phrases and from a document's opening sentence, which gives its topic.
    Then each action word gains the weight of its heaviest object.
    """
    terms: dict[str, int] = {}
    is_single = sentences[0].document == sentences[-1].document
    cells = [
        (terms.setdefault(stem, len(terms)), number if is_single else each.document, 1 + extra)
        for number, each in enumerate(sentences)
        for extra in [CUE_WEIGHT * bool(_CUE.search(each.text)) + TOPIC_WEIGHT * (each.position == 0)]
        for word, stem in zip(each.words, each.stems, strict=True)
        if word not in STOP_WORDS
    ]
    rows, columns, weights = np.array(cells, np.float64).reshape(-1, 3).T
    matrix = sparse.csr_matrix(
        (weights, (rows.astype(int), columns.astype(int))), (max(len(terms), 1), int(columns.max(initial=0)) + 1)
    )
    totals = np.asarray(matrix.sum(axis=1)).ravel()
    factors = np.ones(len(totals))
    for action, nouns in objects.items():
        factors[terms[action]] += (
            max((totals[terms[noun]] for noun in nouns if noun in terms), default=0) / totals[terms[action]]
        )
    return terms, sparse.diags(factors) @ matrix


def keyword_weights(matrix: sparse.csr_matrix) -> Floats:
    """Project the whole set onto the eigen documents; the most relevant is the main topic, and gives the keywords."""
    eigen_documents, singular_values, _ = randomized_svd(matrix, min(COMPONENTS, *matrix.shape), random_state=0)
    projected = eigen_documents.T @ np.asarray(matrix.sum(axis=1)).ravel()
    main = np.argmax(np.abs(projected) / np.maximum(singular_values, 1e-9) * (singular_values > 1e-6))
    weights: Floats = np.maximum(eigen_documents[:, main] * np.sign(projected[main]), 0)
    weights[np.argsort(-weights, kind="stable")[KEYWORDS:]] = 0
    return weights / max(weights.max(), 1e-9)


def choose(sentences: Sequence[Sentence], budget: Budget, wordnet: Path | None, with_actions: bool = True) -> list[int]:
    terms, matrix = vector_space(sentences, objects_of_actions(sentences, wordnet) if with_actions else {})
    weights = keyword_weights(matrix)
    last = {each.document: each.position for each in sentences}

    def score(each: Sentence) -> float:
        keywords = sum(weights[terms[stem]] for stem in set(each.stems) if stem in terms)
        place = 1.0 if each.position == 0 else 0.5 * (each.position == last[each.document])
        capitals = min(sum(word[0].isupper() for word in each.text.split()[1:]), 3)
        return float(keywords + POSITION_WEIGHT * place + CAPITALS_WEIGHT * capitals)

    long_enough = [number for number, each in enumerate(sentences) if len(each.words) >= SHORTEST]
    return [
        number
        for number in sorted(long_enough, key=lambda number: -score(sentences[number]))
        if budget.take(sentences[number])
    ]
