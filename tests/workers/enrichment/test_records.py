"""Records through the whole product: from files, endpoints and Linked Data, and as they are edited."""

import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import rdflib

from models.graph.records import MAX_DEPTH
from tests.support.graphs import EX, PREFIXES, write
from tests.support.product import labels, sql, summary
from tests.support.views import ALL_FACTS, snapshot
from tests.support.web import Reply, Sparql, turtle
from tests.test_docs import blocks
from workers.cli.commands.demo import SAMPLE
from workers.graph import files

MUSEUM = (SAMPLE / "museum.ttl").read_text()
SITE = "https://museum.example/"
HERRING_FLEET = [
    ("creator", "Ilsa Brennock"),
    ("date", "1903"),
    ("kind", "painting"),
    ("medium", "Oil on canvas"),
    ("height", "61 cm"),
]
SHIPS = ["Tern", "Petrel", "Fulmar", "Gannet", "Curlew", "Dunlin"]
FLEET = ':yard a :Yard ; :caption "Ketter and Sons" .\n' + "\n".join(
    f':s{n} a :Ship ; :shipName "{name}" ; :launch :e{n} . :e{n} a :Launch ; :builder :yard ; :year 188{n} .'
    for n, name in enumerate(SHIPS)
)
"""In a vocabulary that no standard knows."""


def cards(db):
    rows = sql(db, "SELECT uri, path, predicate_label, value_label, other_values FROM report_summaries")
    return sorted(sql(db, "SELECT uri, label, description FROM report_entities")), sorted(rows)


def run_on(kgbrief, text, *options):
    Path("museum.ttl").write_text(text)
    kgbrief("run", "--source", "museum.ttl", *options)


def test_a_card_has_the_facts_of_its_helpers(kgbrief, any_db):
    run_on(kgbrief, MUSEUM)
    assert not [uri for uri in labels(any_db) if uri.count("/") > 4]
    assert summary(any_db, SITE + "object/1") == HERRING_FLEET
    card = kgbrief("show", "Herring Fleet at Dusk", "--explain", "--format", "json").json
    assert card["description"].startswith("Drifters leave")
    assert card["types"][0]["type_label"] == "Human-Made Object"
    creator = card["summary"][0]
    own, last = creator["path"].splitlines()
    assert (creator["triple"], creator["value"]) == (own, SITE + "person/1")
    assert own.startswith(f"<{SITE}object/1> <{creator['predicate']}> <{SITE}object/1/production>")
    assert last.endswith(f"P14_carried_out_by> <{SITE}person/1> .")
    assert all(fact["why"][0] in "+-" for fact in card["summary"])
    exported = rdflib.Graph().parse(data=kgbrief("export", "summaries", "--format", "turtle").out)
    assert rdflib.Literal("Oil on canvas", "en") in set(exported.objects())


def test_values_that_are_left_out_are_counted(kgbrief, db):
    kgbrief("run", "--source", write("g.ttl", ":a :port :b, :c, :d ."), "-k", 2)
    assert sql(db, "SELECT other_values FROM report_summaries") == [(1,), (1,)]
    assert "(+1 more)" in kgbrief("show", EX + "a").out
    ((shown,),) = sql(db, "SELECT value FROM report_summaries WHERE rank = 1")
    kgbrief("recompute", "-k", 1)
    kgbrief("forget", min({EX + "b", EX + "c"} - {shown}))
    kgbrief("run")
    assert sql(db, "SELECT other_values FROM report_summaries") == [(1,)]


def test_all_links_to_a_hub_are_counted(kgbrief, db):
    ships = " ".join(f":ship{number} :port :velmora ." for number in range(150))
    kgbrief("run", EX + "velmora", "--source", write("g.ttl", ships), "-k", 1)
    assert sql(db, "SELECT other_values FROM report_summaries") == [(149,)]


@pytest.mark.parametrize("graph", [MUSEUM, PREFIXES + FLEET], ids=["a standard", "its own vocabulary"])
def test_an_endpoint_gives_the_same_cards_as_the_file(kgbrief, serve, graph):
    run_on(kgbrief, graph, "-k", ALL_FACTS, "--db", "file.db")
    endpoint = serve(Sparql(graph))
    kgbrief("run", *labels("file.db"), "--source", endpoint.url, "-k", ALL_FACTS, "--db", "endpoint.db")
    assert cards("endpoint.db") == cards("file.db")
    assert any("\n" in path for _, path, *_ in cards("file.db")[1])


