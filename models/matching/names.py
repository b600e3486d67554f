"""How alike the names of two classes or properties are, word by word."""

import functools
import re
from collections.abc import Mapping, Set
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from models.graph.network import Network
from models.graph.terms import local_name, parse_literal
from models.graph.vocabulary import Role
from models.graph.wording import words_from_iri
from models.matching.concepts import plain_spelling
from models.matching.markers import contradict, is_marker, with_digits
from models.text.sentences import stemmer
from models.text.wordnet import open_wordnet
from models.text.words import words

MAX_NAMES = 24
MAX_WORDS = 12

# The similarities of words and of names, chosen on the OAEI conference track.
RESPELT = 0.9
RESPELT_FROM = 0.85
"""How much of two long words must be the same for one to be another spelling of the other."""
SYNONYM = 0.8
DERIVED = 0.5
"""For words with one stem: a presenter is no presentation."""
REWORDED = 0.98
"""The most that the same words in another order or number get, so that an equal name wins over them."""
IMPLIED = 0.5
"""The factor on the weight of a word that only one name has, if the other's context implies it."""
OTHER_HEAD = 0.6
"""The factor on classes with different head nouns."""

_FILLERS = frozenset(("has", "have", "is", "was", "a", "an", "the", "of"))
_PREPOSITIONS = frozenset(("of", "for", "by", "in", "on", "at", "to", "from", "with"))
_OBO_SYNONYM = re.compile(r"oboInOwl#has\w*Synonym$")


class Name(NamedTuple):
    words: tuple[str, ...]
    head: str
    """What the thing is: "fee" in both "late fee" and "fee for students"."""
    is_label: bool = True
    """Whether it is a term's own name, and not a synonym."""

    @property
    def key(self) -> str:
        """What it shares with the same words in another order, number or spelling."""
        return " ".join(sorted(map(plain_spelling, self.words)))


class Context(NamedTuple):
    """What a term's ontology says about the words of its names."""

    weights: Mapping[str, float]
    """From 0 to 1, and higher for rarer words."""
    implied: Set[str]
    """The stems that go without saying: those in the names of its ancestors, domain and range."""


class NameSimilarity(NamedTuple):
    score: float
    """From 0 to 1: the share of both names' weight that lies in words with a counterpart."""
    is_replacement: bool = False
    """Whether each name has a word with no counterpart, as the names of siblings do."""


def to_name(text: str, is_label: bool = True) -> Name:
    """Split a label or a local name, which may be in camel case, into its words."""
    found = words(words_from_iri("x:" + re.sub("[/#]", " ", text)))[:MAX_WORDS] or [text or "_"]
    is_spelt_out = all(len(word) == 1 and word.isalpha() for word in found)  # as "I.S.B.N." is
    found = ["".join(found)] if is_spelt_out else with_digits(found)
    # A last "of" turns a property around: `authorOf` is not `hasAuthor`.
    kept = [word for word in found[:-1] if word not in _FILLERS] + found[-1:]
    end = next((place for place, word in enumerate(found) if place and word in _PREPOSITIONS), len(found))
    return Name(tuple(kept), found[end - 1], is_label)


def names_of(network: Network, iri: str) -> list[Name]:
    """Return a term's labels, or else its local name, and then its aliases and synonyms of every kind."""
    labels = sorted(network.literals(iri, (Role.LABEL,))) or [local_name(iri)]
    synonyms = network.literals(iri, (Role.ALIAS,))
    for predicate, terms in network.outgoing.get(iri, {}).items():
        if _OBO_SYNONYM.search(predicate):
            for term in terms:  # older conversions from OBO keep each synonym on a node of its own
                synonyms += [parse_literal(term).text] if term[0] == '"' else network.literals(term, (Role.LABEL,))
    names: dict[tuple[str, ...], Name] = {}
    for name in [*map(to_name, labels), *(to_name(text, is_label=False) for text in sorted(synonyms))]:
        names.setdefault(name.words, name)
    return list(names.values())


