import bz2
import csv
import gzip
import io
import lzma
import random
from pathlib import Path

import pytest
import rdflib

from tests.support import servers
from tests.support.graphs import EX, PREFIXES, books, library, write
from tests.support.product import all_summaries, job_states, labels, sql, summary
from tests.support.web import Reply, Sparql, turtle


def test_demo(kgbrief):
    printed = kgbrief("demo").out
    assert all(part in printed for part in ("Marie Curie (scientist)", "Salzburg (city? ", "NIL  ", "  > "))
    assert sql("kgbrief-demo.db", printed.split('"')[-2])
    explained = kgbrief("show", "dbr:Marie_Curie", "--explain", "--db", "kgbrief-demo.db", "--format", "json").json
    (field,) = (each for each in explained["predicates"] if each["label"] == "field")
    assert field["top_objects"][0]["label"] == "Physics"


def test_files_and_a_real_endpoint_give_the_same_results(kgbrief, any_db, start):
    path = write("library.ttl", library(60))
    kgbrief("run", "--source", path, "--db", "files.db")
    kgbrief("run", *labels("files.db"), "--source", start(servers.oxigraph, [path]).url)
    assert len(labels(any_db)) == 71
    assert all_summaries(any_db) == all_summaries("files.db")


@pytest.mark.parametrize("inference", ["cvb0", "gibbs"])
def test_results_depend_on_neither_order_nor_batches_nor_processes(kgbrief, serve, monkeypatch, inference):
    shared = "--source", serve(Sparql(PREFIXES + library(80))).url, "--inference", inference
    kgbrief("run", *books(80), *shared, "--db", "first.db")
    monkeypatch.setenv("KGBRIEF_BATCH_SIZE", "7")
    kgbrief("run", *random.Random(0).sample(books(80), 80), *shared, "--db", "second.db", "--concurrency", 2)
    assert all_summaries("first.db") == all_summaries("second.db")


@pytest.mark.parametrize(("part_size", "refit"), [(1000, []), (25, ["--refit"])])
def test_streaming_ends_where_one_run_does(kgbrief, any_db, serve, monkeypatch, part_size, refit):
    monkeypatch.setattr("workers.training.learner.PART_SIZE", part_size)
    endpoint = serve(Sparql(PREFIXES + library(60))).url
    kgbrief("run", *books(60), "--source", endpoint, "--db", "once.db")
    for part in range(3):
        kgbrief("run", *books(60)[part::3], "--source", endpoint)
    kgbrief("run", *books(60))
    assert kgbrief("status", "--format", "json").json["model"] == {"version": 3, "entities": 60, "changes_to_learn": 0}
    assert sql(any_db, "SELECT count(DISTINCT version_id) FROM model_chunks") == [(2,)]
    assert sql(any_db, "SELECT count(*) FROM shares") == [(60,)]
    kgbrief("recompute", *refit)
    assert all_summaries(any_db) == all_summaries("once.db")


def test_provisional_results_are_renewed_when_the_corpus_doubles(kgbrief, db, serve):
    def version_of_first():
        return sql(db, f"SELECT DISTINCT model_version FROM report_summaries WHERE uri = '{EX}book0'")[0][0]

    kgbrief("run", *books(10), "--source", serve(Sparql(PREFIXES + library(30))).url)
    kgbrief("run", *books(15))
    assert version_of_first() == 1
    kgbrief("run", *books(20)[15:])
    assert version_of_first() == 3


def test_a_new_setting_recomputes_without_a_fetch(kgbrief, any_db, serve):
    server = serve(Sparql(PREFIXES + library(5)))
    kgbrief("run", *books(5), "--source", server.url)
    server.requests.clear()
    kgbrief("recompute", "-k", 2, "--language", "de", "--augment", "categories")
    assert not server.requests
    assert len(all_summaries(any_db)) == 10
    assert any(row[4].startswith("Stadt") for row in all_summaries(any_db))


def test_an_edited_file_replaces_its_triples_and_renews_only_what_it_touches(kgbrief, any_db):
    rest = ":far :p 1 . :b :knows :a ."
    kgbrief("run", "--source", write("g.ttl", ":a rdfs:label 'Old' ; :p 1 . :gone :p 1 ." + rest))
    kgbrief("load", "--source", write("g.ttl", ":a rdfs:label 'New' ." + rest))
    assert job_states(any_db) == {"done": 1, "queued": 3}
    kgbrief("run")
    assert labels(any_db) == {EX + "a": "New", EX + "b": "b", EX + "far": "far"}
    assert summary(any_db, EX + "b") == [("knows", "New")]
    kgbrief("load", "--drop", "g.ttl")
    kgbrief("run")
    assert (labels(any_db), sql(any_db, "SELECT count(*) FROM file_parts")) == ({}, [(0,)])