@pytest.mark.parametrize("in_one_document", [True, False])
def test_linked_data_gives_helpers(kgbrief, db, serve, in_one_document):
    def answer(request):
        iri = rdflib.URIRef(server.url + request.path)
        whole = rdflib.Graph().parse(data=MUSEUM.replace(SITE, server.url + "/"))
        described = whole if in_one_document else whole.cbd(iri)
        return turtle(described.serialize()) if (iri, None, None) in whole else Reply(status=404)

    server = serve(answer)
    kgbrief("run", server.url + "/object/1", "--allow-host", server.host)
    assert labels(db) == {server.url + "/object/1": "Herring Fleet at Dusk"}
    assert summary(db, server.url + "/object/1") == HERRING_FLEET
    assert (len(server.requests) <= 3) == in_one_document


def test_a_wikibase_endpoint_gives_units_and_precision(kgbrief, db, serve):
    item = """@prefix wikibase: <http://wikiba.se/ontology#> . @base <http://kb.example/> .
        <entity/Q1> rdfs:label "Tarn Light" ; <prop/direct/P2> 31.5 ; <prop/P2> <entity/statement/a> ;
            <prop/direct/P3> "1871-05-01T00:00:00Z"^^xsd:dateTime ; <prop/P3> <entity/statement/b> .
        <entity/statement/a> a wikibase:BestRank ; <prop/statement/P2> 31.5 ; <prop/statement/value/P2> <value/a> .
        <entity/statement/b> a wikibase:BestRank ; <prop/statement/P3> "1871-05-01T00:00:00Z"^^xsd:dateTime ;
            <prop/statement/value/P3> <value/b> .
        <value/a> wikibase:quantityUnit <entity/Q9> . <value/b> wikibase:timePrecision 10 .
        <entity/Q9> rdfs:label "metre" . <entity/P2> rdfs:label "height" . <entity/P3> rdfs:label "inception" ."""
    kgbrief("run", EX + "entity/Q1", "--source", serve(Sparql(PREFIXES + item)).url)
    assert sorted(summary(db, EX + "entity/Q1")) == [("height", "31.5 metre"), ("inception", "May 1871")]


