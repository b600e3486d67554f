import json
import unicodedata
from pathlib import Path

import pytest

from tests.support.faults import QUIET
from tests.support.graphs import EX, PREFIXES, write
from tests.support.product import sql, started
from tests.support.web import Sparql

CASE = Path(__file__).parents[2] / "field_cases/13-emoji-offsets"
BASE = """@prefix dbo: <http://dbpedia.org/ontology/> .
:france a dbo:Country ; rdfs:label "France" ; dbo:populationTotal 67000000 .
:texas a dbo:Place ; rdfs:label "Texas" .
:paris a dbo:City ; rdfs:label "Paris" ; dbo:country :france ; dbo:populationTotal 2100000 ;
    rdfs:comment "The capital of France, on the Seine." .
:paris_tx a dbo:City ; rdfs:label "Paris, Texas" ; dbo:isPartOf :texas ; dbo:populationTotal 25000 ;
    rdfs:comment "A city in Lamar County, Texas." .
:zurich a dbo:City ; rdfs:label "Zürich" ; dbo:populationTotal 400000 .
:peking a dbo:City ; rdfs:label "北京"@zh .
:sofia a dbo:Person ; rdfs:label "Sofia Coppola" . :francis a dbo:Person ; rdfs:label "Francis Coppola" .
:academy rdfs:label "Academy of Motion Picture Arts and Sciences" .
:old rdfs:label "Lutetia" ; dbo:wikiPageRedirects :paris .
"""


@pytest.fixture
def links(kgbrief):
    def of(text, *options):
        found = kgbrief("link", text, "--reference", write("kb.ttl", BASE), "--format", "json", *options).json
        assert all(text[each["start_offset"] : each["end_offset"]] == each["mention"] for each in found)
        return {each["mention"]: each["uri"] and each["uri"].removeprefix(EX) for each in found}

    return of


@pytest.mark.parametrize("linker", ["ranked", "query-expansion"])
def test_offsets_are_code_points(kgbrief, any_db, linker):
    records = [json.loads(line) for line in (CASE / "mentions.jsonl").read_text(encoding="utf-8").splitlines()]
    Path("raw.jsonl").write_text("\n".join(json.dumps({"id": each["id"], "text": each["text"]}) for each in records))
    for path in (CASE / "mentions.jsonl", "raw.jsonl"):
        kgbrief("link", "-i", path, "--source", CASE / "graph.nt", "--linker", linker)
        assert sorted(
            sql(any_db, "SELECT document, start_offset, end_offset, uri FROM report_links WHERE uri IS NOT NULL")
        ) == sorted((each["id"], each["start"], each["end"], each["entity"]) for each in records)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They flew to Paris in France.", {"Paris": "paris", "France": "france"}),
        ("They drove to Paris, Texas.", {"Paris": "paris_tx", "Texas": "texas"}),
        ("We met Sofia Coppola. Then Coppola left.", {"Sofia Coppola": "sofia", "Coppola": "sofia"}),
        ("It was once Lutetia, says Ann Other.", {"Lutetia": "paris", "Ann Other": None}),
        (unicodedata.normalize("NFD", "A day in Zürich."), {"Zu\u0308rich": "zurich"}),
        ("我明天去北京开会", {"北京": "peking"}),
    ],
)
def test_spotting_and_linking(links, db, text, expected):
    assert links(text) == expected


def test_the_papers_candidate_settings(kgbrief, db):
    mentions = [{"start": 0, "end": 7}, {"start": 9, "end": 14}]
    Path("d.jsonl").write_text(json.dumps({"id": 1, "text": "Coppola, AMPAS and Sofia Coppola", "mentions": mentions}))
    for names, expected in (
        ("q", [None, None]),
        ("q+l", [EX + "sofia", None]),
        ("q+l+g", [EX + "sofia", EX + "academy"]),
    ):
        options = "--reference", write("kb.ttl", BASE), "--expansion", f"candidates={names}", "--explain"
        found = kgbrief("link", "-i", "d.jsonl", *options, "--format", "json").json
        assert [each["uri"] for each in found] == expected
    assert next(iter(found[0]["query"])) == "coppola"
    assert sql(db, "SELECT rank, uri FROM report_link_candidates WHERE start_offset = 0") == [
        (1, EX + "sofia"),
        (2, EX + "francis"),
    ]


