"""The Reconciliation API and Spotlight's, with their own clients."""

import json

import httpx
import pandas as pd
import pytest
import spotlight
from reconciler import reconcile

from tests.support import graphs
from tests.support.graphs import EX
from tests.support.product import service

DBR = "http://dbpedia.org/resource/"
TEXT = "😀 Marie Curie left Warsaw with Zed Zebedee."


def test_pyspotlight(demo_url):
    def found(**options):
        return [each["surfaceForm"] for each in spotlight.annotate(f"{demo_url}/rest/annotate", TEXT, **options)]

    first = spotlight.annotate(f"{demo_url}/rest/annotate", TEXT)[0]
    assert (first["URI"], first["offset"]) == (f"{DBR}Marie_Curie", 2)
    assert first["types"] == "DBpedia:Scientist,DBpedia:Person"
    assert found() == ["Marie Curie", "Warsaw"]
    assert found(filters={"types": "DBpedia:Place"}) == ["Warsaw"]
    assert found(filters={"types": "DBpedia:Place", "policy": "blacklist"}) == ["Marie Curie"]
    for strict in ({"support": 1000}, {"confidence": 1}):
        with pytest.raises(spotlight.SpotlightException):
            found(**strict)
    (form,) = spotlight.candidates(f"{demo_url}/rest/candidates", "He met Curie.")
    assert {each["uri"] for each in form["resource"]} == {"Marie_Curie", "Pierre_Curie"}


def test_spotlight_on_the_wire(http):
    def spots(text):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return http.post("/rest/spot", content=f"text={text}".encode(), headers=form).json()["annotation"]

    assert spots("nothing") == {"@text": "nothing"}
    assert spots("café in Paris")["surfaceForm"] == {"@name": "Paris", "@offset": "8"}
    assert [each["@name"] for each in spots(TEXT)["surfaceForm"]] == ["Marie Curie", "Warsaw", "Zed Zebedee"]
    for wrong in ("url=http://kb.example/", "text=a&sparql=x", "text=a&confidence=high", "text=%ff", ""):
        answer = http.get(f"/rest/annotate?{wrong}")
        assert (answer.status_code, answer.headers["content-type"]) == (400, "text/plain; charset=utf-8")


def test_reconciler(demo_url):
    people = pd.DataFrame({"name": ["Curie", "shelley, mary"], "born": ["Warsaw", "London"]})
    found = reconcile(people["name"], "Person", 1, {"birthPlace": people["born"]}, f"{demo_url}/reconcile")
    assert found["id"].tolist() == [f"{DBR}Marie_Curie", f"{DBR}Mary_Shelley"]
    assert (found["match"].all(), found["type"].tolist()) == (True, ["scientist", "writer"])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"query": "WARSAW"}, [("Warsaw", True)]),
        ({"query": f"{DBR}Paris"}, [("Paris", True)]),
        ({"query": "Salzburg", "type": ["dbo:City"], "type_strict": "should"}, [("Salzburg", True)]),
        ({"query": "Paris", "type": "Person"}, []),
        ({"query": "Curie"}, [("Marie Curie", False), ("Pierre Curie", False)]),
        ({"query": "Marie Cury"}, [("Marie Curie", False)]),
        ({"properties": [{"pid": "dbo:birthPlace", "v": {"id": f"{DBR}Warsaw"}}]}, [("Marie Curie", False)]),
        ({"query": 1867, "properties": [{"pid": "x", "v": [1.5, True]}]}, []),
    ],
)
def test_queries(http, query, expected):
    result = http.post("/reconcile", data={"queries": json.dumps({"q": query})}).json()["q"]["result"]
    assert [(each["name"], each["match"]) for each in result] == expected


def test_what_the_manifest_offers_for_a_reference_graph(db, start):
    turtle = graphs.library(20) + '\n:book1 :out "2001-02-03"^^xsd:date, "soon"^^xsd:date ; :weight 1.5 .'
    url = start(service, "--reference", graphs.write("kb.ttl", turtle))
    manifest = httpx.get(f"{url}/reconcile").json()

    def ask(offer, **query):
        return httpx.get(offer["service_url"] + offer["service_path"], params=query, timeout=60).json()

    for kind, prefix, first in (
        ("entity", "town 3", "town3"),
        ("type", "wri", "Writer"),
        ("property", "in", "printedIn"),
    ):
        assert ask(manifest["suggest"][kind], prefix=prefix)["result"][0]["id"] == EX + first
    assert len(ask(manifest["suggest"]["entity"], prefix="book", cursor=15)["result"]) == 5
    proposed = ask(manifest["extend"]["propose_properties"], type=f"{EX}Writer")["properties"]
    assert {each["name"] for each in proposed} == {"born", "label", "type"}
    for page in ("preview", "view"):
        assert "printed in" in httpx.get(manifest[page]["url"].replace("{{id}}", f"{EX}book1")).text

    asked = {
        "ids": [f"{EX}book1", "x"],
        "properties": [{"id": EX + each} for each in ("pages", "out", "weight", "author")],
    }
    rows = httpx.post(f"{url}/reconcile", data={"extend": json.dumps(asked)}).json()["rows"]
    pages, out, weight, author = rows[f"{EX}book1"].values()
    assert (pages, weight) == ([{"int": 101}], [{"float": 1.5}])
    assert out == [{"date": "2001-02-03T00:00:00+00:00"}, {"str": "soon"}]
    assert author[0]["name"].startswith("Writer") and not any(rows["x"].values())


def test_names_that_differ_in_little(db, start):
    turtle = """:c rdfs:label "C" . :cpp rdfs:label "C++" . :cs rdfs:label "C#" . :p1 rdfs:label "liegt in" .
        :main rdfs:label "Frankfurt" ; :p1 :he . :oder rdfs:label "Frankfurt" ; :p1 :bb, :de .
        :he rdfs:label "Hessen" . :bb rdfs:label "Brandenburg" . :goethe rdfs:label "Johann Wolfgang Goethe" ."""
    url = start(service, "--source", graphs.write("g.ttl", turtle))
    places = [{"pid": "liegt in", "v": "Brandenburg"}, {"pid": "liegt in", "v": [None, "Europa"]}]
    queries = {
        "cpp": {"query": "C++"},
        "cs": {"query": "c#"},
        "oder": {"query": "Frankfurt", "properties": places},
        "main": {"properties": [{"pid": "p1", "v": "Hessen"}]},
    }
    answers = httpx.post(f"{url}/reconcile", data={"queries": json.dumps(queries)}, timeout=60).json()
    assert [each["result"][0]["id"] for each in answers.values()] == [EX + name for name in queries]
    assert httpx.get(f"{url}/reconcile/suggest/entity?prefix=goet").json()["result"][0]["id"] == f"{EX}goethe"
