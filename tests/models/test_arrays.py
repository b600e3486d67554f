import numpy as np
import pytest

from models.arrays import look_up, owners_of, ranks_in_runs, ranks_within, starts_of


@pytest.mark.parametrize("seed", range(10))
def test_the_kernel_ranks_as_lexsort_does(seed):
    chance = np.random.default_rng(seed)
    starts = starts_of(chance.integers(0, 9, 20))
    criteria = chance.integers(0, 3, (3, starts[-1]))
    assert ranks_in_runs(starts, *criteria).tolist() == ranks_within(owners_of(starts), *criteria).tolist()


def test_look_up_finds_keys_of_any_size():
    keys = np.array([-(2**63), -5, 0, 1, 2, 2**50, 2**63 - 1])
    wanted = np.array([*keys, 3, -(2**62), 2**63 - 2])
    assert look_up(keys, np.arange(1.0, 8), wanted).tolist() == [1, 2, 3, 4, 5, 6, 7, 0, 0, 0]
