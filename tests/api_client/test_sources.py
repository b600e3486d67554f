import pytest

from api_client.addresses import AddressGuard
from api_client.errors import HostUnavailable, NotFound, TryLater
from api_client.linked_data import LinkedDataSource
from api_client.sparql import Endpoint, SparqlSource
from api_client.web import Web
from models.graph.description import sort_links
from tests.support.graphs import EX, PREFIXES, books, library
from tests.support.web import Reply, Sparql, turtle

HUB = PREFIXES + ":hub :name 'Hub' . :one :near :hub ." + "".join(f":fan{n} :likes :hub ." for n in range(300))


def sparql_source(server):
    return SparqlSource(Endpoint(Web(AddressGuard([server.host])), server.url), 100)


def described(server, iris):
    return {
        iri: (sort_links(found.outgoing), sort_links(found.incoming))
        for iri, found in sparql_source(server).describe(iris).items()
    }


@pytest.mark.parametrize("cap", [1, 7, 50, 51])
def test_a_silent_row_cap_changes_nothing(serve, cap):
    graph = PREFIXES + library(12) + "".join(f":book0 :note {n} ." for n in range(44))
    iris = [*books(12), EX + "writer0"]
    assert described(serve(Sparql(graph, cap)), iris) == described(serve(Sparql(graph)), iris)


def test_a_batch_takes_three_queries(serve):
    server = serve(Sparql(PREFIXES + library(150)))
    assert len(described(server, books(150))) == 150
    assert len(server.requests) == 3


@pytest.mark.parametrize("cap", [None, 30])
def test_a_hub_keeps_a_hundred_of_each_predicate(serve, cap):
    hub = sparql_source(serve(Sparql(HUB, cap))).describe([EX + "hub"])[EX + "hub"]
    assert hub.truncated
    assert {predicate: len(set(found)) for predicate, found in hub.incoming.items()} == {
        EX + "likes": 100,
        EX + "near": 1,
    }


def test_a_hub_that_times_out_keeps_its_own_triples(serve):
    engine = Sparql(HUB)

    def answer(request):
        is_slow = f"<{EX}hub>" in request.query and "VALUES ?s" not in request.query
        return Reply("TimeoutException", 500) if is_slow else engine(request)

    found = sparql_source(serve(answer)).describe([EX + "hub", EX + "one"])
    assert (found[EX + "hub"].outgoing, found[EX + "hub"].truncated) == ({EX + "name": ['"Hub"']}, True)
    assert not found[EX + "one"].truncated


def test_bad_luck_does_not_make_a_hub(serve):
    engine, luck = Sparql(HUB), iter([Reply("{")] * 3)

    def answer(request):
        return next(luck, None) or engine(request) if "GROUP BY" in request.query else engine(request)

    assert not sparql_source(serve(answer)).describe([EX + "one"])[EX + "one"].truncated
    assert not list(luck)


def test_one_bad_entity_does_not_fail_its_batch(serve):
    engine = Sparql(PREFIXES + library(20))
    server = serve(lambda request: Reply(status=500) if "book7>" in request.query else engine(request))
    found = sparql_source(server).describe([*books(20), EX + "nothing"])
    assert {iri: type(found) for iri, found in found.items() if isinstance(found, Exception)} == {
        EX + "book7": TryLater,
        EX + "nothing": NotFound,
    }


def test_an_endpoint_that_fails_everything_is_down(serve):
    server = serve(lambda _: Reply(status=502))
    assert {type(found) for found in sparql_source(server).describe(books(100)).values()} == {HostUnavailable}
    assert len(server.requests) < 10


@pytest.mark.parametrize(
    ("document", "name"),
    [
        ("<{base}/id/mill> :p 1 . <{base}/doc> :p 2 .", "{base}/id/mill"),
        ("<{secure}/id/mill/> :p 1 . :other :p 2 .", "{secure}/id/mill/"),
        (":mill owl:sameAs <{base}/id/mill> ; :p 1 . :other :p 2 .", EX + "mill"),
        ("<> <http://xmlns.com/foaf/0.1/primaryTopic> :mill . :mill :p 1 .", EX + "mill"),
        ("<#it> :p 1 . :other :p 2 .", "{base}/doc#it"),
        (":mill :p 1 . :other :p 2 .", None),
    ],
)
def test_an_entity_described_under_another_name(serve, document, name):
    def answer(request):
        return (
            turtle(PREFIXES + document.format(**hosts))
            if request.path == "/doc"
            else Reply("", 303, {"Location": "/doc"})
        )

    server = serve(answer)
    hosts = {"base": server.url, "secure": f"https://{server.host}"}
    (found,) = LinkedDataSource(Web(AddressGuard([server.host]))).describe([f"{server.url}/id/mill"]).values()
    assert getattr(found, "iri", None) == (name and name.format(**hosts))
