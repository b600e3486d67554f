"""The Python interface, through one private service and one remote one."""

import os
import subprocess
import sys
from pathlib import Path

import httpx
import pandas
import pytest
import rdflib

import kgbrief
from tests.support.graphs import EX, PREFIXES, library, write
from tests.support.product import service
from tests.support.servers import wait_until

FIRMS = [
    {"code": "K1", "name": "Ketter <b>Books</b>", "seat": "Velm", "staff": 12, "trade": ["maps", "prints"]},
    {"code": "O2", "name": "Osk Paper Mills", "seat": "Tarn", "staff": None, "trade": ["paper"]},
    {"code": "S3", "name": "Sedge Type Foundry", "seat": "Velm", "staff": 40, "trade": []},
]
ONTOLOGY = PREFIXES + "".join(f"<{{0}}{name}> a <http://www.w3.org/2002/07/owl#Class> .\n" for name in ("Book", "Town"))


@pytest.fixture(params=["open", "connect"])
def kg(request, db, start):
    with kgbrief.open(db) if request.param == "open" else kgbrief.connect(start(service)) as client:
        yield client


def test_every_job(kg):
    books = write("books.ttl", library(20))
    assert kg.run(books).done == 27
    assert kg.run(pandas.DataFrame(FIRMS), name="firms").done == 30
    (firm,) = kg.search("Ketter Books")
    facts = {(fact.predicate_label, fact.value_label) for fact in firm.summary}
    assert {("staff", "12"), ("trade", "maps"), ("trade", "prints")} <= facts
    assert "Ketter &lt;b&gt;Books" in firm._repr_html_() and "<b>" not in kg.cards(firm.uri)._repr_html_()
    assert len(kg.cards().to_pandas()) == 30
    assert (rdflib.URIRef(f"{EX}book1"), rdflib.RDF.type, rdflib.URIRef(f"{EX}Book")) in kg.cards().to_rdflib()
    assert (None, rdflib.URIRef("urn:kgbrief:rank"), rdflib.Literal(1)) in kg.view("summaries").to_rdflib()
    assert list(kg.view("communities").to_pandas()) == ["job", "uri", "community", "name", "method"]

    linked = kg.link("<i> Osk Paper Mills sells to Town 3.")
    assert linked._repr_html_().count("<mark") == 2 and "<i>" not in linked._repr_html_()
    links = kg.link_documents(pandas.DataFrame({"id": ["a"], "text": ["They met in Town 3."]}))
    assert [(link.document, link.uri) for link in links] == [("a", f"{EX}town3")]
    assert kg.correct("a", 12, 18, f"{EX}town2")[0].label == "Town 2"
    assert kg.digest("Town 3 is old.")[0].sentence == "Town 3 is old."
    assert kg.describe("Book 3").startswith(f"Book 3 (Book) <{EX}book3>\n")
    assert kg.context("How many pages has Book 3?", 20).endswith("\npages: 103")

    pairs = kg.match(FIRMS, [firm | {"code": "x" + firm["code"]} for firm in FIRMS])
    assert [pair.label for pair in pairs] == [pair.match_label for pair in pairs] and len(pairs.to_rdflib()) == 3
    ours, theirs = (rdflib.Graph().parse(data=ONTOLOGY.format(prefix)) for prefix in (EX, "http://other.example/"))
    assert [pair.kind for pair in kg.align(ours, theirs)] == ["class", "class"]
    assert [pair.label for pair in kg.duplicates([*FIRMS, FIRMS[1]])] == ["Osk Paper Mills"]
    assert kg.topics() and kg.similar(f"{EX}book1", 2) and len(kg.communities(2)) == 30

    kg.recompute(k=1)
    assert len(kg.entity(firm.uri).summary) == 1
    kg.drop("upload:/firms.csv")
    assert kg.status().entities == 27

    Path("bad.nt").write_text(f'<{EX}a> <{EX}b> "c" .\nnonsense\n')
    with pytest.warns(kgbrief.InputWarning, match="bad.nt: line 2"):
        kg.load("bad.nt")
    with pytest.raises(kgbrief.Refused, match="name"):
        kg.load(FIRMS)
    with pytest.raises(kgbrief.Refused, match="setting k"):
        kg.recompute(k=0)

    def interrupt(_):
        raise KeyboardInterrupt

    kg.progress, many = interrupt, write("many.ttl", library(1500))
    with pytest.raises(KeyboardInterrupt):
        kg.run(many)
    kg.progress = None
    assert kg.run(many).done > 1650


def test_a_remote_caller_cannot_name_the_servers_files(db, start):
    secret = write("secret.ttl", library(2)).absolute()
    url = start(service, "--source", write("g.ttl", library(2)))
    attempts = [
        ("load", {"json": {"location": str(secret)}}),
        ("drop", {"json": {"location": "g.ttl"}}),
        ("match", {"json": {"inputs": [str(secret)]}}),
        ("match", {"json": {"inputs": [f"upload:/../..{secret}"]}}),
        ("upload/graph", {"params": {"name": "../x.ttl"}, "content": secret.read_bytes()}),
    ]
    for name, request in attempts:
        answer = httpx.post(f"{url}/api/operations/{name}", **request)
        assert answer.status_code == 400 or '"error"' in answer.text, name
    with kgbrief.connect(url) as kg:
        assert [Path(source["location"]).name for source in kg.status().sources] == ["g.ttl"]
        with pytest.raises(kgbrief.Refused, match=r"^broken.ttl: line 1"):
            Path("broken.ttl").write_text("<a> <b> .")
            kg.load("broken.ttl")


def test_the_private_service_needs_its_token_and_ends_with_a_killed_parent(db):
    program = "import kgbrief, sys; kg = kgbrief.open(sys.argv[1]); print(kg._connection._name, flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program, db], **pipes) as parent:
        url = parent.stdout.readline().strip()
        assert httpx.get(f"{url}/api/status").status_code == 401
        os.kill(parent.pid, 9)

    def is_gone():
        try:
            return not httpx.get(f"{url}/health/live")
        except httpx.TransportError:
            return True

    wait_until(is_gone)


def test_a_mistake_in_the_settings_is_named():
    with pytest.raises(kgbrief.Refused, match=r"missing\.ttl: no such file"):
        kgbrief.open("new.db", source="missing.ttl")
    assert not Path("new.db").exists()
