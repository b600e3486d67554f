"""Communities by links and text, and Sleeman et al.'s by topics."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from models.arrays import Floats, Ints
from models.communities import Method
from models.graph.network import Network
from models.graph.vocabulary import Role
from models.text.vectors import count_words, tf_idf
from models.text.words import content_words
from models.topics import lda

DIMENSIONS, SMOOTHINGS, NAME_WORDS, TRIAL_SIZE = 24, 2, 5, 20_000
NEARLY_BEST = 0.03
"""Of the counts whose modularity comes this near the best, the one with the tightest groups is taken."""


class Communities(NamedTuple):
    iris: list[str]
    groups: list[int]
    """For each IRI. Group 1 is the largest."""
    names: dict[int, str]


def find_communities(network: Network, count: int | None = None, method: Method = "smoothed") -> Communities:
    members = network.entities()
    if not len(members):
        return Communities([], [], {})
    iris = [network.iris[each] for each in members]
    adjacency = network.adjacency(network.with_role(Role.TYPE))[members][:, members]
    adjacency = (adjacency + adjacency.T).sign()
    bags = [content_words(" ".join(network.literals(iri, (), wanted=False))) for iri in iris]
    count = count and min(count, len(iris))
    if method == "topics":
        linked = [
            [*bag, f"#{node}", *(f"#{other}" for other in adjacency[node].indices[:200])]
            for node, bag in enumerate(bags)
        ]
        groups = _main_topics(linked, count or max(round(len(iris) ** 0.5 / 2), 1))
    else:
        points = _embed(adjacency, bags)
        groups = _cluster(points, count or _best_count(points, adjacency))
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    groups = np.argsort(np.argsort(-sizes, kind="stable"))[groups] + 1
    named = [bag + content_words(network.label(iri)) * (not bag) for bag, iri in zip(bags, iris, strict=True)]
    return Communities(iris, groups.tolist(), _names(groups, named))


def _main_topics(bags: list[list[str]], count: int) -> Ints:
    model = lda.extend_vocabulary(lda.TopicModel(), bags, count)
    corpus = model.encode(bags)
    groups: Ints = lda.fit(model, corpus).fold_in(corpus).argmax(axis=1)
    return groups


def _embed(adjacency: sparse.csr_matrix, bags: list[list[str]]) -> Floats:
    """SVD features of words and of neighbours, averaged over the links a few times."""
    loops = adjacency + sparse.identity(adjacency.shape[0], np.float32, "csr")
    (text,), (links,) = tf_idf(count_words(bags, grams=False)), tf_idf(loops)
    features = sparse.hstack([text[:, np.flatnonzero(text.getnnz(axis=0) > 1)], 0.7 * links], "csr")
    left, values, _ = randomized_svd(features, min(DIMENSIONS, *features.shape), random_state=0)
    points: Floats = normalize(left * np.sqrt(values))
    # Where entities have many links, one step already reaches far.
    steps = int(np.clip(np.log(200) / np.log(max(loops.nnz / loops.shape[0], 1.1)), 1, SMOOTHINGS + 1))
    step = normalize(loops, "l1")
    for _ in range(steps):
        points = normalize(0.7 * (step @ points) + 0.3 * points)
    return normalize(points - points.mean(axis=0))  # type: ignore[no-any-return]


def _cluster(points: Floats, count: int, tries: int = 10) -> Ints:
    method = KMeans if len(points) <= TRIAL_SIZE else MiniBatchKMeans
    distinct = len(np.unique(points[:5000].round(4), axis=0))
    groups: Ints = method(min(count, distinct), n_init=tries if method is KMeans else 3, random_state=0).fit_predict(
        points
    )
    return groups


def _best_count(points: Floats, adjacency: sparse.csr_matrix) -> int:
    most = max(round(2 * len(points) ** 0.5), 2)
    if not adjacency.nnz:
        return max(most // 4, min(len(points), 2))
    counts = np.unique(np.geomspace(2, min(most, 300), 12).round().astype(int)).tolist()
    trials = [_cluster(points, count, tries=2) for count in counts]
    scores = [_modularity(adjacency, groups) for groups in trials]
    nearly_best = [place for place, score in enumerate(scores) if score >= max(scores) - NEARLY_BEST]
    return int(counts[max(nearly_best, key=lambda place: _tightness(points, trials[place]))])


def _tightness(points: Floats, groups: Ints) -> float:
    step = 1 + len(groups) // 2000
    points, groups = points[::step], groups[::step]
    return float(silhouette_score(points, groups)) if 1 < len(np.unique(groups)) < len(groups) else -1.0


def _modularity(adjacency: sparse.csr_matrix, groups: Ints) -> float:
    rows, columns = adjacency.nonzero()
    return float(np.mean(groups[rows] == groups[columns]) - np.sum((np.bincount(groups[rows]) / len(rows)) ** 2))


def _names(groups: Ints, bags: list[list[str]]) -> dict[int, str]:
    """The words that many of a group's members have, and few others."""
    overall: Counter[str] = Counter()
    within: dict[int, Counter[str]] = {}
    for group, bag in zip(groups.tolist(), bags, strict=True):
        overall.update(distinct := set(bag))
        within.setdefault(group, Counter()).update(distinct)
    return {
        group: ", ".join(
            word
            for _, word in sorted((-(count**2) / overall[word], word) for word, count in counts.items())[:NAME_WORDS]
        )
        for group, counts in within.items()
    }
