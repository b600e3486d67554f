"""Entities as bags of objects, augmented in the paper's two ways."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.arrays import Ints, spans, starts_of
from models.graph.facts import Facts
from models.graph.profile import Relation
from models.graph.terms import key_of
from models.graph.vocabulary import Role

Augmentation = Literal["repeat", "categories", "none"]


@dataclass(frozen=True)
class Documents:
    """A corpus as arrays.

    Document `d` holds tokens `starts[d]:starts[d + 1]`. A token of weight w stands for w equal words.
    """

    keys: Ints
    starts: Ints
    topics: list[str]
    """The names of the predicates that `observed` refers to."""
    words: Ints
    observed: Ints
    weights: Ints
    priors: Ints
    """The paper's Λ for a token's word under a predicate that it was seen with."""
    rows: Ints
    """The row of the fact table that a token stands for, or -1 for an added category."""


def is_modelled(relation: Relation) -> bool:
    """Whether a relation is a topic. Types and categories would swamp the rest, so they are left out."""
    return relation.role in (Role.FACT, Role.HIGHLIGHT) and not relation.incoming


def to_documents(facts: Facts, augmentation: Augmentation) -> Documents:
    """Make a document of each entity's links to other entities."""
    rows = np.flatnonzero(facts.where_relation(is_modelled) & (facts.node_keys[facts.value] != 0))
    used = np.unique(facts.relation[rows]).tolist()
    topics = sorted({facts.relations[relation].name for relation in used})
    numbers = {name: number for number, name in enumerate(topics)}
    topic_of = np.array([numbers.get(relation.name, -1) for relation in facts.relations], np.int32)
    values = facts.value[rows]
    categories = facts.category_counts[values]
    words, priors = facts.node_keys[values], np.maximum(categories, 1)
    weights = 1 + categories if augmentation == "repeat" else np.ones(len(rows), np.int32)
    stands_for = rows
    if augmentation == "categories":
        originals = starts_of(1 + categories)[:-1]
        rows = np.repeat(rows, 1 + categories)
        words = _with_categories(facts, values)
        weights, stands_for = np.ones(len(rows), np.int32), np.full(len(rows), -1)
        priors, own_priors = weights.copy(), priors
        priors[originals], stands_for[originals] = own_priors, rows[originals]
    starts = np.searchsorted(rows, facts.starts)
    return Documents(
        facts.entity_keys, starts, topics, words, topic_of[facts.relation[rows]], weights, priors, stands_for
    )


def _with_categories(facts: Facts, values: Ints) -> Ints:
    """Each value's key, followed by those of its categories."""
    nodes = {value: facts.nodes[value] for value in np.unique(values).tolist()}
    keys = {value: [node.key, *map(key_of, node.categories or node.types)] for value, node in nodes.items()}
    return np.array([key for value in values.tolist() for key in keys[value]], np.int64)


def concatenate(parts: Sequence[Documents]) -> Documents:
    """All the documents in the order of their keys, so that a fit does not depend on how they arrived."""
    topics = sorted({name for part in parts for name in part.topics})
    numbers = {name: number for number, name in enumerate(topics)}
    observed = [np.array([numbers[name] for name in part.topics], np.int32)[part.observed] for part in parts]
    keys = np.concatenate([part.keys for part in parts])
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    order = np.argsort(keys)
    tokens = spans(starts_of(sizes)[order], sizes[order])
    return Documents(
        keys[order],
        starts_of(sizes[order]),
        topics,
        np.concatenate([part.words for part in parts])[tokens],
        np.concatenate(observed)[tokens],
        np.concatenate([part.weights for part in parts])[tokens],
        np.concatenate([part.priors for part in parts])[tokens],
        np.full(len(tokens), -1),
    )
