import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from workers.curation.precision import wilson_interval


@given(st.integers(0, 500), st.integers(0, 500))
def test_the_interval_is_scipys(right, wrong):
    if trials := right + wrong:
        expected = binomtest(right, trials).proportion_ci(method="wilson")
        assert wilson_interval(right, trials) == pytest.approx(tuple(expected), abs=1e-6)
