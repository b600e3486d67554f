"""What the ranker sees of a fact: features that any vocabulary has, and the identities of this one.

Stored weights refer to features by id. So an id keeps its meaning, and a changed feature gets a new one.
"""

import functools
import operator
import re
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints, combine, ranks_in_runs, ranks_within
from models.graph.facts import Facts
from models.graph.frequencies import predicate_keys
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from models.graph.wording import words_from_iri
from models.summaries.ranker import IDENTITY, Features
from models.summaries.summarizer import Evidence
from models.summaries.values import Kind

# Chosen on ESBM 1.2.
LOWEST_SHARE = 0.01
"""Shares below this count as this, so that a small corpus and a large one look alike."""
PREDICATE_WORDS = 3
"""How many of the last words of a predicate's name get a weight of their own."""
BROAD_CLASS_SHARE = 0.25
"""A class that more entities than this have says little about them."""

_ROLES = {f"is_{role}": role for role in (Role.LABEL, Role.ALIAS, Role.ABSTRACT, Role.TYPE, Role.CATEGORY)}
_KINDS = {f"kind_{kind.name.lower()}": kind for kind in Kind}
_GROUPS = {
    "its predicate": ("incoming", "predicate_words", "technical", *_ROLES),
    "how common the predicate is": ("predicate_share", "relative_predicate_share"),
    "how many values the predicate has": ("value_count", "place_by_popularity", "place_by_spelling"),
    "the size of the description": ("fact_count", "predicate_count"),
    "the kind of value": tuple(_KINDS),
    "the length of the value": ("characters", "place_by_length"),
    "where the value is from": ("own_namespace", "own_class"),
    "how well known the value is": ("value_share", "categories", "relative_categories"),
    "the value recurring": ("mentions",),
    "likeness to the entity's name": ("name_overlap",),
    "ES-LDA": ("theta", "phi"),
    "what people picked in training": (IDENTITY,),
}
EXPLANATIONS = {feature: explanation for explanation, features in _GROUPS.items() for feature in features}
"""For the id of each feature, what `show --explain` calls it."""

_GENERAL = ("incoming", "technical", *_ROLES, *_KINDS, "own_namespace", "own_class", "relative_categories", "theta")
_GENERAL_COUNTS = ("predicate_words", "value_count", "categories", "mentions")
"""The generalist takes the logarithm of these."""
_TECHNICAL = re.compile(
    r"\b(ids?|identifier|code|key|number|no|url|link|page|homepage|website|image|photo|thumbnail|depiction|logo|"
    r"caption|size|width|align|colou?r|flag|map|lat|long|latitude|longitude|point|coordinates?)\b|..id$"
)


class _RelationFeatures(NamedTuple):
    keys: list[int]
    words: int
    is_technical: bool


def extract(facts: Facts, evidence: Evidence) -> Features:
    """Compute the features of every row of a fact table."""
    relations = [
        _describe_relation(relation.predicate, node.label, relation.incoming)
        for relation, node in zip(facts.relations, facts.predicate_nodes, strict=True)
    ]
    value_share = evidence.frequencies.of(facts.node_keys)[facts.value]
    columns = _predicate_columns(facts, evidence, relations) | _value_columns(facts, evidence, value_share)
    columns["own_class"] = columns["is_type"] * columns["own_namespace"]
    general = {feature: columns[feature] for feature in _GENERAL}
    general |= {feature: np.log(np.maximum(columns[feature], 1)) for feature in _GENERAL_COUNTS}
    return Features(columns, general, _identities(facts, evidence, relations, columns, value_share))


@functools.lru_cache(maxsize=20_000)
def _describe_relation(predicate: str, label: str, incoming: bool) -> _RelationFeatures:
    """The label stands in for the name where the IRI says nothing, as in Wikidata."""
    from_iri = words_from_iri(predicate).lower()
    words = (label.lower() if label and re.fullmatch(r"p? ?\d+", from_iri) else from_iri).split()
    name = " ".join(words)
    parts = [f"name {name}", f"iri {predicate}", *(f"word {word}" for word in words[-PREDICATE_WORDS:])]
    padding = [0] * (2 + PREDICATE_WORDS - len(parts))
    keys = [key_of(f"{incoming} {part}") for part in parts] + padding
    return _RelationFeatures(keys, len(words), bool(_TECHNICAL.search(name)))


