"""A database that release 0.1.0 made opens whole. `make.py` says what it holds."""

import json
from collections import Counter
from hashlib import blake2b
from pathlib import Path

import pytest

from tests.support.databases import connected
from tests.support.product import job_states, labels, sql, summary
from tests.upgrades import dumps, world
from tests.upgrades.world import EX, OTHER

VIEWS = [
    "report_attempts",
    "report_communities",
    "report_digests",
    "report_doubted_types",
    "report_entities",
    "report_jobs",
    "report_link_candidates",
    "report_links",
    "report_match_candidates",
    "report_matches",
    "report_summaries",
    "report_types",
]


@pytest.fixture
def server(serve):
    publisher = world.Publisher()
    publisher.delete()
    return serve(publisher)


@pytest.fixture
def old_db(any_db, server, tmp_path, monkeypatch):
    """The released database, moved to this test's folder and server."""
    monkeypatch.setenv("KGBRIEF_KEEP_SECONDS", "1e10")
    world.write_files(tmp_path)
    dumps.restore(any_db, {f"{world.FOLDER}/data": f"{tmp_path}/data", world.HOST: server.host})
    with connected(any_db) as connection:
        for old_key, feed, name in connection.execute("SELECT key, feed, name FROM feed_marks").fetchall():
            key = int.from_bytes(blake2b(f"{feed} {name}".encode(), digest_size=8).digest(), signed=True)
            connection.execute(f"UPDATE feed_marks SET key = {key} WHERE key = {old_key}")
    return any_db


def links(db, document):
    return dict(sql(db, "SELECT mention, uri FROM report_links WHERE document = :document", document=document))


def values(db, name):
    return {value for _, value in summary(db, EX + name)}


def test_every_view_keeps_its_rows_and_columns(kgbrief, old_db):
    released = {}
    with connected(old_db) as connection:
        for view in VIEWS:
            cursor = connection.execute(f"SELECT * FROM {view}")
            columns = ", ".join(column[0] for column in cursor.description)
            released[f"SELECT {columns} FROM {view}"] = Counter(cursor.fetchall())
    assert all(released.values())

    status = kgbrief("status", "--format", "json").json
    with connected(old_db) as connection:
        for query, rows in released.items():
            assert Counter(connection.execute(query).fetchall()) == rows, query
    assert (status["settings"]["k"], status["settings"]["topics"]) == (4, 3)
    assert len(status["feeds"]) == 2
    assert {(row["action"], row["predicate"], row["class"]) for row in kgbrief("prefer", "--format", "json").json} == {
        ("exclude", EX + "secret", None),
        ("pin", EX + "crosses", EX + "River"),
    }


def test_unfinished_jobs_finish_with_the_stored_models_and_weights(kgbrief, old_db):
    version = kgbrief("status", "--format", "json").json["model"]["version"]
    assert job_states(old_db).keys() == {"queued", "running", "waiting", "done", "failed", "not_found"}
    topics = kgbrief("topics", "--format", "json").json
    assert any(set(world.WORDS["River"]) <= set(topic["words"].split(", ")) for topic in topics)
    nearest = kgbrief("similar", EX + "river0", "--count", 5, "--format", "json").json
    assert len(nearest) == 5
    assert not [row for row in nearest if "poet" in row["uri"] or "painter" in row["uri"]]
    assert kgbrief("show", EX + "poet1", "--explain", "--format", "json").json["predicates"][0]["top_objects"]

    kgbrief("run")
    assert job_states(old_db).keys() == {"done", "failed", "not_found"}
    assert sql(old_db, "SELECT uri FROM report_jobs WHERE state = 'failed'") == [(EX + "rejected",)]
    for name, kind in world.UNFINISHED.items():
        uri = EX + name
        assert sql(old_db, "SELECT DISTINCT model_version FROM report_summaries WHERE uri = :u", u=uri) == [(version,)]
        assert sql(old_db, "SELECT type FROM report_types WHERE uri = :uri", uri=uri) == [(EX + kind,)]
        matches = [] if name in world.UNMATCHED else [(OTHER + name,)]
        assert sql(old_db, "SELECT match FROM report_matches WHERE uri = :uri", uri=uri) == matches
        assert summary(old_db, uri)[0][1] == world.shelf_mark_of(name)
    assert links(old_db, "open") == {"Paris": OTHER + "paris_tx"}
    assert sql(old_db, "SELECT sentence FROM report_digests WHERE digest = :uri", uri=EX + "poet2")
    assert sql(old_db, "SELECT match FROM report_matches WHERE uri = :u", u=OTHER + "place0") == [(EX + "place0",)]

    kgbrief("retry")
    kgbrief("run")
    assert labels(old_db)[EX + "rejected"] == "Rejected"


def test_what_the_user_taught_outlasts_a_refit(kgbrief, old_db, server):
    server.answer.endpoint.store.clear()  # so what is known of its entities must come from the database
    kgbrief("recompute", "--refit")
    assert "Coral Reef" in values(old_db, "remote")
    assert summary(old_db, EX + "poet1")[0][1] == world.shelf_mark_of("poet1")
    assert summary(old_db, EX + "river1")[0][0] == "crosses"
    assert not sql(old_db, "SELECT uri FROM report_summaries WHERE value_label IN ('hidden', 'Forgotten')")
    assert not labels(old_db).keys() & {EX + "forgotten", EX + "deleted"}

    documents = [
        {"id": "note", "text": "Off to Paris. At last."},
        {"id": "nickname", "text": "Back in Limmatstadt.", "mentions": [{"start": 8, "end": 19}]},
    ]
    Path("documents.jsonl").write_text("\n".join(map(json.dumps, documents)))
    kgbrief("link", "-i", "documents.jsonl")
    assert links(old_db, "note") == {"Paris": OTHER + "zurich"}
    assert (OTHER + "zurich",) in sql(old_db, "SELECT uri FROM report_link_candidates WHERE document = 'nickname'")

    # Without the trained weights the results differ, so those were in use.
    taught = sorted(sql(old_db, "SELECT uri, rank, triple FROM report_summaries"))
    kgbrief("train", "summarizer", "--reset")
    assert sorted(sql(old_db, "SELECT uri, rank, triple FROM report_summaries")) != taught
    assert links(old_db, "open") == {"Paris": OTHER + "paris_tx"}
    kgbrief("train", "linker", "--reset")
    assert links(old_db, "open") != {"Paris": OTHER + "paris_tx"}


def test_feeds_go_on_where_they_stopped(kgbrief, old_db, server):
    server.answer.events.append({"uri": EX + "later", "timestamp": 1_700_000_004})
    kgbrief("follow", f"{server.url}/events", "--once")
    assert next(request for request in server.requests if request.path == "/events").headers["Last-Event-ID"] == "3"
    assert {EX + "streamed", EX + "later"} <= labels(old_db).keys()

    incoming = Path("data/incoming").absolute()
    world.write(incoming / "0003.added.ttl", ":skerryvore :built 1844 . :fastnet :built 1904 .")
    kgbrief("follow", incoming, "--once")
    kgbrief("recompute", *(EX + name for name in ("fastnet", "eddystone", "skerryvore")))
    assert values(old_db, "skerryvore") - {"Skerryvore"} == {"48", "1844"}
    assert values(old_db, "fastnet") - {"Fastnet"} == {"54", "1904"}
    assert values(old_db, "eddystone") - {"Eddystone"} == {"51"}
    assert EX + "bishop" not in labels(old_db)
