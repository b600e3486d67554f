"""Graphs that are versions of each other. Only there may structure alone carry a pair whose names disagree."""

import numpy as np

from models.matching.assignment import margins
from models.matching.propagation import ScoredPairs
from models.matching.weights import Evidence

MIN_INSTANCES = 10

# Chosen on the OAEI 2008 benchmark and the conference track.
ALIKE_FROM = 0.7
"""The structural similarity that three in four assigned pairs reach when two graphs are versions of one design."""
PLAIN_MARGIN = 0.4
"""A pair is plain if its texts alone lead all rivals by this much."""
BORNE_OUT = 0.8
"""The share of the plain pairs that structure must leave standing."""
MAX_MARGIN = 0.2
TIED_WITHIN = 0.005


def are_versions(pairs: ScoredPairs) -> bool:
    """Whether two graphs have one shape. Small ones can by chance, so the shape must bear out the plainest names."""
    if not pairs.is_assigned.any() or np.percentile(pairs.structure[pairs.is_assigned], 25) < ALIKE_FROM:
        return False
    by_text = ScoredPairs.of(pairs.nodes, pairs.text, pairs.structure, score=pairs.text)
    is_plain = by_text.is_assigned & (by_text.margin > PLAIN_MARGIN)
    return bool((is_plain & pairs.is_assigned).sum() >= BORNE_OUT * is_plain.sum())


def structure_identifies(pairs: ScoredPairs) -> bool:
    """Whether nearly every assigned pair stands out by its links alone. The countries of one continent do not."""
    _, larger = margins(pairs.nodes, pairs.structure, floor=0)
    leads = larger[pairs.is_assigned] > MAX_MARGIN
    return bool(len(leads) >= MIN_INSTANCES and leads.mean() >= 0.95)


def evidence_in_versions(pairs: ScoredPairs) -> Evidence:
    return {
        "score": pairs.score,
        "text": pairs.text,
        "margin": np.clip(pairs.margin, -MAX_MARGIN, MAX_MARGIN),
        "leads": np.tanh(pairs.margin / TIED_WITHIN),
    }
