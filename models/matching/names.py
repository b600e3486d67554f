"""How alike the names of two classes or properties are, word by word."""

import functools
import re
from collections.abc import Mapping, Set
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from models.graph.network import Network
from models.graph.terms import local_name
from models.graph.vocabulary import Role
from models.graph.wording import words_from_iri
from models.text.sentences import stemmer
from models.text.wordnet import open_wordnet
from models.text.words import words

RESPELT, SYNONYM, DERIVED = 0.9, 0.8, 0.5
REWORDED = 0.98
"""So that an equal name wins over the same words in another order or number."""
IMPLIED, OTHER_HEAD = 0.5, 0.6
MOST_NAMES, LONGEST_NAME = 8, 12
_FILLERS = frozenset(("has", "have", "is", "was", "a", "an", "the", "of"))
_PREPOSITIONS = frozenset(("of", "for", "by", "in", "on", "at", "to", "from", "with"))


class Name(NamedTuple):
    words: tuple[str, ...]
    head: str
    """What the thing is: "fee" in both "late fee" and "fee for students"."""


class Setting(NamedTuple):
    """What its ontology says about the words of a name."""

    weights: Mapping[str, float]
    implied: Set[str]
    """Stems that go without saying: those in the names of its ancestors, domain and range."""


def to_name(text: str) -> Name:
    found = words(words_from_iri("x:" + re.sub("[/#]", " ", text)))[:LONGEST_NAME] or [text or "_"]
    # A last "of" turns a property around: `authorOf` is not `hasAuthor`.
    kept = [word for word in found[:-1] if word not in _FILLERS] + found[-1:]
    end = next((place for place, word in enumerate(found) if place and word in _PREPOSITIONS), len(found))
    return Name(tuple(kept), found[end - 1])


def names_of(network: Network, iri: str) -> list[Name]:
    texts = network.literals(iri, (Role.LABEL,)) or [local_name(iri)]
    return list(dict.fromkeys(map(to_name, texts + network.literals(iri, (Role.ALIAS,)))))[:MOST_NAMES]


@functools.lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    return stemmer("en")([word])[0]


@functools.lru_cache(maxsize=1 << 16)
def senses(phrase: tuple[str, ...], wordnet: Path | None) -> frozenset[str]:
    """The three commonest."""
    return (
        frozenset(each.name() for each in open_wordnet(wordnet).synsets("_".join(phrase))[:3])
        if wordnet
        else frozenset()
    )


@functools.lru_cache(maxsize=1 << 18)
def _word_likeness(a: str, b: str, wordnet: Path | None) -> float:
    if a == b or a in (b + "s", b + "es") or b in (a + "s", a + "es"):
        return 1.0
    if stem(a) == stem(b):
        return DERIVED  # a presenter is no presentation
    ours, theirs = senses((a,), wordnet), senses((b,), wordnet)
    is_close = a[:1] == b[:1] and min(len(a), len(b)) > 5 and (a + b).isalpha()
    if (
        is_close
        and (ours & theirs or not (ours and theirs))
        and SequenceMatcher(None, min(a, b), max(a, b)).ratio() > 0.85
    ):
        return RESPELT
    return SYNONYM if ours & theirs else 0.0


@functools.lru_cache(maxsize=1 << 16)
def _short_forms(name: Name) -> dict[str, tuple[str, ...]]:
    """Each run of words, under its acronym and written as one word."""
    runs = (name.words[start : start + size] for size in (2, 3, 4) for start in range(len(name.words) - size + 1))
    forms = {form: run for run in runs for form in ("".join(run), "".join(word[0] for word in run))}
    return {form: run for form, run in forms.items() if form not in name.words}


def _spelt_out(name: Name, other: Name) -> set[str]:
    forms = _short_forms(other)
    return {part for word in name.words for part in forms.get(word, (word,))}


def name_likeness(
    a: Name, b: Name, settings: tuple[Setting, Setting], are_classes: bool, wordnet: Path | None
) -> float:
    """From 0 to 1: the share of both names' weight that lies in words with a counterpart."""
    if "".join(a.words) == "".join(b.words):
        return 1.0
    if len(a.words) + len(b.words) > 2 and senses(a.words, wordnet) & senses(b.words, wordnet):
        return SYNONYM
    left, right = _spelt_out(a, b), _spelt_out(b, a)
    links = [(likeness, x, y) for x in left for y in right if (likeness := _word_likeness(x, y, wordnet))]
    if not links:
        return 0.0
    shared = total = 0.0
    for likeness, x, y in sorted(links, reverse=True):
        if x in left and y in right:
            left.remove(x)
            right.remove(y)
            weight = settings[0].weights.get(x, 1) + settings[1].weights.get(y, 1)
            shared, total = shared + likeness * weight, total + weight
    heads_differ = False
    for name, unmatched, own, other in ((a, left, *settings), (b, right, *settings[::-1])):
        total += sum(
            own.weights.get(word, 1) * (IMPLIED if stem(word) in other.implied else 1) for word in sorted(unmatched)
        )
        heads_differ |= name.head in unmatched and stem(name.head) not in other.implied
    return REWORDED * shared / total * (OTHER_HEAD if are_classes and heads_differ else 1)