EDITS = {
    "a text": ("Oil on canvas", "Tempera"),
    "a title": ("Herring Fleet at Dusk", "Drifters"),
    "a blank name": ("Ilsa Brennock", "Ilsa Varrenby"),
    "a date two helpers away": ("1903-01-01", "1901-01-01"),
    "a link to another entity": (f"out_by> <{SITE}person/1>", f"out_by> <{SITE}person/2>"),
    "a unit": ('"cm"', '"in"'),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_to_a_helper_renews_its_records(kgbrief, edit):
    """By changesets, so that nothing but invalidation queues the records."""
    before = rdflib.Graph().parse(data=MUSEUM).serialize(format="nt")
    after = before.replace(*EDITS[edit])
    follow = ("follow", "feed", "--once", "-k", ALL_FACTS, "--db", "followed.db")
    Path("feed").mkdir()
    Path("feed/0.added.nt").write_text(before)
    kgbrief(*follow)
    earlier = cards("followed.db")
    for action, one, other in (("removed", before, after), ("added", after, before)):
        Path(f"feed/1.{action}.nt").write_text("\n".join(set(one.splitlines()) - set(other.splitlines())))
    kgbrief(*follow)
    run_on(kgbrief, after, "-k", ALL_FACTS, "--db", "fresh.db")
    assert cards("followed.db") == cards("fresh.db") != earlier


def test_an_edit_that_changes_the_conventions_renews_everything(kgbrief):
    options = ("--source", "g.ttl", "-k", ALL_FACTS)
    write("g.ttl", FLEET + ':e0 rdfs:label "Regatta day" . :x :saw :e0, :e1, :e2, :e3, :e4, :e5 .')
    kgbrief("run", *options, "--db", "edited.db")
    assert EX + "e1" in labels("edited.db")
    write("g.ttl", FLEET)
    for db in ("edited.db", "fresh.db"):
        kgbrief("run", *options, "--db", db)
    assert EX + "e1" not in labels("fresh.db")
    assert snapshot("edited.db") == snapshot("fresh.db")


def test_helpers_that_a_feed_makes_entities_get_cards(kgbrief, db):
    Path("feed").mkdir()
    write("feed/fleet.ttl", FLEET)
    kgbrief("follow", "feed", "--once")
    assert EX + "e1" not in labels(db)
    write("feed/1.added.ttl", ":x :saw :e0, :e1, :e2, :e3, :e4, :e5 .")
    kgbrief("follow", "feed", "--once")
    assert EX + "e1" in labels(db)


def test_a_refetch_brings_an_edited_helper(kgbrief, db, serve):
    server = serve(Sparql(MUSEUM))
    kgbrief("run", SITE + "object/1", "--source", server.url)
    server.answer = Sparql(MUSEUM.replace("Oil on canvas", "Tempera"))
    kgbrief("run", SITE + "object/1")
    assert ("medium", "Tempera") in summary(db, SITE + "object/1")


def test_news_of_a_helper_renews_its_record(kgbrief, db, serve):
    server = serve(Sparql(MUSEUM))
    kgbrief("run", SITE + "object/1", "--source", server.url)
    modified = f'<{SITE}object/1/production> <http://purl.org/dc/terms/modified> "2030-01-01T00:00:00Z"^^xsd:dateTime .'
    server.answer = Sparql(MUSEUM.replace("1903-01-01", "1901-01-01") + modified)
    kgbrief("follow", server.url, "--kind", "sparql", "--modified", "dct:modified", "--once")
    assert ("date", "1901 – 1903") in summary(db, SITE + "object/1")
    assert labels(db).keys() == {SITE + "object/1"}


@pytest.mark.parametrize(
    "tangle",
    [
        " ".join(f"_:n{n} :p _:n{n + 1} ; :q {n} ." for n in range(3000)),
        " ".join(f"_:n{n} :p _:n{other} ." for n in range(40) for other in range(40)) + " _:n7 :q :b .",
        " ".join(f"_:n0 :p [ :q {n} ] ." for n in range(3000)),
    ],
    ids=["deep", "cyclic", "wide"],
)
def test_tangled_helpers_are_cut_short_when_read_and_when_edited(kgbrief, db, tangle):
    for masts in (2, 3):
        kgbrief("run", "--source", write("g.ttl", f":a :masts {masts} ; :p _:n0 . :b :masts 1 . {tangle}"))
    assert ("masts", "3") in summary(db, EX + "a")
    assert max(path.count("\n") for (path,) in sql(db, "SELECT path FROM report_summaries")) <= MAX_DEPTH


def test_a_thing_with_no_iri_keeps_its_identifier(kgbrief, db, monkeypatch):
    people = '[ a schema:Person ; schema:name "Odile Varrenby" ; :born {} ; :lives :velmora ] .'
    kgbrief("run", "--source", write("g.ttl", people.format(1901)))
    (iri,) = labels(db)
    monkeypatch.setattr(files, "CHUNK_CHARACTERS", 200)
    kgbrief("run", "--source", write("g.ttl", people.format(1902)))
    assert labels(db) == {iri: "Odile Varrenby"}
    assert sorted(summary(db, iri)) == [("born", "1902"), ("lives", "velmora")]


def test_inspect_prints_settings_that_override_it(kgbrief, db):
    kgbrief("run", "--source", write("g.ttl", FLEET))
    before, printed = cards(db), kgbrief("inspect").out
    assert ["helper", "6", "graph", "Launch"] in map(str.split, printed.splitlines())
    settings = printed[printed.index("[vocabulary]") :]
    assert EX + "shipName" in tomllib.loads(settings)["vocabulary"]["label"]
    Path("kgbrief.toml").write_text(settings)
    kgbrief("recompute")
    assert cards(db) == before
    Path("kgbrief.toml").write_text(f'[vocabulary]\nentity = ["{EX}Launch"]')
    kgbrief("run")
    assert EX + "e1" in labels(db)
    decisions = kgbrief("inspect", "--format", "json").json["classes"]
    assert {"term": EX + "Launch", "taken_as": "entity", "count": 6, "origin": "settings"} in decisions


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.nt", "", "it is empty"),
        ("g.ttl", PREFIXES, "prefixes"),
        ("g.jsonld", '{"name": "Tern"}', "@context"),
        ("g.ttl", PREFIXES + "[ :masts 2 ] .", "blank nodes without a name"),
        ("g.ttl", PREFIXES + ":p a owl:ObjectProperty .", "only declares properties"),
        ("g.ttl", PREFIXES + ":Ship a owl:Class .", "classes that have no names"),
    ],
)
def test_a_graph_that_yields_nothing_is_an_error(kgbrief, db, name, text, cause):
    Path(name).write_text(text)
    assert cause in kgbrief("run", "--source", name, status=1).err


def test_the_guide_shows_real_output(kgbrief, db):
    shutil.copytree(SAMPLE, "workers/sample")
    commands = blocks("docs/cards.md", "sh")[0].splitlines()
    printed = "".join(kgbrief(*shlex.split(command)[1:]).out for command in commands).splitlines()
    assert [line for line in "".join(blocks("docs/cards.md", "text")).splitlines() if line not in printed] == []
    assert sql(db, blocks("docs/cards.md", "sql")[0])
    Path("kgbrief.toml").write_text(blocks("docs/cards.md", "toml")[0])
    kgbrief("run")
    assert SITE + "object/1/production" in labels(db)


def test_a_huge_label_is_cut_in_its_neighbours_summaries(kgbrief, db):
    kgbrief(
        "run",
        "--source",
        write("g.ttl", f':giant rdfs:label "{"long " * 999}" . :ant rdfs:label "Ant" ; :near :giant .'),
    )
    assert sql(db, "SELECT length(value_label) FROM report_summaries WHERE label = 'Ant'") == [(1000,)]