def test_a_prior_and_a_correction(kgbrief, links, any_db):
    Path("names.tsv").write_text(f"name\tiri\tweight\nParis\t{EX}paris_tx\t1000\nParis\t{EX}paris\t0.001\n")
    assert links("Back in Paris.", "--names", "names.tsv") == {"Paris": "paris_tx"}
    Path("note.txt").write_bytes(b"Back\r\nin Paris.")
    kgbrief("link", "-i", "note.txt")
    kgbrief("correct", "note.txt", 9, 14, EX + "zurich")
    Path("note.txt").write_text("Finally back in Paris.")
    kgbrief("link", "-i", "note.txt")
    assert sql(any_db, "SELECT start_offset, uri, method FROM report_links WHERE document = 'note.txt'") == [
        (16, EX + "zurich", "corrected")
    ]
    assert "Paris" in kgbrief("export", "link_candidates").out


def test_entities_become_linkable_as_they_arrive(kgbrief, any_db, serve, redis_url, monkeypatch):
    def linked():
        return {each["uri"] for each in kgbrief("link", "From France to Texas.", "--format", "json").json} - {None}

    monkeypatch.setenv("KGBRIEF_BROKER", redis_url)
    with started("worker", "--concurrency", 1, **QUIET):
        assert "no entities" in kgbrief("link", "France", "--source", serve(Sparql(PREFIXES + BASE)).url, status=1).err
        kgbrief("run", EX + "france")
        assert linked() == {EX + "france"}
        kgbrief("run", EX + "texas")
        kgbrief("forget", EX + "france")
        assert linked() == {EX + "texas"}


def test_documents_as_people_save_them(kgbrief, db):
    Path("d.csv").write_bytes('\ufeffMy notes\r\n\r\nID;Text\r\n7;"Off;\r\nto France"\r\n;\r\n7;again\r\n'.encode())
    outcome = kgbrief("link", "-i", "d.csv", "--reference", write("kb.ttl", BASE), status=1)
    assert "two documents are called '7'" in outcome.err
    assert sql(db, "SELECT document, start_offset, uri FROM report_links") == [("7", 9, EX + "france")]
    Path("d.jsonl").write_text('{"id": 1, "text": "ab", "mentions": [{"start": 1, "end": 9}]}')
    assert "line 1: the mention 1-9" in kgbrief("link", "-i", "d.jsonl", status=1).err


def test_training_on_a_users_examples(kgbrief, links, db):
    assert links("Back in Paris.") == {"Paris": "paris"}
    example = {"text": "Back in Paris.", "mentions": [{"start": 8, "end": 13, "uri": EX + "paris_tx"}]}
    Path("gold.jsonl").write_text((json.dumps(example) + "\n") * 40)
    (trial,) = kgbrief("train", "linker", "--gold", "gold.jsonl", "--format", "json").json
    assert (trial["current"], trial["cross_validated"]) == (0, 1)
    assert sql(db, "SELECT uri FROM report_links") == [(EX + "paris_tx",)]


@pytest.mark.parametrize(("name", "text"), [("القاهرة", "القاهرة جميلة"), ("夏目漱石", "私は夏目漱石を読む")])
def test_names_are_spotted_in_scripts_without_capitals(kgbrief, db, name, text):
    found = kgbrief("link", text, "--reference", write("kb.ttl", f':it rdfs:label "{name}" .'), "--format", "json").json
    assert [(each["mention"], each["uri"]) for each in found] == [(name, EX + "it")]


def test_links_follow_new_terms_and_the_kind_of_base(kgbrief, db):
    def linked(turtle):
        kgbrief("load", "--reference", write("kb.ttl", turtle))
        kgbrief("run")
        return {mention for (mention,) in sql(db, "SELECT mention FROM report_links WHERE uri IS NOT NULL")}

    films = ':a rdfs:label "Inflation" . :b rdfs:label "The Godfather" .'
    kgbrief("link", "A loose monetary policy fed inflation.", "--reference", write("kb.ttl", films))
    assert linked(films) == set()
    terms = ':c rdfs:label "Monetary Policy" . :d rdfs:label "Labour Market" . :e rdfs:label "Interest Rate" .'
    assert linked(films + terms) == {"monetary policy", "inflation"}
