"""The outcomes that `field_cases/README.md` describes, from files and from an endpoint."""

import gzip
import re
from pathlib import Path

import pytest

from tests.support import servers
from tests.support.product import job_states, labels, sql, summary
from tests.support.web import Reply, Sparql, turtle

CASES = Path(__file__).parents[2] / "field_cases"
DBR, WD, KB = "http://dbpedia.org/resource/", "http://www.wikidata.org/entity/", "http://kb.example/id/"


def case(number, name):
    return next(CASES.glob(f"{number:02}-*")) / name


@pytest.fixture(params=["file", "endpoint"])
def source(request, start):
    return lambda path: path if request.param == "file" else start(servers.oxigraph, [path]).url


def resolved(db):
    return [uri for (uri,) in sql(db, "SELECT uri FROM report_jobs ORDER BY id")]


def test_percent_encoding(kgbrief, db, source):
    kgbrief("run", "-i", case(1, "uris.txt"), "--source", source(case(1, "graph.nt")))
    names = [*["Vårnäs_(harbour)"] * 3, "Quill_&_Otter's_Press", "Caf%C3%A9_Tarn", "99%25_Fog%3F", "Tram_4/7+"]
    assert resolved(db) == [DBR + name for name in names]
    assert sorted(labels(db).values()) == ["99% Fog?", "Café Tarn", "Quill & Otter's Press", "Tram 4/7+", "Vårnäs"]
    assert kgbrief("show", DBR + "Café_Tarn", "--format", "json").json["triples"] == 3


def test_page_urls(kgbrief, db, source):
    outcome = kgbrief("run", "-i", case(2, "uris.txt"), "--source", source(case(2, "graph.nt")), status=1)
    assert "line 11" in outcome.err
    assert (
        set(resolved(db))
        == set(labels(db))
        == {DBR + "Harrowmere_Light", WD + "Q9000000001", "https://kb.example/id/mill"}
    )
    assert job_states(db) == {"done": 10}


def test_redirects(kgbrief, db, source):
    kgbrief("run", "-i", case(3, "uris.txt"), "--source", source(case(3, "graph.nt")), status=1)
    assert resolved(db)[:2] == [DBR + "Great_Tarn_Bridge", WD + "Q9000000012"]
    assert not sql(db, "SELECT 1 FROM report_summaries WHERE triple LIKE '%Redirects%' OR triple LIKE '%sameAs%'")
    ((attempts, error),) = sql(db, "SELECT attempts, error FROM report_jobs WHERE state = 'failed'")
    assert attempts == 1
    assert re.search("loop.*North_Weir.*Upper_Weir", error)


def test_broken_lines(kgbrief, db):
    assert "line 2" in kgbrief("run", "--source", case(4, "dump.nt"), "--strict", status=1).err
    assert not labels(db)
    outcome = kgbrief("run", "--source", case(4, "dump.nt"), status=1)
    assert re.findall(r"nt: line (\d+)", outcome.err) == ["2", "4", "6", "8", "9", "11"]
    assert sql(db, "SELECT triples FROM report_entities") == [(6,)]


def test_odd_literals(kgbrief, db):
    kgbrief("run", "--source", case(5, "graph.nt"), "-k", 10, "--standalone")
    assert labels(db) == {KB + "fort": "Sedge Hill Fort"}
    stored = [triple for (triple,) in sql(db, "SELECT triple FROM report_summaries")]
    assert sorted(stored) == sorted(case(5, "graph.nt").read_text().splitlines())


def test_byte_order_mark(kgbrief, db):
    kgbrief("run", "-i", case(6, "uris.txt"), "--source", case(6, "graph.nt"), "--source", case(6, "graph.ttl"))
    assert sorted(sql(db, "SELECT uri, triples FROM report_entities")) == [(KB + "kiln", 2), (KB + "quay", 2)]


@pytest.fixture
def web_at(serve, monkeypatch):
    """Answers for kb.example, by standing in as the proxy."""

    def use(answer):
        monkeypatch.setenv("http_proxy", (server := serve(answer)).url)
        return server

    return use


