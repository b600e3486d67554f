"""From a classifier's scores to chances that can be taken at face value."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, empty_field
from models.types.classes import Classes


@dataclass(frozen=True)
class Calibration:
    sharpness: float = 1.0
    hedges: Floats = empty_field(np.float64)
    """For each label, how much of its chance also goes to each of its superclasses."""
    power: float = 1.0
    noise: float = 0.0
    """The chance that is spread evenly over the labels."""

    def chances(self, scores: Floats, classes: Classes) -> Floats:
        """For each entity and label."""
        return self.temper(self.log_odds(scores, classes), classes.prior_shift)

    def log_odds(self, scores: Floats, classes: Classes) -> Floats:
        odds = softmax(self.sharpness * scores.astype(np.float64))
        if self.hedges.any():
            odds += (odds * self.hedges) @ classes.labels_above
        logs: Floats = np.log(odds + 1e-300)
        return logs

    def temper(self, log_odds: Floats, prior_shift: Floats | float = 0) -> Floats:
        sharpened = softmax(self.power * log_odds + prior_shift)
        chances: Floats = sharpened * (1 - self.noise) + self.noise / log_odds.shape[1]
        return chances


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
