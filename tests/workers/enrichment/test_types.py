import random
from pathlib import Path

import pytest
import rdflib

from tests.support.graphs import EX, PREFIXES, library, write
from tests.support.product import sql
from tests.support.web import Sparql

WORDNET = Path("/usr/share/wordnet")
WORDS = {
    "Painter": ["canvas", "portrait", "oil", "gallery"],
    "Poet": ["verse", "sonnet", "rhyme", "stanza"],
    "River": ["bank", "flows", "delta", "stream"],
}
HIERARCHY = ":Painter rdfs:subClassOf :Person . :Poet rdfs:subClassOf :Person ."


def thing(name, kind, asserted=None, predicate="a", words=WORDS):
    chance = random.Random(name)
    text = " ".join(chance.choices(words[kind], k=6))
    typed = f"; {predicate} :{asserted}" if asserted else ""
    predicate = "crosses" if kind == "River" else "bornIn"
    return f':{name} rdfs:comment "{text}" ; :{predicate} :town{chance.randrange(3)} {typed} .\n'


def world(count=15, **options):
    return "".join(thing(f"{kind}{n}".lower(), kind, kind, **options) for kind in WORDS for n in range(count))


def types(db, name):
    return sql(db, "SELECT type_label, origin FROM report_types WHERE uri = :uri ORDER BY rank", uri=EX + name)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--typer", "topics", "--topics", 6],
        *(["--typer", "miao", "--classifier", each] for each in ("bayes", "forest", "svm")),
    ],
)
def test_every_typer_learns_from_asserted_types(kgbrief, db, options):
    graph = world() + "".join(thing(f"new{kind}", kind) for kind in WORDS)
    kgbrief("run", "--source", write("g.ttl", graph), "--min-confidence", 0, *options)
    assert [types(db, f"new{kind}") for kind in WORDS] == [[(kind, "predicted")] for kind in WORDS]


def test_the_hierarchy_is_respected(kgbrief, any_db):
    odd = (
        thing("vague", "Poet", "Person") + thing("wrong", "River", "Poet") + ":either :bornIn :town0, :town1, :town2 ."
    )
    kgbrief("run", "--source", write("g.ttl", HIERARCHY + world(40) + odd), "--min-confidence", 0.9)
    assert types(any_db, "vague") == [("Person", "asserted"), ("Poet", "predicted")]
    assert types(any_db, "either") == [("Person", "predicted")]
    assert types(any_db, "poet1") == types(any_db, "wrong") == [("Poet", "asserted")]
    assert sql(any_db, "SELECT uri, likelier_type FROM report_doubted_types") == [(EX + "wrong", EX + "River")]
    assert kgbrief("train", "types", "--format", "json").json[0]["examples"] == 121


def test_a_class_that_was_never_asserted_gets_no_type(kgbrief, db):
    words = WORDS | {"Star": ["orbit", "light", "dwarf", "nebula"]}
    stars = "".join(thing(f"star{n}", "Star", words=words) for n in range(30))
    untyped = "".join(thing(f"{kind}{n}".lower(), kind) for kind in WORDS for n in range(30, 40))
    kgbrief("run", "--source", write("g.ttl", world(30) + stars + untyped))
    assert [row for n in range(30) for row in types(db, f"star{n}")] == []
    assert sum(types(db, f"{kind}{n}".lower()) == [(kind, "predicted")] for kind in WORDS for n in range(30, 40)) >= 27


def test_a_type_is_not_doubted_for_a_class_that_it_overlaps_with(kgbrief, db):
    graph = world(40) + thing("odd", "Painter", "Poet") + thing("both", "Painter", "Painter, :Poet")
    kgbrief("run", "--source", write("g.ttl", graph + thing("wrong", "River", "Poet")))
    assert sql(db, "SELECT uri FROM report_doubted_types") == [(EX + "wrong",)]


def test_no_entity_is_its_own_type(kgbrief, db):
    graph = world() + thing("Poet", "Poet") + thing("River", "River", "River")
    kgbrief("run", "--source", write("g.ttl", graph), "--min-confidence", 0)
    assert len(sql(db, "SELECT uri FROM report_entities WHERE label IN ('Poet', 'River')")) == 2
    assert sql(db, "SELECT uri FROM report_types WHERE uri = type") == []


def test_an_edited_example_is_judged_by_what_it_is_now(kgbrief, db):
    kgbrief("run", "--source", write("g.ttl", HIERARCHY + world(40) + thing("vague", "Poet", "Person")))
    assert ("Poet", "predicted") in types(db, "vague")
    kgbrief("run", "--source", write("g.ttl", HIERARCHY + world(40) + thing("vague", "Painter", "Person")))
    assert types(db, "vague") == [("Person", "asserted"), ("Painter", "predicted")]


