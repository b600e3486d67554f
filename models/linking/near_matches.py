"""Finding entries whose names resemble a name that the base lacks: with a typo, or with words more, fewer or moved."""

import functools
import heapq
import math
from collections.abc import Collection, Mapping
from itertools import chain
from typing import NamedTuple

from rapidfuzz import fuzz, process, utils
from rapidfuzz.distance import OSA

from models.graph.terms import key_of
from models.linking.entries import Entry
from models.linking.knowledge_base import KnowledgeBase
from models.linking.lookup import WHOLE_NAMES, NameInLanguage
from models.linking.names import (
    MIN_LETTERS_FOR_TYPOS,
    Name,
    base_forms,
    content_stem,
    content_stems,
    half_keys,
    word_key,
)
from models.linking.variants import without_legal_form
from models.text.words import letters_of

# Chosen on the dev splits of the news and the places, and the training split of the concepts.
COMPARED_ENTRIES = 30
COMPARED_NAMES = 3
"""Of each entry, only the names that a quick measure finds closest are analysed."""
MIN_SIMILARITY = 0.4
COMMON_WORD_ENTRIES = 500
"""A word of more entries than this only adds to those that a rarer word has found."""

MAX_WORDS = 12
MAX_ENTITIES_OF_PART = 5


class NearMatch(NamedTuple):
    """An entity, and how well its names fit. Each measure is from 0 to 1."""

    entity: int
    similarity: float
    """That of its closest name."""
    coverage: float = 1.0
    """The share of the mention's words that any of its names has, rare words counting more."""
    containment: float = 1.0
    """The share of its closest name's words that the mention has."""
    is_typo: bool = False


def find(
    names: Collection[NameInLanguage], base: KnowledgeBase, limit: int, min_coverage: float = 0
) -> dict[NameInLanguage, list[NearMatch]]:
    """For each name, find the entries that are one typo away, or else the `limit` best that share its words."""
    found = _with_one_typo(names, base)
    sharing = _with_shared_words([name for name in names if not found[name]], base, min_coverage)
    return found | {name: matches[:limit] for name, matches in sharing.items()}


def _with_one_typo(names: Collection[NameInLanguage], base: KnowledgeBase) -> dict[NameInLanguage, list[NearMatch]]:
    """A typo is a letter that is added, dropped, changed, or swapped with the next."""
    keys = {name: _typo_keys(letters_of(name[0])) for name in names}
    index = base.names(chain(*keys.values()))
    entities = {name: {row.entity for key in own for row in index[key]} for name, own in keys.items()}
    entries = base.entries(chain(*entities.values()))
    found = {}
    for name, own in entities.items():
        letters = letters_of(name[0])
        found[name] = [
            NearMatch(entity, similarity=1 - 1 / (len(letters) + 1), is_typo=True)
            for entity in sorted(own)
            if entity in entries and any(_is_typo(letters, letters_of(other)) for other in entries[entity].names)
        ]
    return found


def _typo_keys(letters: str) -> list[int]:
    lengths = range(max(len(letters) - 1, MIN_LETTERS_FOR_TYPOS), len(letters) + 2)
    return [key for length in lengths for key in half_keys(letters, length)]


def _is_typo(letters: str, other: str) -> bool:
    """Another number is no typo: "Corvane 13" is not "Corvane 12"."""
    if OSA.distance(letters, other, score_cutoff=1) > 1:
        return False
    return list(filter(str.isdigit, letters)) == list(filter(str.isdigit, other))


def _with_shared_words(
    names: Collection[NameInLanguage], base: KnowledgeBase, min_coverage: float
) -> dict[NameInLanguage, list[NearMatch]]:
    word_keys = {name: {stem: word_key(stem) for stem in _stems(*name)} for name in names}
    part_keys = {name: _part_keys(*name) for name in names}
    index = base.names(chain(*(keys.values() for keys in word_keys.values()), *part_keys.values()))
    entities_with = functools.cache(lambda key: {row.entity for row in index[key]})
    shortlists = {}
    for name in names:
        by_stem = {stem: entities_with(key) for stem, key in word_keys[name].items()}
        coverages = _coverages(by_stem, _named(part_keys[name], index))
        shortlists[name] = {entity: coverage for entity, coverage in coverages.items() if coverage >= min_coverage}
    entries = base.entries(chain(*shortlists.values()))
    found = {}
    for name, shortlist in shortlists.items():
        matches = [
            _compare(name, entity, entries[entity], shortlist[entity]) for entity in shortlist if entity in entries
        ]
        matches = [match for match in matches if match.similarity >= MIN_SIMILARITY]
        matches.sort(key=lambda match: (-2 * match.similarity - match.coverage - match.containment, match.entity))
        found[name] = matches
    return found


