"""A stored model is read whole or not at all."""

import pytest
import zstandard

from tests.support.databases import connected
from tests.support.graphs import EX, library, write
from tests.support.product import all_summaries

NEWER_FORMAT = f"""INSERT INTO model_chunks (version_id, name, position, data)
    SELECT max(version_id), 'format.json', 0, x'{zstandard.compress(b"999").hex()}' FROM model_chunks WHERE true
    ON CONFLICT DO UPDATE SET data = excluded.data"""
RENAMED_MEMBER = "UPDATE model_chunks SET name = 'typer.scorer.other.npy' WHERE name = 'typer.scorer.bias.npy'"


@pytest.mark.parametrize(
    ("damage", "cause"), [(NEWER_FORMAT, "newer"), (RENAMED_MEMBER, "missing")], ids=["newer", "missing"]
)
def test_a_model_that_cannot_be_read_is_a_clear_error(kgbrief, db, damage, cause):
    kgbrief("run", "--source", write("g.ttl", library(5)))
    before = all_summaries(db)
    with connected(db) as connection:
        assert connection.execute(damage).rowcount
    for command in (["show", EX + "book0", "--explain"], ["recompute"]):
        assert cause in kgbrief(*command, status=1).err
    assert all_summaries(db) == before
    kgbrief("recompute", "--refit")
    assert all_summaries(db) == before
