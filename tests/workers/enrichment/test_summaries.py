import json
from pathlib import Path

from tests.support.graphs import EX, library, write
from tests.support.product import sql, summary


def test_a_summary_reads_well(kgbrief, db):
    graph = """:ada rdfs:label "Ada"@en, "Ада"@ru ; schema:name "Ada"@en ; owl:sameAs <http://other.example/ada> ;
        :birthDate "1815-12-10"^^xsd:date ; :birthYear "1815"^^xsd:gYear ;
        :birthPlace :q1 ; <http://other.example/birthPlace> :q1 ; :deathPlace :q1 ; :spouse :william .
        :william :spouse :ada . :notes :author :ada . :q1 rdfs:label "London" ."""
    kgbrief("run", EX + "ada", "--source", write("g.ttl", graph), "-k", 20)
    facts = summary(db, EX + "ada")
    assert sorted(value for _, value in facts) == ["10 December 1815", "London", "London", "notes", "william"]
    assert {("author of", "notes"), ("birth place", "London"), ("death place", "London")} <= set(facts)
    assert kgbrief("show", EX + "ada").out.count("Ada") == 1


def test_preferences_survive_recomputing(kgbrief, any_db):
    graph = write("g.ttl", library(10) + ":Book rdfs:subClassOf :Work . :writer0 :pages 3 .")
    kgbrief("run", "--source", graph, "-k", 9, "--standalone")
    kgbrief("prefer", "--exclude", EX + "pages", "--exclude", "rdf:type")
    kgbrief("prefer", "--pin", EX + "pages", "--class", EX + "Work")
    kgbrief("recompute", "--refit")
    assert summary(any_db, EX + "book0")[0] == ("pages", "100")
    assert not {"pages", "type"} & dict(summary(any_db, EX + "writer0")).keys()
    reasons = [each["why"] for each in kgbrief("show", EX + "book0", "--explain", "--format", "json").json["summary"]]
    assert "pinned" in reasons[0]
    assert all(reason[0] in "+-" for reason in reasons[1:])
    assert len(kgbrief("prefer", "--reset", "rdf:type", "--format", "json").json) == 2
    assert "type" in dict(summary(any_db, EX + "writer0"))


def test_training_on_a_users_examples(kgbrief, db):
    def pages_first():
        return sql(db, "SELECT count(*) FROM report_summaries WHERE rank = 1 AND predicate_label = 'pages'")[0][0]

    line = '<{0}book{1}>  <{0}pages> "{2}"^^<http://www.w3.org/2001/XMLSchema#integer>.'
    examples = ({"uri": f"{EX}book{n}", "summaries": [[line.format(EX, n, 100 + n)]]} for n in range(20))
    Path("gold.jsonl").write_text("\n".join(map(json.dumps, examples)))
    kgbrief("run", "--source", write("g.ttl", library(40)))
    (trial,) = kgbrief("train", "summarizer", "--gold", "gold.jsonl", "--format", "json").json
    assert (trial["current"], trial["cross_validated"], pages_first()) == (0, 1, 40)
    kgbrief("train", "summarizer", "--reset")
    assert pages_first() == 0
    Path("gold.jsonl").write_text('{"uri": "urn:a", "summaries": [["<urn:a> <urn:b>"]]}')
    assert "gold.jsonl: line 1" in kgbrief("train", "summarizer", "--gold", "gold.jsonl", status=1).err
