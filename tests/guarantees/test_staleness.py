"""Once the queue is empty, no view keeps what the graph no longer says."""

import json
import random
import signal
from pathlib import Path

import pytest

from tests.support.graphs import EX, PREFIXES, library, write
from tests.support.interruptions import forked
from tests.support.product import labels, sql
from tests.support.views import links, values
from tests.support.web import Sparql

ADA = ':ada a schema:Person ; rdfs:label "Ada Quill" ; rdfs:comment "Ada Quill was born in 1815." .'
TOM = ':tom a schema:Person ; rdfs:label "Tom Harrow" ; rdfs:comment "Tom Harrow kept a lighthouse." .'
TEXT = "Yesterday Ada Quill wrote to Tom Harrow."


def sentences(db):
    return [sentence for (sentence,) in sql(db, "SELECT sentence FROM report_digests")]


@pytest.mark.parametrize("graph", ["--source", "--reference"])
def test_a_digest_follows_a_corrected_abstract(kgbrief, db, graph):
    kgbrief("load", graph, write("g.ttl", ADA))
    kgbrief("digest", "--entity", EX + "ada")
    assert sentences(db) == ["Ada Quill was born in 1815."]
    kgbrief("run", graph, write("g.ttl", ADA.replace("1815", "1816")))
    assert sentences(db) == ["Ada Quill was born in 1816."]


@pytest.mark.parametrize("graph", ["--source", "--reference"])
def test_links_follow_an_edited_label_and_a_removed_entity(kgbrief, db, graph):
    kgbrief("link", TEXT, graph, write("g.ttl", ADA + TOM))
    assert links(db) == {"Ada Quill": (EX + "ada", "Ada Quill"), "Tom Harrow": (EX + "tom", "Tom Harrow")}
    renamed = ADA.replace('label "Ada Quill"', 'label "Ada Byron" ; schema:alternateName "Ada Quill"')
    kgbrief("run", graph, write("g.ttl", renamed))
    assert links(db)["Ada Quill"] == (EX + "ada", "Ada Byron")
    assert not sql(db, "SELECT uri FROM report_links WHERE uri = :uri", uri=EX + "tom")


def test_dropping_a_source_renews_links_and_digests(kgbrief, db):
    kgbrief("link", TEXT, "--source", write("ada.ttl", ADA), "--source", write("tom.ttl", TOM))
    kgbrief("digest", "--entity", EX + "tom")
    assert "Tom Harrow kept a lighthouse." in sentences(db)
    kgbrief("load", "--drop", "tom.ttl")
    kgbrief("run")
    assert sql(db, "SELECT uri FROM report_links WHERE uri IS NOT NULL") == [(EX + "ada",)]
    assert sentences(db) == []


def test_a_nil_mention_is_linked_once_its_entity_is_added(kgbrief, db):
    kgbrief("link", TEXT, "--source", write("g.ttl", ADA))
    assert links(db)["Tom Harrow"] == (None, None)
    kgbrief("run", "--source", write("g.ttl", ADA + TOM))
    assert links(db)["Tom Harrow"] == (EX + "tom", "Tom Harrow")


def test_a_nil_mention_is_linked_once_its_entity_comes_back(kgbrief, db):
    kgbrief("link", TEXT, "--source", write("g.ttl", ADA + TOM))
    kgbrief("forget", EX + "tom")
    assert links(db)["Tom Harrow"] == (None, None)
    kgbrief("run", EX + "tom")
    assert links(db)["Tom Harrow"] == (EX + "tom", "Tom Harrow")


def test_neighbours_that_swap_labels_change_the_summary(kgbrief, db):
    graph = library(60) + ':ada :teacher :first ; :pupil :second . :first rdfs:label "{}" . :second rdfs:label "{}" .'
    kgbrief("run", "--source", write("g.ttl", graph.format("Mary", "Charles")))
    kgbrief("run", "--source", write("g.ttl", graph.format("Charles", "Mary")))
    query = "SELECT value, value_label FROM report_summaries WHERE uri = :uri"
    assert dict(sql(db, query, uri=EX + "ada")) == {EX + "first": "Charles", EX + "second": "Mary"}


def test_a_fetched_rename_reaches_the_summaries_that_show_it(kgbrief, db, serve):
    server = serve(Sparql(PREFIXES + ADA + TOM + ":ada :knows :tom ."))
    kgbrief("run", EX + "ada", EX + "tom", "--source", server.url)
    assert "Tom Harrow" in values(db, "ada")
    server.answer = Sparql(PREFIXES + ADA + TOM.replace("Harrow", "Sedge") + ":ada :knows :tom .")
    kgbrief("run", EX + "tom")
    assert "Tom Sedge" in values(db, "ada")


def test_an_edited_training_entity_is_typed_by_what_it_now_says(kgbrief, db):
    chance = random.Random(0)
    words = {"Poet": ["verse", "sonnet", "rhyme", "stanza"], "River": ["bank", "flows", "delta", "stream"]}
    graph = "".join(
        f':{kind}{number} a :{kind} ; rdfs:comment "{" ".join(chance.choices(words[kind], k=6))}" .'
        for kind in words
        for number in range(40)
    )
    kgbrief("run", "--source", write("g.ttl", graph + ':avon a :Poet ; rdfs:comment "verse sonnet rhyme stanza" .'))
    kgbrief("run", "--source", write("g.ttl", graph + ':avon rdfs:comment "bank flows delta stream" .'))
    assert sql(db, "SELECT type FROM report_types WHERE uri = :uri", uri=EX + "avon") == [(EX + "River",)]