@functools.lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    return stemmer("en")([word])[0]


@functools.lru_cache(maxsize=1 << 16)
def senses(phrase: tuple[str, ...], wordnet: Path | None) -> frozenset[str]:
    """Return the three commonest senses of a word or phrase in WordNet, or none without WordNet."""
    if not wordnet:
        return frozenset()
    return frozenset(synset.name() for synset in open_wordnet(wordnet).synsets("_".join(phrase))[:3])


def name_similarity(
    first: Name, second: Name, contexts: tuple[Context, Context], are_classes: bool, wordnet: Path | None
) -> NameSimilarity:
    """Compare two names. The result does not depend on which comes first."""
    if "".join(first.words) == "".join(second.words):
        return NameSimilarity(1.0)
    if first.key == second.key:
        return NameSimilarity(REWORDED)
    if len(first.words) + len(second.words) > 2 and senses(first.words, wordnet) & senses(second.words, wordnet):
        return NameSimilarity(SYNONYM)
    ours, theirs = _spelt_out(first, second), _spelt_out(second, first)
    counterparts = [
        (similarity, our, their)
        for our in ours
        for their in theirs
        if (similarity := _word_similarity(our, their, wordnet))
    ]
    if not counterparts or contradict(first.words, second.words):
        return NameSimilarity(0.0)
    shared = total = 0.0
    for similarity, our, their in sorted(counterparts, reverse=True):
        if our in ours and their in theirs:
            ours.remove(our)
            theirs.remove(their)
            weight = contexts[0].weights.get(our, 1) + contexts[1].weights.get(their, 1)
            shared += similarity * weight
            total += weight
    if any(map(is_marker, ours | theirs)):  # the left lung is not the lung
        return NameSimilarity(0.0)
    heads_differ = False
    for name, unmatched, own, other in ((first, ours, *contexts), (second, theirs, *contexts[::-1])):
        for word in sorted(unmatched):
            total += own.weights.get(word, 1) * (IMPLIED if stem(word) in other.implied else 1)
        heads_differ |= name.head in unmatched and stem(name.head) not in other.implied
    score = REWORDED * shared / total * (OTHER_HEAD if are_classes and heads_differ else 1)
    return NameSimilarity(score, is_replacement=bool(ours and theirs))


@functools.lru_cache(maxsize=1 << 18)
def _word_similarity(first: str, second: str, wordnet: Path | None) -> float:
    if plain_spelling(first) == plain_spelling(second):
        return 1.0
    if is_marker(first) or is_marker(second):
        return 0.0
    if stem(first) == stem(second):
        return DERIVED
    ours, theirs = senses((first,), wordnet), senses((second,), wordnet)
    are_other_words = ours and theirs and not ours & theirs
    are_comparable = first[:1] == second[:1] and min(len(first), len(second)) > 5 and (first + second).isalpha()
    if (
        are_comparable
        and not are_other_words
        and SequenceMatcher(None, min(first, second), max(first, second)).ratio() > RESPELT_FROM
    ):
        return RESPELT
    return SYNONYM if ours & theirs else 0.0


@functools.lru_cache(maxsize=1 << 16)
def _short_forms(name: Name) -> dict[str, tuple[str, ...]]:
    """Each run of a name's words, under its acronym and written as one word."""
    runs = (name.words[start : start + size] for size in (2, 3, 4) for start in range(len(name.words) - size + 1))
    forms = {form: run for run in runs for form in ("".join(run), "".join(word[0] for word in run))}
    return {form: run for form, run in forms.items() if form not in name.words}


def _spelt_out(name: Name, other: Name) -> set[str]:
    """The words of `name`, with its short forms of words of `other` written in full."""
    forms = _short_forms(other)
    return {part for word in name.words for part in forms.get(word, (word,))}
