"""The habits of Wikidata, QLever and Virtuoso, on stand-ins."""

import json

import pytest

from api_client.addresses import AddressGuard
from api_client.errors import HostUnavailable, NeverWorks, TryLater
from api_client.sparql import Endpoint, SparqlSource, SplitGraphSource, incoming
from api_client.web import Web
from tests.support.graphs import EX, PREFIXES, books, library
from tests.support.web import Reply, Sparql
from tests.support.wikidata import LABEL, WD, WDT, Wikidata, reads_all_links_to, scans_the_graph


def endpoint_at(server, path="/sparql", contact="ops@kb.example"):
    return Endpoint(Web(AddressGuard([server.host]), contact=contact), server.url + path)


def source_at(server, **options):
    return SparqlSource(endpoint_at(server), 100, **options)


@pytest.fixture
def wikidata(monkeypatch):
    monkeypatch.setattr(incoming, "PROBE_LIMIT", 1500)
    wikidata = Wikidata(minute=0.05)
    wikidata.time_budget.spend = lambda seconds: None  # a slow machine must not be throttled
    return wikidata


def test_the_stand_in_tells_slow_queries_from_bounded_ones():
    assert scans_the_graph("SELECT * WHERE { { SELECT ?s WHERE { VALUES ?s { <a:a> } } } ?s ?p ?o }")
    assert not scans_the_graph("SELECT * WHERE { VALUES ?s { <a:a> } ?s ?p ?o }")
    assert reads_all_links_to("a:a", "SELECT ?p WHERE { VALUES ?o { <a:a> } ?s ?p ?o } GROUP BY ?p LIMIT 9")
    assert not reads_all_links_to("a:a", "SELECT ?p WHERE { { SELECT ?p WHERE { ?s ?p <a:a> } LIMIT 9 } } GROUP BY ?p")


@pytest.mark.parametrize(("name", "in_subquery"), [("Virtuoso/07.20.3229 (Linux)", True), ("nginx", False)])
def test_values_stand_in_a_subquery_on_virtuoso_only(serve, name, in_subquery):
    engine = Sparql(PREFIXES + library(3))
    server = serve(lambda request: Reply(engine(request).body, headers={"Server": name}))
    assert all(found.outgoing for found in source_at(server).describe(books(3)).values())
    assert [scans_the_graph(request.query) for request in server.requests] == [False, in_subquery, in_subquery]


def test_graphs_are_named_in_the_body_and_other_parameters_stay(serve):
    server = serve(Sparql())
    endpoint_at(server, "/sparql?default-graph-uri=http%3A%2F%2Fa%2F%26&key=a%20b&default-graph-uri=urn:b").sample()
    assert server.requests[0].path == "/sparql?key=a%20b"
    assert server.requests[0].form["default-graph-uri"] == ["http://a/&", "urn:b"]


def test_hubs_cost_one_timeout_between_them(serve, wikidata):
    for hub in ("Q5", "Q30", "Q183"):
        wikidata.add_hub(hub, hub, "P31", links=2000)
    items = [f"Q{number}" for number in range(1000, 1150)]
    wikidata.add("".join(f"wd:{item} wdt:P31 wd:Q5 . wd:Q1 wdt:P527 wd:{item} ." for item in items))
    found = source_at(serve(wikidata)).describe([*(WD + item for item in items), *wikidata.hubs])
    assert wikidata.seen["timeouts"] == 1
    for hub in wikidata.hubs:
        assert (len(found[hub].incoming[WDT + "P31"]), found[hub].truncated) == (100, True)
    for item in items:
        assert (found[WD + item].incoming, found[WD + item].truncated) == ({WDT + "P527": [WD + "Q1"]}, False)


def test_a_quick_server_gives_a_hubs_rare_predicates(serve, monkeypatch):
    monkeypatch.setattr(incoming, "PROBE_LIMIT", 1001)
    fans = "".join(f":fan{number} :likes :hub ." for number in range(3000))
    rare = "".join(f":one :rare{number} :hub ." for number in range(25))
    later = "".join(f":one :rare{number} :hub ." for number in range(25, 50))
    hub = source_at(serve(Sparql(PREFIXES + rare + fans + later))).describe([EX + "hub"])[EX + "hub"]
    assert sorted(map(len, hub.incoming.values())) == [1] * 50 + [100]


def test_a_small_hub_keeps_the_same_subjects_as_from_a_file(serve):
    fans = [f"{EX}fan{number}" for number in range(1500)]
    server = serve(Sparql(PREFIXES + "".join(f"<{fan}> :likes :hub ." for fan in fans)))
    assert source_at(server).describe([EX + "hub"])[EX + "hub"].incoming == {EX + "likes": sorted(fans)[:100]}


def test_a_hub_is_found_behind_many_middling_entities(serve, wikidata):
    wikidata.add_hub("Q5", "human", "P31", links=1200)
    items = [f"Q{number}" for number in range(10, 30)]
    wikidata.add("".join(f"wd:Q{fan} wdt:P50 wd:{item} ." for item in items for fan in range(1000, 1300)))
    found = source_at(serve(wikidata)).describe([*(WD + item for item in items), WD + "Q5"])
    assert wikidata.seen["timeouts"] == 0
    assert found[WD + "Q10"].incoming == {WDT + "P50": [f"{WD}Q{fan}" for fan in range(1000, 1100)]}


