"""Wikidata and DBpedia as sources: their presets, limits and refusals. Every request goes to a stand-in."""

import json
from contextlib import ExitStack

import pytest

from api_client.addresses import AddressGuard
from api_client.errors import HostUnavailable
from tests.support.graphs import EX, PREFIXES, library
from tests.support.product import job_states, labels, sql, summary
from tests.support.web import Reply, Sparql
from tests.support.wikidata import WD, Wikidata
from workers.config.settings import load_settings
from workers.errors import UsageError
from workers.features import connect
from workers.graph.remote.gate import HostGate
from workers.graph.remote.presets import endpoint_urls, find_preset
from workers.queue.leases import lease_owner


@pytest.fixture
def wikidata(serve, monkeypatch):
    """The stand-in that `--source wikidata` leads to. Its scholarly graph is `wikidata.scholarly`."""
    main = Wikidata(minute=60)
    main.scholarly = Wikidata(minute=60)
    main.url = serve(main).url
    monkeypatch.setenv("KGBRIEF_WIKIDATA_SERVICE", f"{main.url}/sparql,{serve(main.scholarly).url}/sparql")
    monkeypatch.setenv("KGBRIEF_CONTACT", "ops@kb.example")
    monkeypatch.setenv("KGBRIEF_RATE_LIMIT", "0")
    return main


def test_one_setting_switches_both_graphs_to_the_successor():
    assert endpoint_urls("wikidata", load_settings()) == [
        "https://query.wikidata.org/sparql",
        "https://query-scholarly.wikidata.org/sparql",
    ]
    assert endpoint_urls("wikidata", load_settings(wikidata_service="Query-Next")) == [
        "https://query-next.wikidata.org/sparql",
        "https://query-scholarly-next.wikidata.org/sparql",
    ]
    for wrong in ("next", "query,query-next", "http://a:b/sparql", "http://user:secret@a/sparql"):
        with pytest.raises(UsageError, match="wikidata_service"):
            load_settings(wikidata_service=wrong)


@pytest.mark.parametrize(
    ("url", "limits", "prefix"),
    [
        ("https://query-scholarly-next.wikidata.org/sparql", (3, 1), WD),
        ("https://Query.Wikidata.org:443/bigdata/namespace/wdq/sparql", (3, 1), WD),
        ("http://dbpedia.org/sparql", (20, 4), "http://dbpedia.org/"),
        ("https://sparql.kb.example/", (0, 16), None),
    ],
)
def test_a_public_host_keeps_its_limits_and_prefix_when_named_by_url(db, url, limits, prefix):
    with connect(load_settings()) as context:
        assert HostGate(context, AddressGuard([url])).limits(url)[:2] == limits
        assert getattr(find_preset(url, context.settings), "prefix", None) == prefix


def test_a_contact_is_asked_for_before_any_job(kgbrief, db):
    for command in (
        ["follow", "wikimedia"],
        ["run", "wd:Q42", "--source", "wikidata"],
        ["load", "--source", "https://query-next.wikidata.org/sparql"],
    ):
        assert "KGBRIEF_CONTACT" in kgbrief(*command, status=2).err
    assert not job_states(db)


def test_a_worker_without_a_contact_does_not_start(kgbrief, db, monkeypatch):
    monkeypatch.setenv("KGBRIEF_CONTACT", "ops@kb.example")
    kgbrief("submit", "wd:Q42", "--source", "wikidata")
    monkeypatch.delenv("KGBRIEF_CONTACT")
    assert "KGBRIEF_CONTACT" in kgbrief("worker", status=2).err
    assert job_states(db) == {"queued": 1}


def test_articles_come_from_the_scholarly_graph(kgbrief, db, wikidata):
    wikidata.add('wd:Q1 rdfs:label "Ada"@en ; wdt:P800 wd:Q2 . wd:P800 rdfs:label "notable work"@en .')
    wikidata.scholarly.add('wd:Q2 rdfs:label "Notes"@en . wd:Q3 rdfs:label "Sketch"@en ; wdt:P50 wd:Q1 .')
    kgbrief("run", "wd:Q1", "wd:Q3", "wd:Q4", "--source", "wikidata")
    assert labels(db) == {WD + "Q1": "Ada", WD + "Q3": "Sketch"}
    assert ("notable work", "Notes") in summary(db, WD + "Q1")
    assert job_states(db) == {"done": 2, "not_found": 1}


