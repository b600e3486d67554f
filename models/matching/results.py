"""From scored pairs to what is reported."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Ints, ranks_within
from models.graph.network import Network
from models.graph.terms import is_iri
from models.graph.vocabulary import expand
from models.matching.propagation import Pairs

KEPT_CANDIDATES = 10


class Match(NamedTuple):
    uri: str
    match: str
    confidence: float
    kind: str
    accepted: bool


def known_pairs(first: Network, second: Network) -> tuple[Ints, Ints]:
    """Nodes with one IRI in both graphs, and those that either graph says are the same."""
    same = [expand(name) for name in ("owl:sameAs", "owl:equivalentClass", "owl:equivalentProperty", "skos:exactMatch")]
    pairs = {(iri, iri) for iri in first.numbers.keys() & second.numbers.keys() if iri[0] != "_"}
    stated = {
        (iri, other)
        for network in (first, second)
        for iri, links in network.outgoing.items()
        for name in same
        for other in links.get(name, ())
        if is_iri(iri) and is_iri(other)
    }
    # Two entities that are the same as a third, in some other graph, are the same as each other.
    pointing = defaultdict[str, list[str]](list)
    for iri, other in stated:
        if other not in first.outgoing and other not in second.outgoing:
            pointing[other].append(iri)
    stated |= {(each[0], each[1]) for each in pointing.values() if len(each) == 2}
    stated = {
        (a, b)
        for pair in stated
        for a, b in (pair, pair[::-1])
        if a != b and a in first.outgoing and b in second.outgoing
    }
    replaced = {iri for pair in stated for iri in pair}
    ordered = sorted(stated | {pair for pair in pairs if pair[0] not in replaced})
    return np.array([first.numbers[a] for a, _ in ordered], np.int64), np.array(
        [second.numbers[b] for _, b in ordered], np.int64
    )


def report(
    networks: tuple[Network, Network],
    pairs: Pairs,
    accepted: Flags,
    given: tuple[Ints, Ints],
    wanted: tuple[Ints, Ints],
    kinds: Sequence[str],
) -> list[Match]:
    """`wanted` has each node's position in `kinds`, where 0 is for nodes that are not reported."""
    first, second = networks
    is_near = ranks_within(pairs.left, -pairs.score) < KEPT_CANDIDATES
    rows = np.flatnonzero(accepted | (is_near & (pairs.score > 0)))
    listed = zip(
        pairs.left[rows].tolist(),
        pairs.right[rows].tolist(),
        pairs.score[rows].clip(0, 1).round(4).tolist(),
        accepted[rows].tolist(),
        strict=True,
    )
    certain = ((a, b, 1.0, True) for a, b in zip(*(each.tolist() for each in given), strict=True))
    return [
        Match(first.iris[a], second.iris[b], score, kinds[wanted[0][a]], is_accepted)
        for a, b, score, is_accepted in (*certain, *listed)
        if wanted[0][a] and wanted[1][b]
    ]
