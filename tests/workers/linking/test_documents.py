"""Documents as people have them, corrections, and links in the forms that other tools read."""

import json
import shutil
import unicodedata
from pathlib import Path

import pytest
from rdflib import Graph, URIRef

from tests.support.graphs import EX, write
from tests.support.product import sql
from workers.exports.annotations import ITS, NIF

FIELD_CHECKS = sorted((Path(__file__).parents[2] / "field_checks/texts").iterdir())
BASE = ':france a :Country ; rdfs:label "France" . :zürich a :City ; rdfs:label "Zürich" .'
RECORDS = [{"id": "a", "text": "Off to France."}, {"id": "b", "text": 'He said "France".'}]
PAGE = "<!DOCTYPE html><title>Zürich</title><nav>Zürich</nav><p class='Zürich'>Off to <b>Fr</b>ance.</p>"


@pytest.mark.parametrize("folder", FIELD_CHECKS, ids=lambda folder: folder.name)
def test_field_check(kgbrief, db, folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    check = json.loads(Path("check.json").read_text(encoding="utf-8"))
    for command in check["commands"]:
        kgbrief(*command)
    assert list(map(list, sql(db, check["sql"].replace(":", r"\:")))) == check["expect"], check["right"]


@pytest.fixture
def link_file(kgbrief, db):
    def link(name, content, status=0):
        Path(name).write_text(content, encoding="utf-8")
        outcome = kgbrief("link", "-i", name, "--reference", write("kb.ttl", BASE), "--format", "csv", status=status)
        return outcome.err if status else sorted(sql(db, "SELECT document, start_offset, uri FROM report_links"))

    return link


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.json", json.dumps(RECORDS)),
        ("d", "\n" + json.dumps(RECORDS, indent=2)),
        ("d.txt", 'My notes\t\r\n\r\nID\tText\r\na\tOff to France.\r\nb\t"He said ""France""."\r\n'),
        ("d.tsv", 'id\ttext\na\tOff to France.\nb\t"Oh, no" France.\n'),
    ],
)
def test_arrays_and_tables(link_file, name, content):
    assert link_file(name, content) == [("a", 7, EX + "france"), ("b", 9, EX + "france")]


def test_prose_with_tabs_is_no_table(link_file):
    assert link_file("d.txt", "1.\tOff to France.\n2.\tText\n") == [("d.txt", 10, EX + "france")]


def test_a_broken_array_names_its_place(link_file):
    assert "d.json: line 2: broken JSON" in link_file("d.json", '[{"text": "a"},\n{"text"}]', status=1)
    assert "d.json: item 2: it has no field 'text'" in link_file("d.json", '[{"text": "a"}, {}]', status=1)


@pytest.mark.parametrize(
    ("name", "content"),
    [("p.html", "<p>Off to <a href='/Zürich'>France</a>."), ("p", PAGE), ("p.jsonl", json.dumps({"text": PAGE}))],
)
def test_a_page_is_linked_as_its_visible_text(link_file, name, content):
    assert [link[1:] for link in link_file(name, content)] == [(7, EX + "france")]


def test_a_correction_needs_an_entity_of_the_graph(kgbrief, link_file, db):
    link_file("d.txt", "Off to France.")
    refusal = kgbrief("correct", "d.txt", 7, 13, EX + "Zurichh", status=1).err
    assert f"did you mean <{EX}zürich> (Zürich) or <{EX}france> (France)?" in refusal
    assert sql(db, "SELECT uri FROM report_links") == [(EX + "france",)]
    kgbrief("correct", "d.txt", 7, 13, unicodedata.normalize("NFD", EX + "zürich"))
    assert sql(db, "SELECT uri FROM report_links") == [(EX + "zürich",)]


def test_links_as_web_annotations_and_as_nif(kgbrief, link_file):
    text = "😀 Ann Other is\nin France."
    link_file("d.json", json.dumps([{"id": "my note", "text": text}, {"id": EX + "page#1", "text": "Zürich"}]))
    page = kgbrief("export", "links", "--format", "annotations").json
    by_entity = {annotation["body"]: annotation["target"] for annotation in page["items"]}
    assert by_entity[EX + "zürich"]["source"] == EX + "page#1"
    quotation, position = by_entity[EX + "france"]["selector"]
    assert quotation["prefix"] + quotation["exact"] + quotation["suffix"] == text
    assert text[position["start"] : position["end"]] == "France"

    graph = Graph().parse(data=kgbrief("export", "links", "--format", "turtle").out, format="turtle")
    mentions = {}
    for phrase, whole in graph.subject_objects(URIRef(NIF + "referenceContext")):
        start, end = (int(graph.value(phrase, URIRef(NIF + name))) for name in ("beginIndex", "endIndex"))
        mentions[graph.value(whole, URIRef(NIF + "isString"))[start:end]] = graph.value(
            phrase, URIRef(ITS + "taIdentRef")
        )
    assert mentions == {"Ann Other": None, "France": URIRef(EX + "france"), "Zürich": URIRef(EX + "zürich")}
    assert "holds no annotations" in kgbrief("export", "types", "--format", "annotations", status=2).err


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_iri_is_found_however_its_accents_are_composed(kgbrief, db, stored, typed):
    kgbrief(
        "run",
        unicodedata.normalize(typed, EX + "zürich"),
        "--source",
        write("g.ttl", unicodedata.normalize(stored, BASE)),
    )
    assert sql(db, "SELECT uri FROM report_entities") == [(unicodedata.normalize(stored, EX + "zürich"),)]


@pytest.mark.parametrize(
    "table",
    [
        f"Land of the Gauls\t{EX}france\t2\nAtlantis\t{EX}atlantis\t1\n",
        f"Count;IRI;Name\r\n0,5;{EX}france;Land of the Gauls\r\n;;\r\n1;{EX}atlantis;Atlantis\r\n",
        f'Our names\n\nid,uri,alias\n7,<{EX}france>,"Land of the Gauls"\n8,{EX}atlantis,Atlantis\n',
    ],
)
def test_a_list_of_names_in_any_table(kgbrief, db, table):
    Path("names.csv").write_text(table)
    options = "--reference", write("kb.ttl", BASE), "--names", "names.csv", "--format", "json"
    outcome = kgbrief("link", "Off to the Land of the Gauls.", *options)
    assert [(link["mention"], link["uri"]) for link in outcome.json] == [("Land of the Gauls", EX + "france")]
    assert f"the graph has no entity <{EX}atlantis>" in outcome.err


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        (f"Gaul;{EX}france;1,200\nGallia;{EX}france;3\n", "line 1: the weight 1,200"),
        (f"{EX}france,2\n", "no column holds names"),
    ],
)
def test_a_list_of_names_that_could_be_misread_is_refused(kgbrief, db, table, problem):
    Path("names.csv").write_text(table)
    assert (
        problem in kgbrief("link", "Gaul", "--reference", write("kb.ttl", BASE), "--names", "names.csv", status=1).err
    )