def test_a_predicted_type_has_evidence_and_is_told_apart_in_rdf(kgbrief, db):
    kgbrief("run", "--source", write("g.ttl", world() + thing("new", "River")))
    (row,) = kgbrief("show", EX + "new", "--explain", "--format", "json").json["types"]
    assert {fact["predicate_label"] for fact in row["evidence"]} == {"crosses", "comment"}
    assert "Why River?" in kgbrief("show", EX + "new", "--explain").out

    predicted = rdflib.URIRef(EX + "new"), rdflib.RDF.type, rdflib.URIRef(EX + "River")
    graph = rdflib.Graph().parse(data=kgbrief("export", "types", "--format", "turtle").out)
    assert len(set(graph.subjects(*predicted[1:]))) == 15
    statement = graph.value(None, rdflib.RDF.subject, predicted[0])
    assert graph.value(statement, rdflib.RDF.object) == predicted[2]
    assert 0.7 < graph.value(statement, rdflib.URIRef("urn:kgbrief:confidence")).toPython() < 1
    plain = kgbrief("export", "types", "--format", "turtle", "--assert-predictions").out
    assert predicted in rdflib.Graph().parse(data=plain)


def test_decisions_about_types_outlast_a_refit(kgbrief, any_db):
    graph = HIERARCHY + world(40) + thing("new", "River") + thing("wrong", "River", "Poet")
    kgbrief("run", "--source", write("g.ttl", graph))
    assert sql(any_db, "SELECT uri FROM report_doubted_types") == [(EX + "wrong",)]
    kgbrief("reject", EX + "new", "--type", EX + "River")
    assert types(any_db, "new") == []
    kgbrief("accept", EX + "new", "--type", EX + "Canal")
    kgbrief("accept", EX + "wrong", "--type", EX + "Poet")
    kgbrief("recompute", "--refit")
    assert (types(any_db, "new"), types(any_db, "wrong")) == ([("Canal", "accepted")], [("Poet", "accepted")])
    assert sql(any_db, "SELECT uri FROM report_doubted_types") == []
    for name in ("River", "Canal"):
        kgbrief("reject", EX + "new", "--type", EX + name, "--undo")
    assert types(any_db, "new") == [("River", "predicted")]


def test_chinese_and_wikidata(kgbrief, db):
    words = {"Painter": ["油画", "画家"], "Poet": ["诗人", "唐诗"], "River": ["河流", "支流"]}
    graph = (
        world(predicate="<http://www.wikidata.org/prop/direct/P31>", words=words)
        + ':new rdfs:comment "他是唐代诗人"@zh ; :bornIn :town1 .'
    )
    kgbrief("run", "--source", write("g.ttl", graph), "--min-confidence", 0)
    assert types(db, "new") == [("Poet", "predicted")]


def test_classes_are_learned_as_they_arrive(kgbrief, db, serve):
    source = serve(Sparql(PREFIXES + world() + thing("new", "River")))
    assert "too few typed" in kgbrief("run", EX + "new", EX + "poet0", "--source", source.url).err
    assert types(db, "new") == []
    for kind in WORDS:
        kgbrief("run", *(f"{EX}{kind.lower()}{n}" for n in range(15)))
    kgbrief("recompute")
    assert types(db, "new") == [("River", "predicted")]


@pytest.mark.parametrize("bag", ["objects", "predicates,subjects,keywords,out,in"])
def test_topics_and_similar_entities(kgbrief, any_db, bag):
    listed = kgbrief(
        "topics", "--source", write("g.ttl", world()), "--topics", 3, "--bag", bag, "--format", "json"
    ).json
    assert any(set(WORDS["River"]) <= set(each["words"].split(", ")) and "river" in each["entities"] for each in listed)
    nearest = kgbrief("similar", EX + "river0", "--count", 5, "--format", "json").json
    assert [each["label"][:5] for each in nearest] == ["river"] * 5


def test_wordnet_words(kgbrief, db, monkeypatch, needs):
    options = "--source", write("g.ttl", world()), "--topics", 3, "--bag", "wordnet"
    assert "KGBRIEF_WORDNET" in kgbrief("topics", *options, status=1).err
    needs(WORDNET)
    monkeypatch.setenv("KGBRIEF_WORDNET", str(WORDNET))
    assert "water" in kgbrief("topics", *options).out


def test_asking_for_topics_keeps_the_other_models(kgbrief, db):
    def chunks():
        rows = sql(db, "SELECT version_id, name, data FROM model_chunks WHERE name NOT LIKE 'topics.%'")
        newest = max(row[0] for row in rows)
        return {name: data for version, name, data in rows if version == newest and not name.startswith("vectors.")}

    kgbrief("run", "--source", write("g.ttl", library(40)))
    before = chunks()
    assert len(kgbrief("topics", "--topics", 3, "--format", "json").json) == 3
    assert chunks() == before
    kgbrief("run", "--source", write("g.ttl", library(60)))
    assert sql(db, "SELECT entities, base_id FROM model_versions ORDER BY id") == [(49, 1), (49, 1), (71, 3)]
