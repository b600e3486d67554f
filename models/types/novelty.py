"""Whether an entity belongs to any of the classes that a typer knows.

A classifier always names its nearest class, even for a member of a class that the graph never asserts. Three things
tell such an entity from the examples: its best score is low, it is far from that class's centre, and it looks more
like the graph's untyped entities than like its typed ones. Their weighted sum is its *familiarity*.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, empty_field
from models.types.scoring import Scorer, row_lengths

# Chosen on the dev splits of DBpedia and of the Chinese DBpedia, and on a quarter of Zhishi.me's training file,
# each with a third of its classes never asserted.
CENTRE_WEIGHT = 0.5
MAX_CLOSENESS = 1.2
TYPED_WEIGHT = 2.0
GOOD_FIT_QUANTILE = 0.85
GOOD_FIT_WITHIN = 0.15, 0.35
"""An entity that fits nearly as well as the better examples is known, whatever else sets untyped entities apart.
That holds fully up to the first of these distances, and not at all beyond the second."""


class Coverage(NamedTuple):
    """For each entity, how likely it is that the typer's classes cover it."""

    known: Floats
    """The probability that it belongs to one of the labels."""
    near: Floats
    """The probability that it does, or belongs to a class beside them."""


@dataclass(frozen=True)
class NoveltyDetector:
    """Turns familiarity into probabilities. The empty detector takes every entity as known.

    An entity with little in its description is less familiar whatever its class, so it is compared only with
    examples of its own *stratum*: those whose rows of features are about as long.
    """

    centres: Scorer = field(default_factory=Scorer)
    """The centre of each label, scaled so that its members' mean cosine with it is 1."""
    discriminators: Scorer = field(default_factory=Scorer)
    """For each fold of entity keys, a classifier of typed against untyped that saw no entity of that fold."""
    stratum_bounds: Floats = empty_field(np.float64)
    good_fits: Floats = empty_field(np.float64)
    """For each stratum, the fit of the better held-out examples."""
    knots: Floats = empty_field(np.float64)
    """For each stratum, ascending familiarities. `known` and `near` have the probabilities at them."""
    known: Floats = empty_field(np.float64)
    near: Floats = empty_field(np.float64)

    def coverage(self, matrix: sparse.csr_matrix, keys: Ints, scores: Floats) -> Coverage:
        """Return the coverage of the entities with these features, keys and scores of the labels."""
        known, near = np.ones(len(keys)), np.ones(len(keys))
        if not len(self.knots):
            return Coverage(known, near)
        fits = fit_of(scores, closeness(self.centres, matrix))
        familiarity = fits + TYPED_WEIGHT * typedness(self.discriminators, matrix, keys)
        strata = np.searchsorted(self.stratum_bounds, row_lengths(matrix))
        for stratum, knots in enumerate(self.knots):
            rows = strata == stratum
            by_fit = np.interp(self.good_fits[stratum] - fits[rows], GOOD_FIT_WITHIN, (1, 0))
            known[rows] = np.maximum(np.interp(familiarity[rows], knots, self.known[stratum]), by_fit)
            near[rows] = np.maximum(np.interp(familiarity[rows], knots, self.near[stratum]), by_fit)
        return Coverage(known, near)


def closeness(centres: Scorer, matrix: sparse.csr_matrix) -> Floats:
    """Return the cosine of each row with each centre, times that centre's length."""
    return centres.scores(matrix) / np.maximum(row_lengths(matrix), 1e-9)[:, None]


def fit_of(scores: Floats, closeness: Floats) -> Floats:
    """Return how well each entity fits its best label, by its score and by its closeness to the centre."""
    best = np.arange(len(scores)), scores.argmax(axis=1)
    fits: Floats = scores[best] + CENTRE_WEIGHT * np.minimum(closeness[best], MAX_CLOSENESS)
    return fits


def typedness(discriminators: Scorer, matrix: sparse.csr_matrix, keys: Ints) -> Floats:
    """Return how much more each entity looks like the typed ones than like the untyped: about -1 to 1."""
    if not len(discriminators.bias):
        return np.zeros(len(keys))
    return discriminators.scores(matrix)[np.arange(len(keys)), keys % len(discriminators.bias)]
