"""A fitted typer, and how its probabilities become types."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, combine, empty_field, positions_in
from models.types.calibration import Calibration
from models.types.classes import Classes, Types
from models.types.novelty import Coverage, NoveltyDetector
from models.types.scoring import Columns, Scorer

# An asserted type is doubted if the typer all but rules it out, and is sure of another.
DOUBTED_BELOW = 0.02
SURE_FROM = 0.9
# That means something only for a class that the typer knows well, and seldom takes for that other one.
MIN_EXAMPLES_TO_DOUBT = 10
RECOGNISED_FROM = 0.7
CONFUSED_UP_TO = 0.05
MIN_COVERAGE = 1e-3
"""Even the strangest entity keeps this chance of having a known class, so that one label is still the likeliest."""


@dataclass(frozen=True)
class Examples:
    """The entities that a typer learned from, with the scores that each had while it was held out.

    The final classifier would only repeat an example's own label.
    """

    keys: Ints = empty_field(np.int64)
    labels: Ints = empty_field(np.int16)
    """For each example, its best few labels."""
    scores: Floats = empty_field(np.float16)
    """For each example, the scores of those labels, and then the mean score of the rest."""
    checksums: Ints = empty_field(np.int64)
    """For each example, the checksum of the features that were scored. Format 1 has none, and so recalls nothing."""

    def recall(self, scores: Floats, matrix: sparse.csr_matrix, keys: Ints) -> None:
        """Overwrite `scores` with the held-out ones, for the examples whose features have not changed since."""
        places = positions_in(self.keys, keys)
        rows = np.flatnonzero((places >= 0) & (places < len(self.checksums)))
        rows = rows[row_checksums(matrix[rows]) == self.checksums[places[rows]]]
        if len(rows):
            held_out = self.scores[places[rows]]
            scores[rows] = held_out[:, -1:]
            scores[rows[:, None], self.labels[places[rows]]] = held_out[:, :-1]


def row_checksums(matrix: sparse.csr_matrix) -> Ints:
    """Return a checksum of each row. Values are rounded, since their last bits may differ between processors."""
    cells = combine(matrix.indices.astype(np.int64), matrix.data.astype(np.float16).view(np.int16), 0)
    sums = np.append(0, np.cumsum(combine(cells, cells, 1)))
    checksums: Ints = np.diff(sums[matrix.indptr])
    return checksums


class Estimate(NamedTuple):
    probabilities: Floats
    """The probability of each label (columns) for each entity (rows), given that the entity has one of them."""
    coverage: Coverage


class Prediction(NamedTuple):
    type: str
    confidence: float


class Doubt(NamedTuple):
    """An asserted type that is at odds with the evidence. It is reported, and never overruled."""

    type: str
    belief: float
    """The probability that the typer gives it."""
    likelier: str


class Verdict(NamedTuple):
    """What a typer says of one entity: a prediction, a doubt, or neither."""

    predicted: Prediction | None = None
    doubted: Doubt | None = None


@dataclass(frozen=True)
class Typer:
    classes: Classes = field(default_factory=Classes)
    columns: Columns = field(default_factory=Columns)
    scorer: Scorer = field(default_factory=Scorer)
    examples: Examples = field(default_factory=Examples)
    calibration: Calibration = field(default_factory=Calibration)
    novelty: NoveltyDetector = field(default_factory=NoveltyDetector)
    confusion: Ints = empty_field(np.int16)
    """For each label (rows), how many of its held-out examples had each label first. Format 1 has none."""
    accuracy: float | None = None
    """The share of held-out examples whose label came first."""

    def estimate(self, matrix: sparse.csr_matrix, keys: Ints) -> Estimate:
        """Estimate the labels of the entities with these features and keys."""
        scores = self.scorer.scores(matrix)
        self.examples.recall(scores, matrix, keys)
        probabilities = self.calibration.probabilities(scores, self.classes)
        return Estimate(probabilities, self.novelty.coverage(matrix, keys, scores))

    def judge(
        self, estimate: Estimate, asserted: Sequence[Types], excluded: Sequence[Collection[str]], min_confidence: float
    ) -> list[Verdict]:
        """Decide on each entity's type. `asserted` has each entity's types with their superclasses.

        The choice is the deepest class that reaches `min_confidence`; or, if that is 0, the likeliest label.
        It is never one that is `excluded` for the entity, nor one below that.
        """
        probabilities, (known, near) = estimate
        probabilities = probabilities.copy()
        for row, iris in enumerate(excluded):
            for number in (self.classes.numbers[iri] for iri in iris if iri in self.classes.numbers):
                probabilities[row, self.classes.labels_under(number)] = 0
        covered = known[:, None] + np.outer(near - known, self.classes.breadths)
        beliefs = self.classes.roll_up(probabilities) * np.maximum(covered, MIN_COVERAGE)
        if min_confidence > 0:
            choices = np.where(beliefs >= min_confidence, self.classes.depths + beliefs / 2, -1).argmax(axis=1)
        else:
            choices = probabilities.argmax(axis=1)
        return [
            self._verdict(choice, belief, types) if belief[choice] >= max(min_confidence, 1e-12) else Verdict()
            for choice, belief, types in zip(choices.tolist(), beliefs, asserted, strict=True)
        ]

    def _verdict(self, choice: int, beliefs: Floats, asserted: Types) -> Verdict:
        classes = self.classes
        prediction = Prediction(classes.iris[choice], float(beliefs[choice]))
        if not asserted:
            return Verdict(predicted=prediction)
        known = {classes.numbers[iri] for iri in asserted if iri in classes.numbers}
        if not known or choice in known:
            return Verdict()
        at_odds = known - set(classes.above[choice])
        if not at_odds:
            return Verdict(predicted=prediction)
        deepest = max(at_odds, key=lambda number: classes.depths[number])
        if (
            beliefs[deepest] < DOUBTED_BELOW
            and prediction.confidence >= SURE_FROM
            and self._tells_apart(deepest, choice)
        ):
            return Verdict(doubted=Doubt(classes.iris[deepest], float(beliefs[deepest]), prediction.type))
        return Verdict()

    def _tells_apart(self, asserted: int, likelier: int) -> bool:
        """Whether two classes exclude each other in this graph, and the typer seldom takes the first for another."""
        if not len(self.confusion):
            return True
        judged_as = self.confusion[self.classes.labels_under(asserted)].sum(axis=0)
        recognised, confused = (judged_as[self.classes.labels_under(number)].sum() for number in (asserted, likelier))
        examples = judged_as.sum()
        return bool(
            likelier not in self.classes.overlapping[asserted]
            and examples >= MIN_EXAMPLES_TO_DOUBT
            and recognised >= RECOGNISED_FROM * examples
            and confused <= 1 + CONFUSED_UP_TO * examples  # the one may be the entity in question
        )
