"""The default linker: a softmax over a query's candidates and NIL.

It runs in rounds. The first knows no other mention; each later one weighs a candidate's ties to what
the round before believed. A user's own model adds trees, which fit one base closely but travel badly.
"""

import functools
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.arrays import Floats
from models.forest import Forest
from models.linking.candidates import Candidates
from models.linking.entries import KnowledgeBase, smallness
from models.linking.features import Coherence, best_of_query, own_traits
from models.linking.passages import Passage

WEIGHTS_FILE = Path(__file__).with_name("linker.npz")
ROUNDS = 3


class Table:
    """The traits of a batch's candidates."""

    def __init__(self, candidates: Candidates, passages: Sequence[Passage], base: KnowledgeBase) -> None:
        self.candidates = candidates
        traits = own_traits(candidates, passages, base.background())
        self.smallness = smallness(base)
        self.names = ["bias", *traits]
        self._own = np.array([np.ones(len(candidates.entry)), *traits.values()], np.float64).T
        self._coherence = Coherence(candidates)

    def rows(self, belief: Floats) -> Floats:
        return np.column_stack([self._own, *self._coherence.traits(belief).values()])


def softmax_with_nil(candidates: Candidates, scores: Floats) -> Floats:
    """NIL scores 0, and has what the candidates leave."""
    top = np.maximum(best_of_query(candidates, scores), 0)
    odds = np.exp(scores - top)
    chances: Floats = odds / (np.bincount(candidates.query, odds)[candidates.query] + np.exp(-top))
    return chances


@dataclass(frozen=True)
class RankedLinker:
    weights: Floats
    """A row for each round."""
    place_weights: Floats
    """For believing a spotted name of a place."""
    forest: Forest | None = None

    def chances(self, table: Table) -> Floats:
        belief: Floats = np.zeros(len(table.candidates.entry))
        for weights in self.weights:
            rows = table.rows(belief)
            belief = softmax_with_nil(table.candidates, scores := rows @ weights + table.smallness)
        return softmax_with_nil(table.candidates, scores + self.forest.predict(rows)) if self.forest else belief

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer, weights=self.weights, place_weights=self.place_weights, **(vars(self.forest) if self.forest else {})
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "RankedLinker":
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        return cls(arrays.pop("weights"), arrays.pop("place_weights"), Forest(**arrays) if arrays else None)


@functools.cache
def shipped() -> RankedLinker:
    return RankedLinker.from_bytes(WEIGHTS_FILE.read_bytes())
