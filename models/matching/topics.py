"""Sleeman et al.'s way to match: the cosine of topic vectors, from one model of both graphs."""

import numpy as np
from scipy import sparse

from models.graph.terms import key_of
from models.matching.propagation import Pairs, Side, candidates, to_pairs
from models.text.vectors import dots, unit_rows
from models.topics import lda

TOPICS, ACCEPTED_FROM = 100, 0.5


def topic_pairs(first: Side, second: Side, bags: list[list[str]]) -> Pairs:
    """`bags` has the first graph's nodes and then the second's."""
    # Blank nodes are numbered by chance, so the model reads the bags in an order that their words decide.
    bags = list(map(sorted, bags))
    order = np.argsort([key_of(" ".join(bag)) for bag in bags], kind="stable")
    bags = [bags[each] for each in order]
    model = lda.extend_vocabulary(lda.TopicModel(), bags, TOPICS)
    corpus = model.encode(bags)
    thetas = lda.fit(model, corpus).fold_in(corpus)[np.argsort(order)]
    vectors = unit_rows(sparse.csr_matrix(thetas * (thetas > 2 / TOPICS)))
    a, b = vectors[: len(first.kinds)], vectors[len(first.kinds) :]
    left, right = np.divmod(np.unique(candidates(first, second, a, b)), len(second.kinds))
    cosines = dots(a, b, left, right)
    return to_pairs(left, right, cosines, np.zeros(len(left)), cosines)
