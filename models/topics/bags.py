"""Entities as bags of words, in the paper's variants. All start from the words of the objects."""

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal

from models.graph.facts import Facts
from models.graph.vocabulary import Role
from models.text.wordnet import open_wordnet
from models.text.words import content_words

Variant = Literal["predicates", "subjects", "keywords", "wordnet", "out", "in"]

# These bound the size of a bag. No data set chose them.
MAX_WORDS_OF_A_VALUE = 200
MAX_NEIGHBOURS = 5
"""How many neighbours lend their words, in each direction."""
MAX_WORDS_OF_A_NEIGHBOUR = 20
MAX_WORDNET_LOOKUPS = 8
KEYWORD_REPEATS = 3

_KEYWORD_ROLES = Role.LABEL, Role.ALIAS, Role.CATEGORY


@dataclass(frozen=True)
class BagBuilder:
    """Turns entities into bags of words. Types are left out, so that they can be predicted from the rest."""

    variants: Collection[Variant]
    describe: Callable[[Collection[str]], Facts]
    """Reads the facts of neighbours, for the variants `out` and `in`."""
    wordnet: Path | None = None

    def bags(self, facts: Facts) -> list[list[str]]:
        """Return the bag of each entity."""
        bags = _own_words(facts, self.variants)
        if "wordnet" in self.variants:
            for bag in bags:
                for word in list(islice(dict.fromkeys(bag), MAX_WORDNET_LOOKUPS)):
                    bag += _related_words(word, self.wordnet)
        if "out" in self.variants:
            self._add_neighbours(bags, _neighbours(facts, incoming=False))
        if "in" in self.variants:
            self._add_neighbours(bags, _neighbours(facts, incoming=True))
        return bags

    def _add_neighbours(self, bags: list[list[str]], neighbours: list[list[str]]) -> None:
        if not any(neighbours):
            return
        facts = self.describe(set().union(*neighbours))
        iris = [description.iri for description in facts.descriptions]
        words_of = dict(zip(iris, _own_words(facts, ()), strict=True))
        for bag, near in zip(bags, neighbours, strict=True):
            for iri in near:
                bag += words_of.get(iri, [])[:MAX_WORDS_OF_A_NEIGHBOUR]


def _own_words(facts: Facts, variants: Collection[Variant]) -> list[list[str]]:
    """The words of each entity's outgoing facts, and of its name."""
    profile = facts.profile
    is_worded = facts.where_relation(lambda relation: not relation.incoming and relation.role is not Role.TYPE)
    value_words = {
        value: content_words(profile.value_label(facts.terms[value], facts.nodes[value]))[:MAX_WORDS_OF_A_VALUE]
        for value in set(facts.value[is_worded].tolist())
    }
    relation_words = [content_words(label) if "predicates" in variants else [] for label in facts.relation_labels]
    repeats = [
        KEYWORD_REPEATS if "keywords" in variants and relation.role in _KEYWORD_ROLES else 1
        for relation in facts.relations
    ]
    bags = [
        content_words(profile.value_label(description.iri, node)) if "subjects" in variants else []
        for description, node in zip(facts.descriptions, facts.own_nodes, strict=True)
    ]
    columns = (column[is_worded].tolist() for column in (facts.entity, facts.relation, facts.value))
    for entity, relation, value in zip(*columns, strict=True):
        bags[entity] += value_words[value] * repeats[relation] + relation_words[relation]
    return bags


def _neighbours(facts: Facts, incoming: bool) -> list[list[str]]:
    """The IRIs of each entity's first neighbours in one direction."""
    is_wanted = facts.where_relation(lambda relation: relation.incoming == incoming and relation.role is not Role.TYPE)
    is_wanted = is_wanted & (facts.node_keys[facts.value] != 0)
    return [
        [facts.terms[value] for value in facts.value[start:end][is_wanted[start:end]][:MAX_NEIGHBOURS].tolist()]
        for start, end in pairwise(facts.starts.tolist())
    ]


@functools.lru_cache(maxsize=100_000)
def _related_words(word: str, folder: Path | None) -> list[str]:
    """The synonyms and the gloss of a word's first sense as a noun."""
    senses = open_wordnet(folder).synsets(word, "n")
    if not senses:
        return []
    return content_words(" ".join([*senses[0].lemma_names(), senses[0].definition()]))
