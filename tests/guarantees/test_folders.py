"""The graph of a followed folder depends on what its files say, and not on when they said it."""

import gzip
import os
from pathlib import Path

import pytest

from tests.support.graphs import EX, PREFIXES, write
from tests.support.interruptions import exit_status
from tests.support.product import labels
from tests.support.views import ALL_FACTS, links, snapshot, values

BASE = ':tower :height 300 ; :colour "red" . :bridge :length 80 .'


@pytest.fixture
def follow(kgbrief, db):
    Path("in").mkdir()
    return lambda *options, status=0: kgbrief("follow", "in", "--once", *options, status=status)


def test_only_numbered_names_are_changesets(follow, db):
    write("in/base.ttl", BASE)
    write("in/duplicates-removed.ttl", ":tower :height 300 ; :built 1889 .")
    write("in/lake_clear.ttl", ":lake :depth 12 .")
    Path("in/2027/01").mkdir(parents=True)
    Path("in/2027/01/000007.removed.ttl.gz").write_bytes(gzip.compress(f'{PREFIXES} :tower :colour "red" .'.encode()))
    follow()
    assert values(db, "tower") == {"300", "1889"}
    assert values(db, "lake") == {"12"}


def test_changesets_may_arrive_in_any_order(follow, db):
    write("in/base.ttl", BASE)
    write("in/10.removed.ttl", ":tower :height 312 .")
    write("in/10.added.ttl", ':tower :height 330 ; :colour "red" .')
    follow()
    for applied in Path("in").glob("10.*"):
        applied.unlink()
    write("in/9.removed.ttl", ':tower :height 300 ; :colour "red" .')
    write("in/9.added.ttl", ":tower :height 312 .")
    follow()
    assert values(db, "tower") == {"330", "red"}


def test_a_base_file_may_arrive_after_its_changesets(follow, db):
    write("in/1.removed.ttl", ":tower :height 300 .")
    write("in/1.added.ttl", ":tower :height 330 .")
    follow()
    write("in/base.ttl", BASE)
    follow()
    assert values(db, "tower") == {"330", "red"}


def test_touching_an_old_changeset_changes_nothing(follow, db):
    write("in/base.ttl", BASE)
    first = write("in/1.added.ttl", ":tower :height 312 .")
    write("in/2.removed.ttl", ":tower :height 312 .")
    follow()
    os.utime(first, (1_700_000_000, 1_700_000_000))
    follow()
    assert values(db, "tower") == {"300", "red"}


def test_editing_the_base_file_does_not_undo_changesets(follow, any_db):
    write("in/base.ttl", BASE)
    removal = write("in/1.removed.ttl", ":tower :height 300 .")
    write("in/1.added.ttl", ":bridge :length 80 .")
    follow()
    removal.unlink()
    write("in/base.ttl", ':tower :height 300 ; :colour "brown" .')
    follow()
    assert values(any_db, "tower") == {"brown"}
    assert values(any_db, "bridge") == {"80"}


@pytest.mark.parametrize(
    ("name", "broken"), [("1.added.ttl", PREFIXES + ":tower :height"), ("1.added.nt", "<urn:a> <u")]
)
def test_a_changeset_that_does_not_parse_holds_up_later_ones(follow, db, name, broken):
    write("in/base.ttl", BASE)
    Path("in", name).write_text(broken)
    write("in/2.added.ttl", ":tower :built 1889 .")
    for _ in range(2):
        assert name in follow(status=1).err
        assert values(db, "tower") == {"300", "red"}
    Path("in", name).write_text(f'<{EX}tower> <{EX}keeper> "Gustave" .\n')
    follow()
    assert values(db, "tower") == {"300", "red", "Gustave", "1889"}


@pytest.mark.parametrize("written", [0, 10, 25], ids=["emptied", "begun", "nearly whole"])
def test_a_file_that_is_being_rewritten_costs_nothing_for_good(kgbrief, follow, db, written):
    lines = [f':thing{number} rdfs:label "Thing {number}" .\n' for number in range(28)]
    lines += [':ada a schema:Person ; rdfs:label "Ada Quill" ; :born 1851 .']
    write("in/base.ttl", "".join(lines))
    write("in/1.removed.ttl", ":ada :born 1851 .")
    follow("-k", ALL_FACTS)
    kgbrief("link", "We met Ada Quill.")
    assert links(db)["Ada Quill"][0] == EX + "ada"
    before = snapshot(db)

    write("in/base.ttl", "".join(lines[:written]))
    assert exit_status(["follow", "in", "--once"]) in (0, 1)
    write("in/base.ttl", "".join(lines))
    follow()
    assert snapshot(db) == before


def test_a_changeset_that_is_being_written_is_read_again(follow, db):
    write("in/base.ttl", BASE)
    write("in/1.added.ttl", ":tower :height 312 .")
    write("in/2.removed.ttl", ":tower :height 312 .")
    follow()
    write("in/1.added.ttl", ":tower :height 312 . :lake :depth 12 .")
    follow()
    assert values(db, "tower") == {"300", "red"}
    assert EX + "lake" in labels(db)
