"""From a classifier's scores to probabilities that can be taken at face value."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, empty_field
from models.types.classes import Classes


@dataclass(frozen=True)
class Calibration:
    """A softmax of the scores, hedged towards superclasses, then sharpened and mixed with a little noise."""

    sharpness: float = 1.0
    """The factor on the scores in the first softmax."""
    hedges: Floats = empty_field(np.float64)
    """For each label, how much of its probability also goes to each of its superclasses."""
    power: float = 1.0
    """The factor on the hedged log odds in the second softmax."""
    noise: float = 0.0
    """The probability that is spread evenly over the labels."""

    def probabilities(self, scores: Floats, classes: Classes) -> Floats:
        """Return the probability of each label (columns) for each entity (rows)."""
        return self.temper(self.log_odds(scores, classes), classes.prior_shift)

    def log_odds(self, scores: Floats, classes: Classes) -> Floats:
        """Return the logarithm of the hedged odds of each label."""
        odds = softmax(self.sharpness * scores.astype(np.float64))
        if self.hedges.any():
            odds += (odds * self.hedges) @ classes.labels_above
        logs: Floats = np.log(odds + 1e-300)
        return logs

    def temper(self, log_odds: Floats, prior_shift: Floats | float = 0) -> Floats:
        """Turn log odds into the final probabilities."""
        sharpened = softmax(self.power * log_odds + prior_shift)
        probabilities: Floats = sharpened * (1 - self.noise) + self.noise / log_odds.shape[1]
        return probabilities


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
