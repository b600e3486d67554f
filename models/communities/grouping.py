"""What all ways of finding communities share: the members, and the numbers and names of the groups."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Ints
from models.communities import Method, load
from models.graph.network import Network
from models.graph.vocabulary import Role
from models.text.words import content_words

NAME_WORDS = 5


class Members(NamedTuple):
    """The entities to be grouped."""

    links: sparse.csr_matrix
    """Which are linked, in either direction."""
    bags: list[list[str]]
    """The words of each one's literals."""


@dataclass(frozen=True)
class Options:
    count: int | None = None
    """How many groups to find; or, for `topics`, how many topics. By default the method chooses."""
    shared_topics: int = 1
    """For `topics`, how many topics the members of a group have in common."""


class Communities(NamedTuple):
    iris: list[str]
    groups: list[int]
    """The group of each IRI. Group 1 is the largest."""
    names: dict[int, str]
    """The typical words of each group."""


def find_communities(
    network: Network, count: int | None = None, method: Method = "smoothed", shared_topics: int = 1
) -> Communities:
    """Put each entity of a graph in one group."""
    entities = network.entities()
    if not len(entities):
        return Communities([], [], {})
    iris = [network.iris[entity] for entity in entities]
    adjacency = network.adjacency(network.with_role(Role.TYPE))[entities][:, entities]
    bags = [content_words(" ".join(network.literals(iri, (), wanted=False))) for iri in iris]
    options = Options(min(count, len(iris)) if count else None, shared_topics)
    groups = _numbered_by_size(load(method).group(Members((adjacency + adjacency.T).sign(), bags), options))
    words = [bag or content_words(network.label(iri)) for bag, iri in zip(bags, iris, strict=True)]
    return Communities(iris, groups.tolist(), _typical_words(groups, words))


def _numbered_by_size(groups: Ints) -> Ints:
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return ranks[places] + 1


def _typical_words(groups: Ints, bags: list[list[str]]) -> dict[int, str]:
    """For each group, the words that many of its members have, and few others."""
    overall: Counter[str] = Counter()
    within = defaultdict[int, Counter[str]](Counter)
    for group, bag in zip(groups.tolist(), bags, strict=True):
        distinct = set(bag)
        overall.update(distinct)
        within[group].update(distinct)
    names = {}
    for group, counts in within.items():
        ranked = sorted((-(count**2) / overall[word], word) for word, count in counts.items())
        names[group] = ", ".join(word for _, word in ranked[:NAME_WORDS])
    return names
