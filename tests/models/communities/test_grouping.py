import random

import numpy as np
import pytest

from benchmarks.matching_sets import to_network
from models.communities.grouping import find_communities
from models.communities.topics import group_by_shared_topics
from tests.support.matching import A


@pytest.mark.parametrize("count", [3, 8])
def test_the_count_of_planted_groups_is_found(count):
    generator, size = random.Random(0), 120 // count
    triples = [
        (f"{A}{node}", A + "cites", f"{A}{node - node % size + generator.randrange(size)}")
        for node in range(120)
        for _ in range(4)
    ]
    found = find_communities(to_network(triples))
    assert (
        len({(int(iri.removeprefix(A)) // size, group) for iri, group in zip(found.iris, found.groups, strict=True)})
        == count
    )
    assert len(found.names) == count


def test_members_of_a_group_share_that_many_topics():
    thetas = np.full((4, 12), 0.01)
    for theta, topics in zip(thetas, ([0, 1], [1, 0], [0, 2], [3, 0, 2]), strict=True):
        theta[topics] = [0.4, 0.3, 0.2][: len(topics)]
    assert group_by_shared_topics(thetas, 1).tolist() == [0, 1, 0, 0]
    assert group_by_shared_topics(thetas, 2).tolist() == [0, 0, 1, 1]