def test_an_entity_whose_own_triples_left_stays_only_if_it_was_named(kgbrief, db):
    staying = ADA + ":ada :knows :tom, :named ."
    kgbrief("run", "--source", write("g.ttl", staying + TOM + ':named rdfs:label "Named" .'))
    kgbrief("run", EX + "named")
    kgbrief("run", "--source", write("g.ttl", staying))
    assert labels(db).keys() == {EX + "ada", EX + "named"}
    assert values(db, "tom") == set()


def test_an_entity_that_left_a_followed_folder_comes_back_by_source(kgbrief, db):
    Path("in").mkdir()
    write("in/ada.ttl", ADA)
    write("in/tom.ttl", TOM)
    kgbrief("follow", "in", "--once")
    Path("in/tom.ttl").rename("tom.ttl")
    kgbrief("follow", "in", "--once")
    assert labels(db).keys() == {EX + "ada"}
    kgbrief("run", "--source", "tom.ttl")
    assert labels(db).keys() == {EX + "ada", EX + "tom"}


def test_forget_leaves_no_row_in_the_communities(kgbrief, db):
    query = "SELECT uri FROM report_communities WHERE uri = :uri"
    kgbrief("communities", "--source", write("g.ttl", library(10)))
    assert sql(db, query, uri=EX + "book0")
    kgbrief("forget", EX + "book0")
    assert not sql(db, query, uri=EX + "book0")
    assert sql(db, query, uri=EX + "book1")


def test_forget_leaves_no_link_candidate(kgbrief, db):
    namesake = ':namesake a schema:Person ; rdfs:label "Ada Quill" .'
    Path("d.jsonl").write_text(json.dumps({"id": "d", "text": TEXT, "mentions": [{"start": 10, "end": 19}]}))
    kgbrief("link", "-i", "d.jsonl", "--source", write("g.ttl", ADA + namesake))
    winner, runner_up = sql(db, "SELECT uri FROM report_link_candidates ORDER BY rank")
    kgbrief("forget", *runner_up)
    assert sql(db, "SELECT uri FROM report_link_candidates") == [winner]


def test_forget_leaves_no_match_candidate(kgbrief, db):
    towns = ["Ostmere Quay", "Ostmere Hill", "Tarn Bridge", "Tarn Quay"]
    files = (
        write(f"{side}.ttl", "".join(f':{side}{number} rdfs:label "{town}" .' for number, town in enumerate(towns)))
        for side in ("ours", "theirs")
    )
    kgbrief("match", *files)
    uri, match = sql(db, "SELECT uri, match FROM report_match_candidates")[0]
    kgbrief("forget", uri, match)
    for view in ("report_match_candidates", "report_matches"):
        assert not {uri, match} & {end for pair in sql(db, f"SELECT uri, match FROM {view}") for end in pair}
    assert sql(db, "SELECT uri FROM report_matches")


def test_running_a_uri_reads_its_file_as_it_is_now(kgbrief, db):
    kgbrief("run", "--source", write("g.ttl", ADA))
    write("g.ttl", ADA.replace("Quill", "Byron"))
    kgbrief("run", EX + "ada")
    assert labels(db) == {EX + "ada": "Ada Byron"}


def test_a_refused_run_does_not_make_a_later_one_skip_its_fetch(kgbrief, db, serve):
    server = serve(Sparql(PREFIXES + ADA + TOM))
    kgbrief("run", EX + "ada", "--source", server.url)
    kgbrief("run", "-i", "missing.txt", status=1)
    kgbrief("recompute")
    kgbrief("submit", EX + "tom")
    server.answer = Sparql(PREFIXES + ADA.replace("Quill", "Byron") + TOM)
    kgbrief("run", EX + "ada")
    assert labels(db)[EX + "ada"] == "Ada Byron"


def test_an_interrupted_run_does_not_make_another_skip_its_fetch(kgbrief, db, serve, monkeypatch):
    monkeypatch.setenv("KGBRIEF_BATCH_SIZE", "1")
    server = serve(Sparql(PREFIXES + ADA + TOM + library(1)))
    kgbrief("run", EX + "book0", "--source", server.url)
    with forked("run", EX + "ada", EX + "tom", how=signal.SIGINT, at=lambda: len(labels(db)) == 2) as run:
        assert run.wait() == 130
    (finished,) = labels(db).keys() - {EX + "book0"}
    server.answer = Sparql(PREFIXES + (ADA + TOM).replace('label "', 'label "Dr ') + library(1))
    kgbrief("run", finished)
    assert labels(db)[finished].startswith("Dr ")


def test_a_run_that_only_joins_in_leaves_the_interrupted_one_to_resume(kgbrief, db, serve, monkeypatch):
    monkeypatch.setenv("KGBRIEF_BATCH_SIZE", "1")
    kgbrief("run", EX + "book0", "--source", serve(Sparql(PREFIXES + ADA + TOM + library(2))).url)
    command = "run", EX + "ada", EX + "tom", EX + "book1"
    for words, results in ((command, 2), (["run"], 3)):
        with forked(*words, how=signal.SIGINT, at=lambda results=results: len(labels(db)) == results) as run:
            assert run.wait() == 130
    kgbrief(*command)
    assert sql(db, "SELECT count(*) FROM report_attempts WHERE outcome = 'done'") == [(4,)]
