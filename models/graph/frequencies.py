"""What a sample of a graph says about its predicates and values: how common they are, and how much they tell."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from models.arrays import Floats, Ints, combine, empty_field, look_up
from models.graph.facts import Facts
from models.graph.mentions import MAX_CHARACTERS, find_mentions
from models.graph.terms import key_of
from models.graph.wording import name_from_iri

MIN_ENTITIES = 10
"""A rate is kept only for a predicate that this many entities have."""
MIN_UNIFORMITY = 0.3


@dataclass(frozen=True)
class Frequencies:
    """Shares between 0 and 1, under the keys that the functions of this module give.

    Under the key of a node or of `predicate_keys` is the share of entities that have it. Each entity is counted once
    for every predicate that it has, so that stubs weigh little.
    """

    keys: Ints = empty_field(np.int64)
    shares: Floats = empty_field(np.float32)

    def of(self, keys: Ints) -> Floats:
        """The share under each key, or 0."""
        return look_up(self.keys, self.shares, keys)


def predicate_keys(facts: Facts) -> Ints:
    """For each relation, a key that its two directions share and that no value has."""
    return np.array([key_of("predicate " + relation.predicate) for relation in facts.relations], np.int64)


def mention_keys(facts: Facts) -> Ints:
    """For each relation, the key of how often an entity's text mentions one of its values."""
    return np.array(
        [key_of(f"mention {relation.incoming} {relation.predicate}") for relation in facts.relations], np.int64
    )


def uniformity_keys(facts: Facts) -> Ints:
    """For each row, the key of the share of entities with its relation that have its very value."""
    value_keys = facts.node_keys.copy()
    literals = np.flatnonzero((value_keys == 0) & ~facts.is_long_text)
    value_keys[literals] = [crc32(facts.terms[literal].encode()) for literal in literals.tolist()]
    return np.where(
        value_keys[facts.value] == 0, 0, combine(mention_keys(facts)[facts.relation], value_keys[facts.value], salt=0)
    )


def count_frequencies(facts: Facts) -> Frequencies:
    """Count the shares in a sample of entities."""
    parts = (_prevalence(facts), _mention_rates(facts), _uniformity(facts))
    keys, shares = np.concatenate([keys for keys, _ in parts]), np.concatenate([shares for _, shares in parts])
    order = np.argsort(keys)
    return Frequencies(keys[order], shares[order].astype(np.float32))


def _prevalence(facts: Facts) -> tuple[Ints, Floats]:
    weights = np.bincount(facts.entity[facts.run_starts[:-1]], minlength=len(facts.descriptions))
    keys = np.concatenate([predicate_keys(facts)[facts.relation], facts.node_keys[facts.value]])
    distinct, numbers = np.unique(keys, return_inverse=True)
    width = max(len(distinct), 1)
    pairs = np.unique(np.tile(facts.entity, 2) * width + numbers)
    shares = np.bincount(pairs % width, weights[pairs // width], len(distinct)) / max(weights.sum(), 1)
    kept = (np.bincount(pairs % width, minlength=len(distinct)) > 1) & (distinct != 0)
    return distinct[kept], shares[kept]


def _mention_rates(facts: Facts) -> tuple[Ints, Floats]:
    texts = [
        (term[1:].rpartition('"')[0] if term[0] == '"' else node.label or name_from_iri(term))[:MAX_CHARACTERS].lower()
        for term, node in zip(facts.terms, facts.nodes, strict=True)
    ]
    positions, has_text = find_mentions(facts, texts)
    firsts = facts.run_starts[:-1]
    is_mentioned = np.bincount(facts.run_numbers, positions >= 0, len(firsts)) > 0
    entities = np.bincount(facts.relation[firsts], has_text[facts.entity[firsts]], len(facts.relations))
    mentions = np.bincount(facts.relation[firsts], is_mentioned, len(facts.relations))
    kept = (entities >= MIN_ENTITIES) & (mentions > 0)
    return mention_keys(facts)[kept], mentions[kept] / entities[kept]


def _uniformity(facts: Facts) -> tuple[Ints, Floats]:
    keys, rows, counts = np.unique(uniformity_keys(facts), return_index=True, return_counts=True)
    entities = np.bincount(facts.relation[facts.run_starts[:-1]], minlength=len(facts.relations))[facts.relation[rows]]
    kept = (entities >= MIN_ENTITIES) & (counts >= MIN_UNIFORMITY * entities) & (keys != 0)
    return keys[kept], counts[kept] / entities[kept]
