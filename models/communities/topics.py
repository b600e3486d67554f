"""Sleeman et al.'s communities: entities that have n of their most relevant topics in common."""

from collections import Counter
from itertools import combinations

import numpy as np

from models.arrays import Floats, Ints
from models.communities.grouping import Members, Options
from models.topics import lda

MAX_NEIGHBOURS = 200
MAX_RELEVANT = 8
HISTOGRAM_BINS = 10


def group(members: Members, options: Options) -> Ints:
    """Group the members by their topics, in a model whose words are their literals' words and their neighbours."""
    neighbours = np.split(members.links.indices, members.links.indptr[1:-1])
    bags = [
        [*bag, *(f"#{node}" for node in (member, *neighbours[member][:MAX_NEIGHBOURS]))]
        for member, bag in enumerate(members.bags)
    ]
    topics = options.count or max(round(len(bags) ** 0.5 / 2), 1)
    return group_by_shared_topics(lda.fit_thetas(bags, topics), options.shared_topics)


def group_by_shared_topics(thetas: Floats, shared: int) -> Ints:
    """Return groups whose members all have the same `shared` topics among their relevant ones.

    The paper's communities may overlap. Here an entity joins one: the first, by its own ranking of its topics, that
    has another member. One with too few relevant topics joins those that have just the same.
    """
    choices = []
    for theta in thetas:
        relevant = _relevant_topics(theta)
        choices.append([frozenset(topics) for topics in combinations(relevant, min(shared, len(relevant)))])
    sizes = Counter(topics for own in choices for topics in own)
    chosen = [next((topics for topics in own if sizes[topics] > 1), own[0]) for own in choices]
    numbers = {topics: number for number, topics in enumerate(dict.fromkeys(chosen))}
    return np.array([numbers[topics] for topics in chosen], np.int64)


def _relevant_topics(theta: Floats) -> list[int]:
    """The topics above the densest bin of a histogram of their probabilities, the likeliest first."""
    bins = np.minimum(theta / theta.max() * HISTOGRAM_BINS, HISTOGRAM_BINS - 1).astype(int)
    count = np.clip(np.sum(bins > np.bincount(bins).argmax()), 1, MAX_RELEVANT)
    topics: list[int] = np.argsort(-theta, kind="stable")[:count].tolist()
    return topics
