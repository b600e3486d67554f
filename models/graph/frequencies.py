"""How common predicates and values are in a corpus."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints, empty_field, look_up
from models.graph.facts import Facts
from models.graph.terms import key_of


@dataclass(frozen=True)
class Frequencies:
    """Shares of entities, each counted once for every predicate that it has, so that stubs weigh little."""

    keys: Ints = empty_field(np.int64)
    shares: Floats = empty_field(np.float32)

    def of(self, keys: Ints) -> Floats:
        return look_up(self.keys, self.shares, keys)


def predicate_keys(facts: Facts) -> Ints:
    """For each relation, a key that its two directions share and that no value has."""
    return np.array([key_of("predicate " + relation.predicate) for relation in facts.relations], np.int64)


def count_frequencies(facts: Facts) -> Frequencies:
    weights = np.bincount(facts.entity[facts.run_starts[:-1]], minlength=len(facts.descriptions))
    keys = np.concatenate([predicate_keys(facts)[facts.relation], facts.node_keys[facts.value]])
    distinct, numbers = np.unique(keys, return_inverse=True)
    width = max(len(distinct), 1)
    pairs = np.unique(np.tile(facts.entity, 2) * width + numbers)
    shares = np.bincount(pairs % width, weights[pairs // width], len(distinct)) / max(weights.sum(), 1)
    kept = (np.bincount(pairs % width, minlength=len(distinct)) > 1) & (distinct != 0)
    return Frequencies(distinct[kept], shares[kept].astype(np.float32))
