import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from api_client import blank_nodes
from api_client.addresses import AddressGuard
from api_client.errors import TryLater
from api_client.linked_data import LinkedDataSource
from api_client.sparql import Endpoint, SparqlSource
from api_client.web import Web
from tests.support.graphs import EX, PREFIXES
from tests.support.web import Reply, Sparql, turtle

FIRST = "http://www.w3.org/1999/02/22-rdf-syntax-ns#first"
WORK = """<#work> :title "Dusk" ; :made [ :by :ann ; :when [ :year 1903 ] ] ; :size [ :cm 30 ], [ :cm 40 ] ;
    :authors ( [ :name "A" ] :b :c :d :e :f [ :name "G" ] ) ; :part <#frame> . <#frame> :size [ :cm 50 ] ."""


@pytest.fixture(params=["sparql", "linked data"])
def publish(request, serve):
    """Serves Turtle in which `<#work>` is the entity. Gives the source, and the entity's IRI."""
    server = serve(None)
    web = Web(AddressGuard([server.host]))

    def publish(text):
        text = f"@base <{server.url}/doc> . {PREFIXES} {text}"
        if request.param == "sparql":
            server.answer = Sparql(text)
            return SparqlSource(Endpoint(web, server.url), 100), f"{server.url}/doc#work"
        server.answer = lambda _: turtle(text)
        return LinkedDataSource(web), f"{server.url}/doc#work"

    return publish


def describe(publish, text):
    source, work = publish(text)
    return source.describe([work])[work]


def follow(fetched, *predicates):
    nodes = fetched.outgoing[predicates[0]]
    for predicate in predicates[1:]:
        nodes = [term for node in nodes for term in fetched.helpers.get(node, {}).get(predicate, ())]
    return sorted(term.partition("^^")[0].strip('"') for term in nodes)


def test_blank_nodes_and_lists_come_with_their_entity(publish):
    work = describe(publish, WORK)
    assert follow(work, EX + "made", EX + "when", EX + "year") == ["1903"]
    assert follow(work, EX + "size", EX + "cm") == ["30", "40"]
    assert follow(work, EX + "authors", *[blank_nodes.REST] * 6, FIRST, EX + "name") == ["G"]
    assert (len(work.helpers), work.truncated) == (13, False)


def test_labels_change_with_the_content_and_only_then(publish):
    first, again = describe(publish, WORK), describe(publish, WORK)
    assert (first.outgoing, first.helpers) == (again.outgoing, again.helpers)
    assert describe(publish, WORK.replace("1903", "1904")).outgoing != first.outgoing


def test_named_helpers_come_with_their_blank_nodes(publish):
    source, work = publish(WORK)
    frame = work.replace("#work", "#frame")
    found = source.describe_nodes([frame, work + "-unknown"])
    (size,) = found[frame][EX + "size"]
    assert found[size][EX + "cm"][0].startswith('"50"')
    assert found[work + "-unknown"] == {}


@pytest.mark.parametrize(
    ("text", "nodes", "truncated"),
    [
        ("<#work> :p _:a . _:a :p _:b ; :n 1 . _:b :p _:a, <#work> .", 2, False),
        ("<#work> :p " + "[ :p " * 30 + "1" + " ]" * 30 + " .", blank_nodes.MAX_DEPTH, True),
        ("<#work> :p [ :q " + ", ".join(f"[ :n {number} ]" for number in range(60)) + " ] .", 1, True),
        ("<#work> :p (" + " 0" * 40 + " ) .", 40, False),
        ("<#work> :p [] .", 0, False),
    ],
    ids=["cyclic", "deep", "wide", "list of equals", "empty"],
)
def test_bounds(publish, monkeypatch, text, nodes, truncated):
    monkeypatch.setattr(blank_nodes, "MAX_NODES", 50)
    work = describe(publish, text)
    assert (len(work.helpers), work.truncated) == (nodes, truncated)


def test_a_level_past_the_row_cap_is_left_out_and_a_fault_is_tried_later(serve):
    wide = ", ".join(f"[ :n {number} ]" for number in range(15))
    server = serve(engine := Sparql(f"{PREFIXES} :work :p [ :q {wide} ] . :other :p [ :q [ :n 1 ] ] .", cap=20))
    source = SparqlSource(Endpoint(Web(AddressGuard([server.host])), server.url), 100)
    work, other = source.describe([EX + "work", EX + "other"]).values()
    assert [(len(found.helpers), found.truncated) for found in (work, other)] == [(1, True), (2, False)]
    server.answer = lambda request: Reply(status=500) if "isBlank" in request.query else engine(request)
    assert isinstance(source.describe([EX + "other"])[EX + "other"], TryLater)


TRIPLES = st.tuples(st.integers(0, 5), st.sampled_from(["p", blank_nodes.REST]), st.integers(0, 8))


@given(st.sets(TRIPLES), st.integers())
def test_labels_do_not_depend_on_the_servers(triples, seed):
    def relabelled(names, triples):
        terms = ["root", *(f"_:{name}" for name in names), "a:6", "a:7", '"8"']
        document = {}
        for subject, predicate, value in triples:
            document.setdefault(terms[subject], {}).setdefault(predicate, []).append(terms[value])
        return blank_nodes.relabel("root", blank_nodes.closure(document.get("root", {}), document))

    chance = random.Random(seed)
    shuffled = chance.sample(sorted(triples), len(triples))
    assert relabelled("abcde", sorted(triples)) == relabelled(chance.sample("vwxyz", 5), shuffled)
