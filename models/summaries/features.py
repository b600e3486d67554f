"""What the ranker sees of a fact: traits that any vocabulary has, and the identities of this one."""

import functools
import re
from dataclasses import dataclass

import numpy as np

from models.arrays import Flags, Floats, Ints, combine, ranks_within
from models.graph.facts import Facts
from models.graph.frequencies import predicate_keys
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from models.graph.wording import words_from_iri
from models.summaries.selection import Evidence
from models.summaries.values import Kind

RARE = 0.01
"""Shares below this count as this, so that a small corpus and a large one look alike."""
PREDICATE_WORDS = 3
_TECHNICAL = re.compile(
    r"\b(ids?|identifier|code|key|number|no|url|link|page|homepage|website|image|photo|thumbnail|depiction|logo|"
    r"caption|size|width|align|colou?r|flag|map|lat|long|latitude|longitude|point|coordinates?)\b|..id$"
)
_GENERAL = (
    "its predicate",
    "the kind of value",
    "where the value",
    "how well known the value is: most",
    "ES-LDA: theta",
)
_COUNTS = (": count", ": words", ": categories", ": mentions")
_ROLES = (Role.LABEL, Role.ALIAS, Role.ABSTRACT, Role.TYPE, Role.CATEGORY)


@dataclass(frozen=True)
class Features:
    traits: dict[str, Floats]
    """Named `group: trait`, where the group is what an explanation says."""
    general_names: list[str]
    general: Floats
    """A column for each of those traits that mean the same in any graph, on a scale that suits a linear model."""
    is_unreadable: Flags
    identities: Ints
    """For each row, a few keys. The first two are those of the relation's name and IRI."""


@functools.lru_cache(maxsize=20_000)
def _describe_relation(predicate: str, label: str, incoming: bool) -> tuple[list[int], list[float]]:
    """Keys and traits that depend on the relation alone. The label speaks where the IRI says nothing."""
    from_iri = words_from_iri(predicate).lower()
    words = (label.lower() if label and re.fullmatch(r"p? ?\d+", from_iri) else from_iri).split()
    name = " ".join(words)
    parts = [f"name {name}", f"iri {predicate}", *(f"word {word}" for word in words[-PREDICATE_WORDS:])]
    keys = [key_of(f"{incoming} {part}") for part in parts] + [0] * (2 + PREDICATE_WORDS - len(parts))
    return keys, [incoming, len(words), bool(_TECHNICAL.search(name))]


def extract(facts: Facts, evidence: Evidence) -> Features:
    entity, value, runs, sizes = facts.entity, facts.value, facts.run_numbers, facts.run_sizes
    described = [
        _describe_relation(relation.predicate, node.label, relation.incoming)
        for relation, node in zip(facts.relations, facts.predicate_nodes, strict=True)
    ]
    relation_keys = np.array([keys for keys, _ in described], np.int64).reshape(-1, 2 + PREDICATE_WORDS)[facts.relation]
    incoming, predicate_words, technical = np.array([each for _, each in described]).reshape(-1, 3)[facts.relation].T
    roles = np.array([list(Role).index(each.role) for each in facts.relations], int)[facts.relation]
    values = evidence.values
    kinds, lengths, node_keys = values.kinds[value], values.lengths[value], facts.node_keys[value]
    predicate_share = evidence.frequencies.of(predicate_keys(facts))[facts.relation]
    value_share = evidence.frequencies.of(facts.node_keys)[value]
    categories = facts.category_counts[value]
    in_run = ranks_within(runs, -value_share, -categories)
    _, twin, counts = np.unique(
        entity * len(facts.terms) + values.twins[value], return_inverse=True, return_counts=True
    )
    mentions = counts[twin]
    is_at_home = values.namespaces[value] == values.home_namespaces[entity]
    overlap = _name_overlap(facts, values.texts)
    relations = np.bincount(entity[facts.run_starts[:-1]], minlength=len(facts.descriptions))[entity]

    def within_entity(measure: Floats | Ints) -> Floats:
        """Against the entity's highest."""
        highest = np.zeros(len(facts.descriptions))
        np.maximum.at(highest, entity, measure)
        return measure / np.maximum(highest[entity], 1e-12)

    traits = {
        "its predicate: incoming": incoming,
        "its predicate: words": predicate_words,
        "its predicate: technical": technical,
        **{f"its predicate: {role}": roles == list(Role).index(role) for role in _ROLES},
        "how common the predicate is: share": np.maximum(predicate_share, RARE),
        "how common the predicate is: here": within_entity(predicate_share),
        "how many values the predicate has: count": sizes,
        "how many values the predicate has: place": in_run,
        "how many values the predicate has: in order": np.arange(len(runs)) - facts.run_starts[runs],
        "the size of the description: facts": np.diff(facts.starts)[entity],
        "the size of the description: predicates": relations,
        **{f"the kind of value: {kind.name}": kinds == kind for kind in Kind},
        "the length of the value: characters": lengths,
        "the length of the value: shortest": ranks_within(runs, lengths),
        "where the value is from: own namespace": is_at_home,
        "how well known the value is: share": np.maximum(value_share, RARE),
        "how well known the value is: categories": 1 + categories,
        "how well known the value is: most categories": within_entity(categories),
        "the value recurring: mentions": mentions,
        "likeness to the entity's name: overlap": overlap,
        "ES-LDA: theta": within_entity(evidence.theta),
        "ES-LDA: phi": ranks_within(runs, -evidence.phi),
    }
    name, iri = relation_keys[:, 0], relation_keys[:, 1]
    crossed = (node_keys, kinds, values.namespaces[value], np.minimum(sizes, 4), np.minimum(in_run, 2), overlap)
    identities = [combine(name, each, salt) for salt, each in enumerate(crossed)]
    identities += [combine(iri, classes[entity], 0) for classes in _telling_classes(facts, value_share)]
    identities += [combine(name, values.last_words[value], 9), combine(name, np.minimum(mentions, 3), 10)]
    general = {name: trait for name, trait in traits.items() if name.startswith(_GENERAL)}
    general |= {name: np.log(np.maximum(trait, 1)) for name, trait in traits.items() if name.endswith(_COUNTS)}
    return Features(
        traits,
        list(general),
        np.array(list(general.values()), np.float64).T,
        facts.is_long_text[value] | ((kinds == Kind.OPAQUE) & is_at_home),
        np.column_stack([relation_keys, *identities]),
    )


def _name_overlap(facts: Facts, texts: list[str]) -> Ints:
    """3 where a value is the entity's name, 2 where it is part of it, 1 where it holds it."""
    names = [
        facts.profile.value_label(each.iri, node).lower()
        for each, node in zip(facts.descriptions, facts.own_nodes, strict=True)
    ]
    pairs = zip(
        map(names.__getitem__, facts.entity.tolist()), map(texts.__getitem__, facts.value.tolist()), strict=True
    )
    return np.array([(name in text) + 2 * (len(text) > 2 and text in name) for name, text in pairs], np.int64)


def _telling_classes(facts: Facts, value_share: Floats) -> list[Ints]:
    """For each entity, the keys of its two commonest classes, short of those that most things have."""
    rows = np.flatnonzero(facts.has_role(Role.TYPE))
    shares = value_share[rows]
    places = ranks_within(facts.entity[rows], np.where(shares > 0.25, shares, -shares))
    classes = [np.zeros(len(facts.descriptions), np.int64) for _ in range(2)]
    for place, keys in enumerate(classes):
        chosen = rows[places == place]
        keys[facts.entity[chosen]] = facts.node_keys[facts.value[chosen]]
    return classes
