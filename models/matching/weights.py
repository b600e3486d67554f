"""The logistic models that turn the evidence for a pair into a probability.

`weights.json` is written by `python -m benchmarks.matching_weights DATA`, which names the data that it learns from.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import orjson
from scipy.special import expit

from models.arrays import Floats

PATH = Path(__file__).with_name("weights.json")
BIAS = "bias"

Model = Literal["first_look", "second_look", "versions", "independent_designs"]
Evidence = Mapping[str, Floats]
"""For each named feature, its value for each pair."""


@functools.cache
def shipped_weights() -> dict[Model, dict[str, float]]:
    weights: dict[Model, dict[str, float]] = orjson.loads(PATH.read_bytes())
    return weights


def probabilities(model: Model, evidence: Evidence) -> Floats:
    """Return the probability that each pair is right."""
    weights = shipped_weights()[model]
    log_odds = weights[BIAS] + np.sum([weights[feature] * values for feature, values in evidence.items()], axis=0)
    result: Floats = expit(log_odds)
    return result