@pytest.mark.parametrize("name", ["html.http", "html-called-rdfxml.http"])
def test_html_is_not_rdf(kgbrief, db, web_at, name):
    web_at(lambda _: Reply.from_file(case(7, name)))
    assert "HTML instead of RDF" in kgbrief("run", KB + "mill", status=1).err
    assert (job_states(db), labels(db)) == ({"failed": 1}, {})


def test_retry_after_is_honoured(kgbrief, db, web_at):
    replies = iter([Reply.from_file(case(7, "throttled.http"))])
    server = web_at(lambda _: next(replies, turtle(f"<{KB}mill> <urn:p> 1 .")))
    kgbrief("run", KB + "mill")
    assert server.requests[1].at - server.requests[0].at >= 2
    assert sql(db, "SELECT outcome, cause FROM report_attempts ORDER BY ended_at") == [
        ("waiting", "throttled"),
        ("done", None),
    ]


@pytest.mark.parametrize("name", ["cut-json.http", "cut-ntriples.http", "flagged.http"])
@pytest.mark.parametrize("by_sparql", [True, False])
def test_partial_answers(kgbrief, db, web_at, monkeypatch, name, by_sparql):
    whole = f"<{KB}mill> <urn:p> 1, 2, 3 ."
    server = web_at(Sparql(whole) if by_sparql else lambda _: turtle(whole))
    kgbrief("run", KB + "mill", *["--source", "http://kb.example/sparql"] * by_sparql)
    server.answer = lambda _: Reply.from_file(case(8, name))
    monkeypatch.setenv("KGBRIEF_MAX_ATTEMPTS", "2")
    kgbrief("run", KB + "mill", status=1)
    kgbrief("recompute", "-k", 1, status=1)
    assert len(summary(db, KB + "mill")) == 1
    assert sql(db, "SELECT state, attempts, cause FROM report_jobs") == [("failed", 2, "partial")]
    assert sql(db, "SELECT triples FROM report_entities") == [(3,)]


def test_wikidata_statements(kgbrief, db, source):
    kgbrief("run", WD + "Q9000000021", "--source", source(case(9, "entity.ttl")), "-k", 10, "--standalone")
    facts = [fact for fact in summary(db, WD + "Q9000000021") if fact[0] != "label"]
    assert sorted(facts) == [("country", "Ostmere"), ("inception", "1871"), ("instance of", "observatory")]
    assert sql(db, "SELECT type FROM report_types") == [(WD + "Q62832",)]


def test_label_languages(kgbrief, db):
    kgbrief("run", "--source", case(10, "graph.nt"))
    assert [label for _, label in sorted(labels(db).items())] == ["Zorvex", "Cape Velm", "Grey Harbour", "Sumujärvi"]


def test_blank_nodes(kgbrief, db):
    kgbrief("run", "--source", case(11, "first.nt"), "--source", case(11, "second.nt"))
    before = kgbrief("export", "summaries").out
    kgbrief("run", "--source", case(11, "first.nt"))
    assert kgbrief("export", "summaries").out == before
    assert {value for _, value in summary(db, KB + "atlas")} == {"Ostmere", "1904"}
    assert {value for _, value in summary(db, KB + "almanac")} == {"Harrowmere", "1958"}
    assert set(labels(db)) == {KB + "atlas", KB + "almanac"}


def test_hub(kgbrief, db, source):
    Path("hub.nt").write_bytes(gzip.decompress(case(12, "graph.nt.gz").read_bytes()))
    kgbrief("run", KB + "ostmeric", "--source", source(Path("hub.nt")))
    assert sql(db, "SELECT triples, truncated FROM report_entities") == [(107, True)]
    assert sql(db, "SELECT count(*) FROM report_summaries WHERE incoming")[0][0] <= 1


def test_sql_limits(kgbrief, any_db):
    kgbrief("run", "--source", case(14, "graph.nt"), "-k", 10, "--standalone")
    assert labels(any_db)[KB + "ledger"] == "Harbour\ufffd Ledger"
    assert max(map(len, labels(any_db))) > 4000
    assert {triple for (triple,) in sql(any_db, "SELECT triple FROM report_summaries")} == set(
        case(14, "graph.nt").read_text().splitlines()
    )
