"""A fitted typer, and how its chances become types."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, empty_field, kernel, positions_in
from models.types.calibration import Calibration
from models.types.classes import Classes, Types
from models.types.features import Features, block_of

DOUBTED_BELOW, DOUBTED_FOR = 0.02, 0.9


@dataclass(frozen=True)
class Columns:
    """The features that a typer uses."""

    keys: Ints = empty_field(np.int64)
    weights: Floats = empty_field(np.float32)
    """IDF; empty for binary features."""
    block_weights: Floats = empty_field(np.float32)

    def matrix(self, features: Features) -> sparse.csr_matrix:
        """TF-IDF with each block of unit length, so that a long abstract does not drown a telling predicate."""
        columns = _find(self.keys, self._directory, features.keys)
        kept = columns >= 0
        shape = features.entities, len(self.keys)
        matrix = sparse.csr_matrix((np.ones(kept.sum(), np.float32), (features.owners[kept], columns[kept])), shape)
        if not len(self.weights):
            return matrix.sign()
        blocks = block_of(self.keys)[matrix.indices]
        groups = np.repeat(np.arange(shape[0]), np.diff(matrix.indptr)) * 16 + blocks
        values = (1 + np.log(matrix.data)) * self.weights[matrix.indices]
        matrix.data = (values * self.block_weights[blocks] / np.sqrt(np.bincount(groups, values**2))[groups]).astype(
            np.float32
        )
        return matrix

    @cached_property
    def _directory(self) -> Ints:
        """Keys are spread evenly, so their top bits say where to look."""
        return np.searchsorted((self.keys >> 44) + (1 << 19), np.arange((1 << 20) + 1)).astype(np.int32)


@kernel
def _find(keys: Ints, directory: Ints, wanted: Ints) -> Ints:
    found = np.full(len(wanted), -1, np.int32)
    for item, key in enumerate(wanted):
        slot = (key >> 44) + (1 << 19)
        for place in range(directory[slot], directory[slot + 1]):
            if keys[place] == key:
                found[item] = place
    return found


@kernel
def _votes(starts: Ints, columns: Ints, roots: Ints, nodes: Ints, labels: int) -> Floats:
    """Each row of `nodes` is a column, the child without it and the child with it; a leaf is -1 and its label."""
    votes = np.zeros((len(starts) - 1, labels))
    for row in range(len(votes)):
        own = columns[starts[row] : starts[row + 1]]
        for node in roots:
            while nodes[node, 0] >= 0:
                place = np.searchsorted(own, nodes[node, 0])
                node = nodes[node, 2 if place < len(own) and own[place] == nodes[node, 0] else 1]
            votes[row, nodes[node, 1]] += 1 / len(roots)
    return votes


@dataclass(frozen=True)
class Scorer:
    """Linear, with a sparse row of weights for each column; or a random forest."""

    values: Floats = empty_field(np.float32)
    labels: Ints = empty_field(np.int32)
    starts: Ints = empty_field(np.int32)
    bias: Floats = empty_field(np.float32)
    roots: Ints = empty_field(np.int32)
    nodes: Ints = empty_field(np.int32)

    def scores(self, matrix: sparse.csr_matrix) -> Floats:
        if len(self.roots):
            return _votes(matrix.indptr, matrix.indices, self.roots, self.nodes, len(self.bias))
        weights = sparse.csr_matrix((self.values, self.labels, self.starts), (matrix.shape[1], len(self.bias)))
        scores: Floats = (matrix @ weights).toarray() + self.bias
        return scores


@dataclass(frozen=True)
class Examples:
    """The entities that a typer learned from. It would only repeat their labels, so it keeps what it
    made of each while that was held out: the best few labels and their scores, and then the rest's mean."""

    keys: Ints = empty_field(np.int64)
    labels: Ints = empty_field(np.int16)
    scores: Floats = empty_field(np.float16)


class Verdict(NamedTuple):
    predicted: tuple[str, float] | None = None
    """A class and the confidence in it."""
    doubted: tuple[str, float, str] | None = None
    """An asserted class, the belief in it, and the class that the evidence points to."""


@dataclass(frozen=True)
class Typer:
    classes: Classes = field(default_factory=Classes)
    columns: Columns = field(default_factory=Columns)
    scorer: Scorer = field(default_factory=Scorer)
    examples: Examples = field(default_factory=Examples)
    calibration: Calibration = field(default_factory=Calibration)
    accuracy: float | None = None
    """On examples that were held out."""

    def chances(self, matrix: sparse.csr_matrix, keys: Ints) -> Floats:
        """For each entity and label."""
        scores, places = self.scorer.scores(matrix), positions_in(self.examples.keys, keys)
        if len(rows := np.flatnonzero(places >= 0)):
            remembered = self.examples.scores[places[rows]]
            scores[rows] = remembered[:, -1:]
            scores[rows[:, None], self.examples.labels[places[rows]]] = remembered[:, :-1]
        return self.calibration.chances(scores, self.classes)

    def judge(self, chances: Floats, asserted: Sequence[Types], min_confidence: float) -> list[Verdict]:
        """`asserted` has each entity's types with their superclasses."""
        classes, rolled = self.classes, self.classes.roll_up(chances)
        best = chances.argmax(axis=1)
        if min_confidence > 0:
            chosen = np.where(rolled >= min_confidence, classes.depths + rolled / 2, -1).argmax(axis=1)
        else:
            chosen = best
        confidences = rolled[np.arange(len(rolled)), chosen].tolist()
        own = {types: {classes.numbers[iri] for iri in types if iri in classes.numbers} for types in set(asserted)}
        verdicts = []
        for row, (types, choice, confidence) in enumerate(zip(asserted, chosen.tolist(), confidences, strict=True)):
            has, iri = own[types], classes.iris[choice]
            if choice in has or confidence < min_confidence:
                verdicts.append(Verdict())
            elif not types or (has and has <= set(classes.above[choice])):
                verdicts.append(Verdict(predicted=(iri, confidence)))
            else:
                # A type that is at odds with the evidence is reported, and never overruled.
                wrong = max(has - set(classes.above[choice]), key=classes.depths.__getitem__, default=None)
                is_doubted = wrong is not None and rolled[row, wrong] < DOUBTED_BELOW and confidence >= DOUBTED_FOR
                verdicts.append(
                    Verdict(doubted=(classes.iris[wrong or 0], float(rolled[row, wrong]), iri))
                    if is_doubted
                    else Verdict()
                )
        return verdicts
