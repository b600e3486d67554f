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
MAX_WORDS_OF_A_VALUE, MAX_HOPS, MAX_LOOKED_UP, KEYWORD_REPEATS = 200, 5, 8, 3
_KEY_ROLES = Role.LABEL, Role.ALIAS, Role.CATEGORY


@dataclass(frozen=True)
class Bagger:
    variants: Collection[Variant]
    describe: Callable[[Collection[str]], Facts]
    """For the neighbours that are one hop away."""
    wordnet: Path | None = None

    def bags(self, facts: Facts) -> list[list[str]]:
        """Types are left out, so that they can be predicted from the rest."""
        is_worded = facts.where_relation(lambda each: not each.incoming and each.role is not Role.TYPE)
        of_value = {
            value: content_words(facts.profile.value_label(facts.terms[value], facts.nodes[value]))[
                :MAX_WORDS_OF_A_VALUE
            ]
            for value in set(facts.value[is_worded].tolist())
        }
        of_relation = [content_words(label) * ("predicates" in self.variants) for label in facts.relation_labels]
        rows = [
            (facts.relations[relation], relation, value)
            for relation, value in zip(facts.relation.tolist(), facts.value.tolist(), strict=True)
        ]
        bags, hops = [], []
        for description, node, (start, end) in zip(
            facts.descriptions, facts.own_nodes, pairwise(facts.starts.tolist()), strict=True
        ):
            bag = content_words(facts.profile.value_label(description.iri, node)) if "subjects" in self.variants else []
            near: dict[bool, list[str]] = {False: [], True: []}
            for relation, number, value in rows[start:end]:
                if relation.role is Role.TYPE:
                    continue
                if not relation.incoming:
                    is_key = "keywords" in self.variants and relation.role in _KEY_ROLES
                    bag += of_value[value] * (KEYWORD_REPEATS if is_key else 1) + of_relation[number]
                if facts.nodes[value].key and ("in" if relation.incoming else "out") in self.variants:
                    near[relation.incoming].append(facts.terms[value])
            if "wordnet" in self.variants:
                bag += [
                    word for each in islice(dict.fromkeys(bag), MAX_LOOKED_UP) for word in _related(each, self.wordnet)
                ]
            bags.append(bag)
            hops.append(near[False][:MAX_HOPS] + near[True][:MAX_HOPS])
        if any(hops):
            far = self.describe({iri for each in hops for iri in each})
            theirs = dict(
                zip((each.iri for each in far.descriptions), Bagger((), self.describe).bags(far), strict=True)
            )
            for bag, iris in zip(bags, hops, strict=True):
                bag += [word for iri in iris for word in theirs.get(iri, [])[: MAX_WORDS_OF_A_VALUE // 10]]
        return bags


@functools.lru_cache(maxsize=100_000)
def _related(word: str, folder: Path | None) -> list[str]:
    """The synonyms and the gloss of a word's first sense as a noun."""
    senses = open_wordnet(folder).synsets(word, "n")[:1]
    return [each for sense in senses for each in content_words(" ".join([*sense.lemma_names(), sense.definition()]))]
