"""The default communities: k-means on features of words and neighbours, averaged over the links."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from models.arrays import Floats, Ints
from models.communities.grouping import Members, Options
from models.text.vectors import count_words, tf_idf

# These bound the time that a large graph takes.
MINI_BATCHES_FROM = 20_000
SILHOUETTE_SAMPLE = 2000
MAX_COUNT = 300
COUNTS_TRIED = 16

# Chosen on Cora and email-Eu-core, on Cora without its text or half its links, and on planted partitions.
DIMENSIONS = 24
LINK_WEIGHT = 0.7
NEIGHBOUR_SHARE = 0.7
MAX_SMOOTHINGS = 3
REACH = 200
"""Smoothing stops at about the step that reaches this many entities."""
PEAK = 1.15
"""A count stands out if its silhouette is this many times that of twice as many groups."""
ENOUGH_MODULARITY = 0.92


def group(members: Members, options: Options) -> Ints:
    points = _embed(members)
    return _cluster(points, options.count or _best_count(points, members.links), tries=10)


def _embed(members: Members) -> Floats:
    """A unit vector for each member: SVD features of its words and neighbours, averaged over its links."""
    with_loops = members.links + sparse.identity(len(members.bags), np.float32, "csr")
    (text,), (links,) = tf_idf(count_words(members.bags, grams=False)), tf_idf(with_loops)
    features = sparse.hstack([text[:, np.flatnonzero(text.getnnz(axis=0) > 1)], LINK_WEIGHT * links], "csr")
    vectors, values, _ = randomized_svd(features, min(DIMENSIONS, *features.shape), random_state=0)
    points = normalize(vectors * np.sqrt(values))
    mean_degree = max(with_loops.nnz / len(points), 1.1)
    average = normalize(with_loops, "l1")
    for _ in range(int(np.clip(np.log(REACH) / np.log(mean_degree), 1, MAX_SMOOTHINGS))):
        points = normalize(NEIGHBOUR_SHARE * (average @ points) + (1 - NEIGHBOUR_SHARE) * points)
    centred: Floats = normalize(points - points.mean(axis=0))
    return centred


def _cluster(points: Floats, count: int, tries: int) -> Ints:
    count = min(count, len(np.unique(points[:5000].round(4), axis=0)))
    if len(points) > MINI_BATCHES_FROM:
        clusterer = MiniBatchKMeans(count, n_init=min(tries, 3), random_state=0)
    else:
        clusterer = KMeans(count, n_init=tries, random_state=0)
    groups: Ints = clusterer.fit_predict(points)
    return groups


def _best_count(points: Floats, links: sparse.csr_matrix) -> int:
    """The count whose groups are clearly the tightest; or, if none is, the fewest groups that hold most of the links.

    In a citation graph, areas split into ever tighter topics, so tightness alone would choose far too many.
    """
    most = min(max(round(2 * len(points) ** 0.5), 2), MAX_COUNT)
    counts = np.unique(np.geomspace(2, most, COUNTS_TRIED).round().astype(int))
    trials = [_cluster(points, count, tries=3) for count in counts]
    silhouettes = np.array([_silhouette(points, groups) for groups in trials])
    tightest = silhouettes.argmax()
    at_twice_as_many = np.interp(2 * counts[tightest], counts, silhouettes)
    if not links.nnz or silhouettes[tightest] > PEAK * abs(at_twice_as_many):
        return int(counts[tightest])
    modularities = np.array([_modularity(links, groups) for groups in trials])
    return int(counts[np.argmax(modularities >= ENOUGH_MODULARITY * modularities.max())])


def _silhouette(points: Floats, groups: Ints) -> float:
    step = 1 + len(groups) // SILHOUETTE_SAMPLE
    points, groups = points[::step], groups[::step]
    return float(silhouette_score(points, groups)) if 1 < len(np.unique(groups)) < len(groups) else -1.0


def _modularity(links: sparse.csr_matrix, groups: Ints) -> float:
    starts, ends = links.nonzero()
    by_chance = np.sum((np.bincount(groups[starts]) / len(starts)) ** 2)
    return float(np.mean(groups[starts] == groups[ends]) - by_chance)