def test_neighbours_labels_come_in_the_languages_that_are_used(serve, wikidata):
    wikidata.add_hub("Q5", "human", "P31", links=0)
    wikidata.add('wd:Q6 rdfs:label "Ada"@mul, "Ада"@ru, "Adele"@de-at ; wdt:P31 wd:Q5 . wd:Q7 rdfs:label "Ада"@ru .')
    source = source_at(serve(wikidata))
    source.use_languages(["de", "en", "mul"])
    found = source.look_up([WD + "Q5", WD + "Q6", WD + "Q7"], [LABEL, WDT + "P31"])
    assert [sorted(links[LABEL]) for links in found.values()] == [
        ['"human (de)"@de', '"human"@en'],
        ['"Ada"@mul', '"Adele"@de-at'],
        ['"Ада"@ru'],
    ]
    assert found[WD + "Q6"][WDT + "P31"] == [WD + "Q5"]


def test_a_graph_of_few_languages_gives_them_all_until_it_shows_more(serve, wikidata):
    wikidata.add('wd:Q6 rdfs:label "Ada"@en, "Ада"@ru .')
    wikidata.add_hub("Q5", "human", "P31", links=0)
    source = source_at(serve(wikidata))
    source.use_languages(["en"])
    assert (len(source.look_up([WD + "Q6"], [LABEL])[WD + "Q6"][LABEL]), source.omits_languages) == (2, False)
    assert (len(source.look_up([WD + "Q5"], [LABEL])[WD + "Q5"][LABEL]), source.omits_languages) == (1, True)


def test_a_split_graph_is_read_as_one(serve):
    value = "http://www.wikidata.org/value/1"
    main = serve(Sparql(f"<{WD}Q1> <{LABEL}> 'author' ; <{WDT}P800> <{WD}Q2> ."))
    scholarly = serve(Sparql(f"<{WD}Q2> <{LABEL}> 'article' . <{value}> <{LABEL}> 'value' ."))
    source = SplitGraphSource(source_at(main, prefix=WD), source_at(scholarly, prefix=WD))
    author, article, unknown = source.describe([WD + "Q1", WD + "Q2", WD + "Q3"]).values()
    assert (author.outgoing[LABEL], article.outgoing[LABEL]) == (['"author"'], ['"article"'])
    assert unknown.cause == "not_found"
    assert source.look_up([WD + "Q1", WD + "Q2"], [LABEL])[WD + "Q2"] == {LABEL: ['"article"']}
    assert source.describe_nodes([value, EX + "private"])[value] == {LABEL: ['"value"']}
    assert not [request for request in scholarly.requests if "/Q1>" in request.query or EX in request.query]

    scholarly.answer = lambda _: Reply("", 429)
    assert source.describe([WD + "Q2"])[WD + "Q2"].cause == "throttled"


def test_qlevers_429_for_a_timeout_splits_the_batch(serve):
    engine = Sparql(PREFIXES + library(40))

    def answer(request):
        if request.query.count("book") > 40:
            return Reply([json.dumps({"query": request.query * 50}), '"exception": "Operation timed out."'], 429)
        return engine(request)

    assert all(found.outgoing for found in source_at(serve(answer)).describe(books(40)).values())


@pytest.mark.parametrize(
    ("reply", "kind", "cause", "seconds"),
    [
        (Reply("Operation timed out", 429), TryLater, "timeout", None),
        (Reply("Your last query timed out", 429, {"Retry-After": "7"}), HostUnavailable, "throttled", 7),
        (Reply("You have been banned until next week", 403), HostUnavailable, "banned", 86_400),
        (Reply("You have been banned until 2001-01-01T00:00:00Z.", 403), HostUnavailable, "banned", 0),
        (Reply("Forbidden", 403), NeverWorks, "unauthorized", None),
    ],
)
def test_refusals_are_told_apart(serve, reply, kind, cause, seconds):
    with pytest.raises(kind) as raised:
        endpoint_at(serve(lambda _: reply)).sample()
    error = raised.value
    assert (type(error), error.cause, getattr(error, "retry_after", None)) == (kind, cause, seconds)


def test_a_ban_lasts_until_its_stated_time(serve, wikidata):
    wikidata.ban(5000)
    (outcome,) = source_at(serve(wikidata)).describe([WD + "Q1"]).values()
    assert (type(outcome), outcome.retry_after) == (HostUnavailable, pytest.approx(5000, abs=100))
    assert wikidata.seen["refused while banned"] == 1


def test_a_disliked_user_agent_points_to_the_contact_setting(serve, wikidata):
    with pytest.raises(NeverWorks, match="contact setting"):
        endpoint_at(serve(wikidata), contact="").sample()


def test_wikimedia_is_not_asked_without_a_contact(serve, monkeypatch):
    proxy = serve(lambda _: Reply("ok"))
    monkeypatch.setenv("http_proxy", proxy.url)
    with pytest.raises(NeverWorks, match="KGBRIEF_CONTACT"):
        Web(AddressGuard()).fetch(WD + "Q1", "*/*")
    assert not proxy.requests
    assert Web(AddressGuard(), contact="ops@kb.example").fetch(WD + "Q1", "*/*").body == b"ok"