def test_a_load_that_fails_leaves_the_old_triples(kgbrief, db):
    kgbrief("run", "--source", write("g.ttl", ":a rdfs:label 'Old' ."))
    assert "g.ttl: line 8" in kgbrief("load", "--source", write("g.ttl", ":a rdfs:label 'New' .\n:b ."), status=1).err
    kgbrief("recompute")
    assert labels(db) == {EX + "a": "Old"}


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_files_of_several_streams(kgbrief, db, suffix, codec):
    packed = b"".join(codec.compress(f"<{EX}{name}> <{EX}p> <{EX}o> .\n".encode()) for name in "ab")
    Path(f"g.nt.{suffix}").write_bytes(packed)
    kgbrief("run", "--source", f"g.nt.{suffix}")
    assert set(labels(db)) == {EX + "a", EX + "b"}
    Path(f"g.nt.{suffix}").write_bytes(packed[:-5])
    assert "g.nt" in kgbrief("run", "--source", f"g.nt.{suffix}", status=1).err


def test_a_decompression_bomb_is_refused(kgbrief, db):
    Path("g.nt.bz2").write_bytes(bz2.compress((b"#" * 999 + b"\n") * 10_000) * 50)
    assert "limit" in kgbrief("load", "--source", "g.nt.bz2", status=1).err


def test_types_go_deepest_first_even_with_a_cycle(kgbrief, db):
    classes = ":Z rdfs:subClassOf :M . :M rdfs:subClassOf :A . :A rdfs:subClassOf :B . :B rdfs:subClassOf :A ."
    kgbrief("run", "--source", write("g.ttl", ":x a :A, :M, :Z ." + classes))
    assert sql(db, "SELECT type_label, origin FROM report_types ORDER BY rank") == [
        (name, "asserted") for name in "ZMA"
    ]


def test_linked_data_with_labels_of_neighbours(kgbrief, db, serve):
    documents = {
        "/mill": "</mill> :river </r1> ; :see <http://elsewhere.example/x> .",
        "/r1": "</r1> rdfs:label 'Tarn' .",
    }
    server = serve(lambda r: turtle(PREFIXES + documents[r.path]) if r.path in documents else Reply(status=404))
    kgbrief("run", server.url + "/mill", server.url + "/nothing", "--allow-host", server.host)
    assert job_states(db) == {"done": 1, "not_found": 1}
    assert ("river", "Tarn") in summary(db, server.url + "/mill")


def test_exports(kgbrief, any_db):
    kgbrief(
        "run",
        "--source",
        write("g.ttl", r":a rdfs:label '=1+1\u001b[2J' ; :p '007'^^xsd:integer, -5 ."),
        "--standalone",
    )
    rows = list(csv.DictReader(io.StringIO(kgbrief("export", "report_summaries").out)))
    assert {row["value_label"] for row in rows} == {"'=1+1\ufffd[2J", "007", "-5"}
    assert set(rdflib.Graph().parse(data=kgbrief("export", "summaries", "--format", "turtle").out)) == set(
        rdflib.Graph().parse("g.ttl")
    )
    assert kgbrief("export", "entities", "--format", "jsonl").json["truncated"] is False
    assert "\x1b" not in kgbrief("show", EX + "a").out + kgbrief("export", "summaries", "--format", "table").out


@pytest.mark.parametrize("part_size", [1000, 1])
def test_forget(kgbrief, any_db, monkeypatch, part_size):
    monkeypatch.setattr("workers.training.learner.PART_SIZE", part_size)
    kgbrief("run", "--source", write("g.ttl", ":a :knows :b ; :p 1 . :b :p 2 ."))
    kgbrief("forget", EX + "b")
    kgbrief("run")
    assert (set(labels(any_db)), summary(any_db, EX + "a")) == ({EX + "a"}, [("p", "1")])
    assert kgbrief("status", "--format", "json").json["model"]["entities"] == 1
    kgbrief("run", EX + "b")
    assert ("knows", "b") in summary(any_db, EX + "a")


@pytest.mark.parametrize(
    "command", [["status"], ["show", EX], ["export", "jobs"], ["doctor"], ["retry"], ["recompute"]]
)
def test_commands_that_need_a_database_create_none(kgbrief, command):
    outcome = kgbrief(*command, status=1)
    assert "no kgbrief database" in outcome.out + outcome.err
    assert not list(Path().iterdir())


def test_the_entities_of_files_are_run_beside_an_endpoint(kgbrief, db, serve):
    endpoint = serve(Sparql(PREFIXES + library(10)))
    kgbrief("run", EX + "book1", "--source", endpoint.url)
    own = write("own.ttl", ':mine rdfs:label "Mine" ; :cites :book1 .')
    kgbrief("run", "--source", own)
    assert sorted(labels(db).values()) == ["Book 1", "Mine"]


def test_show_takes_a_label(kgbrief):
    kgbrief("demo")
    assert "<http://dbpedia.org/resource/Warsaw>" in kgbrief("show", "warsaw", "--db", "kgbrief-demo.db").out
    assert "Pierre_Curie" in kgbrief("show", "Curie", "--db", "kgbrief-demo.db", status=1).err