def _predicate_columns(facts: Facts, evidence: Evidence, relations: list[_RelationFeatures]) -> dict[str, Floats]:
    share = evidence.frequencies.of(predicate_keys(facts))[facts.relation]
    roles = np.array([relation.role.value for relation in facts.relations], str)
    predicate_counts = np.bincount(facts.entity[facts.run_starts[:-1]], minlength=len(facts.descriptions))
    return {
        "incoming": facts.where_relation(lambda relation: relation.incoming).astype(float),
        "predicate_words": np.array([relation.words for relation in relations], float)[facts.relation],
        "technical": np.array([relation.is_technical for relation in relations], float)[facts.relation],
        **{feature: (roles == role.value).astype(float)[facts.relation] for feature, role in _ROLES.items()},
        "predicate_share": np.maximum(share, LOWEST_SHARE),
        "relative_predicate_share": _relative(facts, share),
        "value_count": facts.run_sizes.astype(float),
        "fact_count": np.diff(facts.starts).astype(float)[facts.entity],
        "predicate_count": predicate_counts.astype(float)[facts.entity],
        "theta": _relative(facts, evidence.theta),
    }


def _value_columns(facts: Facts, evidence: Evidence, value_share: Floats) -> dict[str, Floats]:
    values, value, runs = evidence.values, facts.value, facts.run_numbers
    kinds, lengths, categories = values.kinds[value], values.lengths[value], facts.category_counts[value]
    twins_by_entity = facts.entity * len(facts.terms) + values.twins[value]
    _, twin, twin_counts = np.unique(twins_by_entity, return_inverse=True, return_counts=True)
    columns = {
        **{feature: kinds == kind for feature, kind in _KINDS.items()},
        "place_by_popularity": ranks_in_runs(facts.run_starts, -value_share, -categories),
        "place_by_spelling": np.arange(len(runs)) - facts.run_starts[runs],
        "characters": lengths,
        "place_by_length": ranks_in_runs(facts.run_starts, lengths),
        "own_namespace": values.namespaces[value] == values.home_namespaces[facts.entity],
        "value_share": np.maximum(value_share, LOWEST_SHARE),
        "categories": 1 + categories,
        "relative_categories": _relative(facts, categories),
        "mentions": twin_counts[twin],
        "name_overlap": _name_overlap(facts, values.texts, values.lengths),
        "phi": ranks_in_runs(facts.run_starts, -evidence.phi),
    }
    return {feature: np.asarray(column, float) for feature, column in columns.items()}


def _identities(
    facts: Facts, evidence: Evidence, relations: list[_RelationFeatures], columns: dict[str, Floats], shares: Floats
) -> Ints:
    """Keys for the relation, and for the relation crossed with other things. The salts are part of stored weights."""

    def capped(feature: str, highest: int) -> Ints:
        return np.minimum(columns[feature], highest).astype(np.int64)

    values, value = evidence.values, facts.value
    keys = np.array([relation.keys for relation in relations], np.int64).reshape(-1, 2 + PREDICATE_WORDS)
    keys = keys[facts.relation]
    name, iri = keys[:, 0], keys[:, 1]
    crossed = [
        combine(name, facts.node_keys[value], salt=0),
        combine(name, values.kinds[value], salt=1),
        combine(name, values.namespaces[value], salt=2),
        combine(name, capped("value_count", 4), salt=3),
        combine(name, capped("place_by_popularity", 2), salt=4),
        combine(name, capped("name_overlap", 3), salt=5),
        *(combine(iri, classes[facts.entity], salt=0) for classes in _telling_classes(facts, shares)),
        combine(name, values.last_words[value], salt=9),
        combine(name, capped("mentions", 3), salt=10),
    ]
    return np.column_stack([keys, *crossed])


def _relative(facts: Facts, measure: Floats | Ints) -> Floats:
    """Each row's measure as a share of its entity's highest."""
    highest = np.zeros(len(facts.descriptions))
    np.maximum.at(highest, facts.entity, measure)
    return measure / np.maximum(highest[facts.entity], 1e-12)


def _name_overlap(facts: Facts, texts: list[str], lengths: Ints) -> Ints:
    """For each row: 3 where the value is the entity's name, 2 where it is part of it, 1 where it holds it."""
    names = [name.lower() for name in facts.names]
    row_names = list(map(names.__getitem__, facts.entity.tolist()))
    row_texts = list(map(texts.__getitem__, facts.value.tolist()))
    holds_name = np.fromiter(map(operator.contains, row_texts, row_names), bool)
    is_part = np.fromiter(map(operator.contains, row_names, row_texts), bool) & (lengths[facts.value] > 2)
    overlap: Ints = holds_name + 2 * is_part.astype(np.int64)
    return overlap


def _telling_classes(facts: Facts, value_share: Floats) -> list[Ints]:
    """For each entity, the keys of its two commonest classes, with very broad classes last."""
    rows = np.flatnonzero(facts.has_role(Role.TYPE))
    shares = value_share[rows]
    places = ranks_within(facts.entity[rows], np.where(shares > BROAD_CLASS_SHARE, shares, -shares))
    classes = [np.zeros(len(facts.descriptions), np.int64) for _ in range(2)]
    for place, keys in enumerate(classes):
        chosen = rows[places == place]
        keys[facts.entity[chosen]] = facts.node_keys[facts.value[chosen]]
    return classes
