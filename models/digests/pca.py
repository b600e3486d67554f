"""Vikas et al. 2008: principal components of a vector space in which action words have gained weight."""

import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from models.arrays import Floats
from models.digests import DigestOptions
from models.digests.sentences import Budget, Sentence
from models.text.wordnet import WordNetMissing, open_wordnet
from models.text.words import STOP_WORDS

MIN_WORDS = 5
"""The paper scores only sentences of over four words."""

# The paper leaves these open. One configuration serves Opinosis and ACLSum.
COMPONENTS = 5
KEYWORDS = 20
CUE_WEIGHT = 0.5
TOPIC_WEIGHT = 1.0
POSITION_WEIGHT = 0.5
CAPITALS_WEIGHT = 0.1
MAX_COUNTED_CAPITALS = 3

_SEED_WORDS = """appear arise arrive begin build create emerge erupt found introduce launch open propose start break
cease close collapse depart destroy destruction die disappear end fail kill remove stop vanish"""
SEED_WORDS = frozenset(_SEED_WORDS.split())
_CUE_PHRASE = re.compile(
    r"\b(in (conclusion|summary|short|this paper)|we (show|propose|present)|overall|significant|important|results?)\b",
    re.IGNORECASE,
)

Objects = Mapping[str, set[str]]
"""For the stem of each action word, the stems of its objects."""


def choose(sentences: Sequence[Sentence], budget: Budget, options: DigestOptions) -> list[int]:
    """Pick the sentences that score best on keywords, position and capitals."""
    return choose_by_keywords(sentences, budget, objects_of_actions(sentences, options.wordnet))


def choose_by_keywords(sentences: Sequence[Sentence], budget: Budget, objects: Objects) -> list[int]:
    """Do as `choose` does, with the action words given. With none, this is the paper's plain vector space."""
    terms, matrix = vector_space(sentences, objects)
    weights = keyword_weights(matrix)
    last_positions = {sentence.document: sentence.position for sentence in sentences}

    def score(number: int) -> float:
        sentence = sentences[number]
        total = sum(weights[terms[stem]] for stem in set(sentence.stems) if stem in terms)
        if sentence.position == 0:
            total += POSITION_WEIGHT
        elif sentence.position == last_positions[sentence.document]:
            total += POSITION_WEIGHT / 2
        capitals = sum(word[0].isupper() for word in sentence.text.split()[1:])
        return float(total + CAPITALS_WEIGHT * min(capitals, MAX_COUNTED_CAPITALS))

    long_enough = [number for number, sentence in enumerate(sentences) if len(sentence.words) >= MIN_WORDS]
    return [number for number in sorted(long_enough, key=score, reverse=True) if budget.take(sentences[number])]


@functools.lru_cache(maxsize=100_000)
def is_action_word(word: str, wordnet: Path | None) -> bool:
    """Whether this is a word of appearing or disappearing: a seed, or a synonym of one in its commonest senses."""
    reader = open_wordnet(wordnet)
    senses = reader.synsets(word, "v")[:2] + reader.synsets(word, "n")[:1]
    forms = {word, reader.morphy(word, "v"), *(name for sense in senses for name in sense.lemma_names())}
    return not SEED_WORDS.isdisjoint(forms)


def objects_of_actions(sentences: Sequence[Sentence], wordnet: Path | None) -> Objects:
    """Find the object of each action word: the nearest noun, and of two that are as near, the one after it."""
    open_wordnet(wordnet)
    try:
        from textblob.en import parser
    except ImportError as error:
        raise WordNetMissing from error
    objects: dict[str, set[str]] = {}
    for sentence in sentences:
        content = [(place, word) for place, word in enumerate(sentence.words) if word not in STOP_WORDS]
        actions = [place for place, word in content if is_action_word(word, wordnet)]
        if not actions:
            continue
        nouns = [place for place, (_, tag) in enumerate(parser.find_tags(sentence.words)) if tag.startswith("NN")]
        for action in actions:
            if others := [noun for noun in nouns if noun != action]:
                nearest = min(others, key=lambda noun: (abs(noun - action), noun < action))
                objects.setdefault(sentence.stems[action], set()).add(sentence.stems[nearest])
    return objects


def vector_space(sentences: Sequence[Sentence], objects: Objects) -> tuple[dict[str, int], sparse.csr_matrix]:
    """Build the matrix of terms by documents, or by sentences if there is one document. Return each term's row too.

    Term frequency gains from cue phrases and from a document's opening sentence, which gives its topic.
    Then each action word gains the weight of its heaviest object.
    """
    terms: dict[str, int] = {}
    rows: list[int] = []
    columns: list[int] = []
    weights: list[float] = []
    is_one_document = sentences[0].document == sentences[-1].document
    for number, sentence in enumerate(sentences):
        weight = 1.0
        if _CUE_PHRASE.search(sentence.text):
            weight += CUE_WEIGHT
        if sentence.position == 0:
            weight += TOPIC_WEIGHT
        for word, stem in zip(sentence.words, sentence.stems, strict=True):
            if word not in STOP_WORDS:
                rows.append(terms.setdefault(stem, len(terms)))
                columns.append(number if is_one_document else sentence.document)
                weights.append(weight)
    matrix = sparse.csr_matrix((weights, (rows, columns)), (max(len(terms), 1), max(columns, default=0) + 1))

    totals = np.asarray(matrix.sum(axis=1)).ravel()
    factors = np.ones(len(totals))
    for action, nouns in objects.items():
        heaviest = max((totals[terms[noun]] for noun in nouns if noun in terms), default=0)
        factors[terms[action]] += heaviest / totals[terms[action]]
    return terms, sparse.diags(factors) @ matrix


def keyword_weights(matrix: sparse.csr_matrix) -> Floats:
    """Weigh each term by its part in the main topic: the eigen document onto which the whole set projects best."""
    eigen_documents, singular_values, _ = randomized_svd(matrix, min(COMPONENTS, *matrix.shape), random_state=0)
    projected = eigen_documents.T @ np.asarray(matrix.sum(axis=1)).ravel()
    relevance = np.where(singular_values > 1e-6, np.abs(projected) / np.maximum(singular_values, 1e-9), 0)
    main = np.argmax(relevance)
    weights: Floats = np.maximum(eigen_documents[:, main] * np.sign(projected[main]), 0)
    weights[np.argsort(-weights, kind="stable")[KEYWORDS:]] = 0
    return weights / max(weights.max(), 1e-9)
