"""A source is what the user named, as it is now, and one that fails for a moment costs no result."""

from pathlib import Path

import pytest

from tests.support.graphs import EX, PREFIXES, books, library, write
from tests.support.product import labels, sql
from tests.support.views import snapshot, values
from tests.support.web import Reply, Sparql, turtle


def numbered(count):
    """That many entities, with a triple each."""
    return "".join(f':thing{number} rdfs:label "Thing {number}" .\n' for number in range(count))


def thing(request):
    return turtle(f"<{request.path}> <urn:p> 1 .")


@pytest.mark.parametrize("refresh", [False, True])
def test_an_endpoint_that_answers_nothing_for_a_moment(kgbrief, any_db, serve, refresh):
    server = serve(whole := Sparql(PREFIXES + library(12)))
    kgbrief("run", *books(12), "--source", server.url)
    before = snapshot(any_db)
    again = ["run", "--refresh-after", 0.001] if refresh else ["run", *books(12)]
    server.answer = Sparql()
    assert "--allow-shrink" in kgbrief(*again, status=1).err
    assert snapshot(any_db) == before

    server.answer = whole
    kgbrief(*again)
    assert snapshot(any_db) == before
    assert sql(any_db, "SELECT DISTINCT state FROM report_jobs") == [("done",)]

    server.answer = Sparql()
    kgbrief(*again, "--allow-shrink")
    assert labels(any_db) == {}


@pytest.mark.parametrize("batch_size", ["1000", "3"])
def test_a_server_that_answers_404_for_everything(kgbrief, db, serve, monkeypatch, batch_size):
    monkeypatch.setenv("KGBRIEF_BATCH_SIZE", batch_size)
    server = serve(thing)
    command = "run", *(f"{server.url}/{number}" for number in range(12)), "--allow-host", server.host
    kgbrief(*command)
    server.answer = lambda _: Reply(status=404)
    assert "--allow-shrink" in kgbrief(*command, status=1).err
    assert len(labels(db)) == 12


def test_a_refresh_revisits_what_was_not_found(kgbrief, db, serve):
    server = serve(Sparql(PREFIXES + numbered(12)))
    kgbrief("run", *(f"{EX}thing{number}" for number in range(12)), "--source", server.url)
    for count in (11, 12):
        server.answer = Sparql(PREFIXES + numbered(count))
        kgbrief("run", "--refresh-after", 0.001)
        assert len(labels(db)) == count


@pytest.mark.parametrize(("before", "after"), [(20, 9), (20, 0), (3, 0)])
def test_a_file_that_loses_most_of_its_triples_is_refused(kgbrief, db, before, after):
    kgbrief("run", "--source", write("g.ttl", numbered(before)))
    whole = snapshot(db)
    for command in ("load", "run"):
        refusal = kgbrief(command, "--source", write("g.ttl", numbered(after)), status=1).err
        assert "--allow-shrink" in refusal
        assert "g.ttl" in refusal
        assert snapshot(db) == whole
    kgbrief("run", "--source", "g.ttl", "--allow-shrink")
    assert len(labels(db)) == after


@pytest.mark.parametrize(("before", "after"), [(20, 10), (19, 1)])
def test_a_file_may_lose_half_and_a_small_one_more(kgbrief, db, before, after):
    kgbrief("run", "--source", write("g.ttl", numbered(before)))
    kgbrief("run", "--source", write("g.ttl", numbered(after)))
    assert len(labels(db)) == after


def test_dropping_a_source_needs_no_leave_to_shrink(kgbrief, db):
    kgbrief("run", "--source", write("g.ttl", numbered(30)), "--source", write("other.ttl", ":other :p 1 ."))
    kgbrief("load", "--drop", "g.ttl")
    kgbrief("run")
    assert labels(db).keys() == {EX + "other"}


OLD_DUMP = ":tower :height 300 . :kept :height 1 . :razed :height 2 ."
NEW_DUMP = ":tower :height 330 . :kept :height 1 . :built :height 3 ."


def assert_only_the_new_dump(db):
    assert labels(db).keys() == {EX + "tower", EX + "kept", EX + "built"}
    assert values(db, "tower") == {"330"}


def test_a_symlink_that_moved_names_the_new_dump(kgbrief, db):
    latest = Path("latest.ttl")
    for dump in (write("january.ttl", OLD_DUMP), write("february.ttl", NEW_DUMP)):
        latest.unlink(missing_ok=True)
        latest.symlink_to(dump)
        kgbrief("run", "--source", latest)
    assert_only_the_new_dump(db)


def test_a_file_that_was_replaced_leaves_its_folder(kgbrief, db):
    Path("dumps").mkdir()
    january = write("dumps/january.ttl", OLD_DUMP)
    kgbrief("run", "--source", "dumps")
    january.unlink()
    write("dumps/february.ttl", NEW_DUMP)
    kgbrief("run", "--source", "dumps")
    assert_only_the_new_dump(db)


def test_a_file_that_was_renamed_counts_once(kgbrief, db):
    Path("dumps").mkdir()
    first = write("dumps/first.ttl", numbered(30) + ":tower :part [ :height 3 ] .")
    kgbrief("run", "--source", "dumps")
    first.rename("dumps/second.ttl")
    kgbrief("run", "--source", "dumps")
    kgbrief("run", "--source", "dumps", "--db", "fresh.db")
    query = "SELECT uri, source, triples FROM report_entities ORDER BY uri"
    assert sql(db, query) == sql("fresh.db", query)


@pytest.mark.parametrize("command", ["match", "align"])
def test_the_inputs_of_matching_are_listed_and_can_be_dropped(kgbrief, db, command):
    def listed():
        return {Path(row["location"]).name for row in kgbrief("status", "--format", "json").json["inputs"]}

    for side in ("ours", "theirs"):
        write(f"{side}.ttl", f':{side}Town a owl:Class ; rdfs:label "Town" . :{side} rdfs:label "Ostmere Quay" .')
    kgbrief(command, "ours.ttl", "theirs.ttl")
    assert sql(db, "SELECT uri FROM report_matches")
    assert listed() == {"ours.ttl", "theirs.ttl"}
    kgbrief("load", "--drop", "ours.ttl")
    assert "ours.ttl" not in listed()
    assert not sql(db, "SELECT uri FROM report_matches UNION SELECT uri FROM report_match_candidates")