def _stems(name: str, language: str) -> list[str]:
    """A legal form is left out, since it makes no two companies alike."""
    stems = content_stems(name if name.islower() else without_legal_form(name), language)
    return list(dict.fromkeys(stems))[:MAX_WORDS]


def _part_keys(name: str, language: str) -> dict[int, list[str]]:
    """The keys of the names that this one may contain, each with its words' stems."""
    forms = base_forms(name, language)[:MAX_WORDS]
    stems = [content_stem(form, language) for form in forms]
    stretches = (slice(first, stop) for stop in range(len(forms) + 1) for first in range(stop))
    return {key_of("".join(forms[stretch])): stems[stretch] for stretch in stretches}


def _named(parts: dict[int, list[str]], index: Mapping[int, list[Name]]) -> dict[int, list[str]]:
    """The entities of those parts that are not too ambiguous to help, each with the stems of its parts."""
    named: dict[int, list[str]] = {}
    for key, stems in parts.items():
        if len(entities := {row.entity for row in index[key] if row.match in WHOLE_NAMES}) <= MAX_ENTITIES_OF_PART:
            for entity in entities:
                named.setdefault(entity, []).extend(stems)
    return named


def _coverages(entities_by_stem: dict[str, set[int]], named: dict[int, list[str]]) -> dict[int, float]:
    """The coverage of the entities that share most words, and of those that a part of the name names."""
    weights = {stem: 1 / math.log(len(entities) + 5) for stem, entities in entities_by_stem.items()}
    scores: dict[int, float] = {}
    for stem, entities in sorted(entities_by_stem.items(), key=lambda item: len(item[1])):
        for entity in entities.intersection(scores) if scores and len(entities) > COMMON_WORD_ENTRIES else entities:
            scores[entity] = scores.get(entity, 0.0) + weights[stem]
    best = {
        entity: score for score, entity in heapq.nlargest(COMPARED_ENTRIES, zip(scores.values(), scores, strict=True))
    }
    for entity, stems in named.items():
        best[entity] = sum(weights[stem] for stem in weights if stem in stems or entity in entities_by_stem[stem])
    total = sum(weights.values()) or 1
    return {entity: score / total for entity, score in best.items()}


def _compare(name: NameInLanguage, entity: int, entry: Entry, coverage: float) -> NearMatch:
    """Similarity is the Dice coefficient of stems and their 3-grams, so the order of words is ignored."""
    own_stems, own_grams = _analysed(*name)
    others = entry.names
    if len(others) > COMPARED_NAMES:
        closest = process.extract(
            name[0], others, scorer=fuzz.token_sort_ratio, processor=utils.default_process, limit=COMPARED_NAMES
        )
        others = [other for other, _, _ in closest]
    similarity, containment = 0.0, 0.0
    for other in others:
        stems, grams = _analysed(other, name[1])
        if (dice := 2 * len(own_grams & grams) / (len(own_grams) + len(grams) or 1)) > similarity:
            similarity, containment = dice, len(own_stems & stems) / len(stems)
    return NearMatch(entity, similarity, coverage, containment)


@functools.lru_cache(maxsize=1 << 15)
def _analysed(name: str, language: str) -> tuple[frozenset[str], frozenset[str]]:
    """A name's stems, and those with their 3-grams."""
    stems = frozenset(_stems(name, language))
    return stems, stems.union(*map(_trigrams, stems))


@functools.lru_cache(maxsize=1 << 16)
def _trigrams(stem: str) -> tuple[str, ...]:
    padded = f"<{stem}>"
    return tuple(padded[start : start + 3] for start in range(len(stem)))
