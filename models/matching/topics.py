"""Sleeman et al.'s way to match: the cosine of topic vectors, from one model of both graphs."""

from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from models.matching import Decisions, Scope
from models.matching.instances import kinds_of
from models.matching.known import decided
from models.matching.pairs import Networks, NodePairs
from models.matching.propagation import find_candidates
from models.matching.records import MAX_PARTS, Records, as_records, members_of
from models.matching.results import Match, conclude
from models.matching.terms import Terms, reported_kind
from models.text.vectors import dots, unit_rows
from models.topics import lda

TOPICS = 100
"""One of the counts that the paper tries."""


def match(networks: Networks, scope: Scope, decisions: Decisions) -> list[Match]:
    """Pair entities by the topics of their own and their neighbours' values. Pairs are always one to one."""
    networks = as_records(networks[0]), as_records(networks[1])
    wanted = members_of(networks[0], scope.classes[0]), members_of(networks[1], scope.classes[1])
    kinds = kinds_of(networks[0], wanted[0]), kinds_of(networks[1], wanted[1])
    pairs, cosines = _pair(kinds, [bag for network in networks for bag in _entity_bags(Records(network))])
    known = decided(networks, decisions)
    return conclude(networks, pairs, cosines, known, lambda left, _: "instance" if wanted[0][left] else None)


def align(networks: Networks, wordnet: Path | None, decisions: Decisions) -> list[Match]:
    """Pair terms by the topics of their names, comments, instances and senses."""
    first, second = Terms(networks[0], wordnet), Terms(networks[1], wordnet)
    bags = [
        list(chain(*parts))
        for terms in (first, second)
        for parts in zip(terms.name_words, terms.comment_words, terms.instance_words, terms.senses, strict=True)
    ]
    pairs, cosines = _pair((first.kinds, second.kinds), bags)
    return conclude(networks, pairs, cosines, decided(networks, decisions), partial(reported_kind, first, second))


def _entity_bags(records: Records) -> list[list[str]]:
    own: list[list[str]] = [[] for _ in records.network.iris]
    for value in records.values:
        own[value.node] += value.words
    adjacency = records.network.adjacency(records.network.with_role(Role.TYPE))
    neighbours = np.split(adjacency.indices, adjacency.indptr[1:-1])
    return [
        bag + [word for node in near[:MAX_PARTS] for word in own[node]]
        for bag, near in zip(own, neighbours, strict=False)
    ]


def _pair(kinds: tuple[Ints, Ints], bags: list[list[str]]) -> tuple[NodePairs, Floats]:
    """The candidates and their cosines. `bags` has the first graph's nodes, then the second's."""
    # Blank nodes are numbered by chance, so the model reads the bags in an order that their words decide.
    bags = [sorted(bag) for bag in bags]
    order = np.argsort([key_of(" ".join(bag)) for bag in bags], kind="stable")
    thetas = lda.fit_thetas([bags[node] for node in order], TOPICS)[np.argsort(order)]
    main_topics = unit_rows(sparse.csr_matrix(np.where(thetas > 2 / TOPICS, thetas, 0)))
    vectors = main_topics[: len(kinds[0])], main_topics[len(kinds[0]) :]
    pairs = find_candidates(kinds, vectors)
    return pairs, dots(*vectors, *pairs)