def test_new_items_get_their_later_edits_and_old_items_stay_out(kgbrief, db, wikidata, serve):
    def follow(*events):
        events = [{"wiki": "wikidatawiki", "type": kind, "title": title} for kind, title in events]
        events.append({"wiki": "enwiki", "type": "new", "title": "A page"})
        body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        feed = serve(lambda _: Reply(body, headers={"Content-Type": "text/event-stream"}))
        kgbrief("follow", f"{feed.url}/recentchange", "--source", f"{wikidata.url}/sparql", "--new-only", "--once")

    wikidata.add('wd:Q1 schema:version 1 . wd:Q2 rdfs:label "old"@en .')
    follow(("new", "Q1"), ("edit", "Q2"))
    wikidata.add('wd:Q1 rdfs:label "new"@en .')
    follow(("edit", "Q1"), ("edit", "Q2"))
    assert (labels(db), job_states(db)) == ({WD + "Q1": "new"}, {"done": 1})


def test_labels_are_fetched_in_the_language_that_is_used_and_again_when_it_changes(kgbrief, db, wikidata):
    wikidata.add_hub("Q30", "America", "P17", links=0)
    wikidata.add_hub("Q515", "city", "P31", links=0)
    wikidata.add("""wd:Q1 rdfs:label "Boston"@en ; wdt:P17 wd:Q30 ; wdt:P31 wd:Q515 .
        wd:P17 rdfs:label "country"@en, "Staat"@de .""")
    kgbrief("run", "wd:Q1", "--source", "wikidata")
    assert ("country", "America") in summary(db, WD + "Q1")
    assert sql(db, "SELECT max(length(outgoing)) FROM neighbours")[0][0] < 200

    wikidata.add('wd:Q1 rdfs:label "not fetched again"@de .')
    kgbrief("recompute", "--language", "de-AT")
    assert ("Staat", "America (de)") in summary(db, WD + "Q1")
    assert sql(db, "SELECT label, type_label FROM report_types") == [("Boston", "city (de)")]
    wikidata.seen.clear()
    kgbrief("recompute", "-k", 2)
    assert not wikidata.seen


def test_dates_have_their_precision_and_no_value_is_no_class(kgbrief, db, wikidata):
    def date(number, text, precision):
        statement, value = f"<{WD}statement/Q1-{number}>", f"<http://www.wikidata.org/value/{number:032}>"
        literal, prop = (
            f'"{text}T00:00:00Z"^^<http://www.w3.org/2001/XMLSchema#dateTime>',
            "http://www.wikidata.org/prop",
        )
        return f"""wd:Q1 wdt:P{number} {literal} ; <{prop}/P{number}> {statement} .
            {statement} a <http://wikiba.se/ontology#BestRank> ; <{prop}/statement/P{number}> {literal} ;
                <{prop}/statement/value/P{number}> {value} .
            {value} <http://wikiba.se/ontology#timePrecision> {precision} ."""

    wikidata.add('wd:Q1 rdfs:label "Caesar"@en ; a <http://www.wikidata.org/prop/novalue/P40> .')
    wikidata.add(date(569, "-0099-07-01", precision=10) + date(570, "-0043-03-15", precision=11))
    kgbrief("run", "wd:Q1", "--source", "wikidata")
    assert {value for _, value in summary(db, WD + "Q1")} == {"July 100 BCE", "15 March 44 BCE"}
    assert not sql(db, "SELECT * FROM report_types")


def test_a_ban_pauses_the_host_and_fails_no_job(kgbrief, db, wikidata):
    wikidata.ban(5000)
    for _ in range(2):
        kgbrief("run", "wd:Q1", "wd:Q2", "--source", "wikidata", "--max-wait", 0.3, status=1)
    assert sql(db, "SELECT DISTINCT state, cause FROM report_jobs") == [("waiting", "banned")]
    assert "banned" in kgbrief("doctor", status=1).out
    assert wikidata.seen["refused while banned"] == 1


def test_a_worker_that_waited_for_the_seat_sees_a_pause_that_began_meanwhile(db, monkeypatch):
    url = "http://127.0.0.1/sparql"
    with connect(load_settings(host_concurrency=1, rate_limit=0)) as context, ExitStack() as first_batch:
        first, second = HostGate(context, AddressGuard()), HostGate(context, AddressGuard())
        first.begin(first_batch.enter_context(lease_owner(context)))
        second.begin("another worker")
        with first(url):
            pass

        def throttle_the_first(seconds):
            first.pause(HostUnavailable("throttled", "429", "127.0.0.1", retry_after=60))
            first_batch.close()

        monkeypatch.setattr("workers.graph.remote.gate.time.sleep", throttle_the_first)
        with pytest.raises(HostUnavailable, match="429"), second(url):
            pass


def test_doctor_describes_an_entity(kgbrief, db, serve):
    engine = Sparql(PREFIXES + library(3))
    server = serve(engine)
    kgbrief("load", "--source", server.url)
    assert f"triples of <{EX}" in kgbrief("doctor", "--format", "json").out

    server.answer = lambda request: Reply("TimeoutException", 500) if "VALUES" in request.query else engine(request)
    assert "too slow" in kgbrief("doctor", "--format", "json", status=1).out
