"""A few random sequences. `python -m benchmarks.sequences` plays many."""

import pytest

from tests.support import sequences
from tests.support.databases import is_postgres


@pytest.mark.parametrize("number", range(2))
def test_every_view_equals_that_of_a_fresh_run(any_db, tmp_path, number):
    sequences.play(number + 3 * is_postgres(any_db), any_db, tmp_path)
