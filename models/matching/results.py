"""From the probabilities of pairs to the matches that are reported."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, ranks_within
from models.matching import Kind
from models.matching.assignment import assign
from models.matching.known import Known
from models.matching.pairs import Networks, NodePairs

KEPT_CANDIDATES = 10
ACCEPTED_FROM = 0.5
"""A pair is accepted when it is more likely right than wrong."""


class Match(NamedTuple):
    uri: str
    match: str
    confidence: float
    kind: Kind
    accepted: bool
    """Whether this is an answer, and not just a candidate."""
    label: str
    match_label: str


def conclude(
    networks: Networks,
    candidates: NodePairs,
    probabilities: Floats,
    known: Known,
    kind_of: Callable[[int, int], Kind | None],
    many: bool = False,
) -> list[Match]:
    """List the known pairs, the accepted ones, and each node's best candidates.

    `candidates` are sorted by their left node. `kind_of` gives None for a pair of nodes that is not to be reported.
    With `many`, a node may have several partners.
    """
    is_settled = candidates.among(known.same) if many else candidates.touching(known.same)
    is_open = ~is_settled & ~candidates.among(known.different) & (probabilities > 0)
    candidates, probabilities = candidates.where(is_open), probabilities[is_open]
    is_accepted = probabilities >= ACCEPTED_FROM
    if not many:
        is_assigned = assign(candidates, probabilities)
        is_accepted &= is_assigned
        # A pair that lost one of its nodes to a better pair is at most as likely as not.
        probabilities[~is_assigned] *= ACCEPTED_FROM

    is_listed = is_accepted | (ranks_within(candidates.left, -probabilities) < KEPT_CANDIDATES)
    certain = np.ones(len(known.same.left))
    rows = zip(
        np.append(known.same.left, candidates.left[is_listed]).tolist(),
        np.append(known.same.right, candidates.right[is_listed]).tolist(),
        np.append(certain, probabilities[is_listed]).clip(0, 1).round(4).tolist(),
        np.append(certain > 0, is_accepted[is_listed]).tolist(),
        strict=True,
    )
    ours, theirs = (network.iris for network in networks)
    our_label, their_label = (functools.cache(network.label) for network in networks)
    return [
        Match(ours[left], theirs[right], confidence, kind, accepted, our_label(ours[left]), their_label(theirs[right]))
        for left, right, confidence, accepted in rows
        if (kind := kind_of(left, right))
    ]
