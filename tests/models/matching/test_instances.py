import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.graph.network import Network
from models.graph.profile import GraphProfile
from models.graph.vocabulary import Vocabulary, expand
from models.matching.instances import match_instances
from models.matching.names import Setting, name_likeness, to_name
from models.matching.ontologies import align_ontologies

A, B = "http://a.example/", "http://b.example/"
LABEL, TYPE, SAME_AS = expand("rdfs:label"), expand("rdf:type"), expand("owl:sameAs")


def network(triples):
    outgoing = {}
    for subject, predicate, value in triples:
        outgoing.setdefault(subject, {}).setdefault(predicate, []).append(value)
    return Network(GraphProfile(Vocabulary(), "en"), outgoing)


def accepted(matches):
    return {(each.uri.removeprefix(A), each.match.removeprefix(B)) for each in matches if each.accepted}


def matched(first, second, **options):
    return accepted(match_instances((network(first), network(second)), (None, None), **options))


def aligned(first, second):
    return accepted(align_ontologies((network(first), network(second))))


def made_up(count, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices("abcdefghiklmnoprstu", k=8)) for _ in range(count)]


def labelled(space, names):
    return [(f"{space}{n}", LABEL, f'"{name}"') for n, name in enumerate(names)]


def themselves(count):
    return {(str(n), str(n)) for n in range(count)}


def likeness(a, b, implied=frozenset()):
    return name_likeness(to_name(a), to_name(b), (Setting({}, implied),) * 2, True, None)


def test_a_long_note_does_not_drown_a_title():
    titles, notes = ([" ".join(made_up(length, length + n)) for n in range(10)] for length in (4, 60))
    first, second = (
        [
            (f"{space}{n}", space + field, f'"{text}"')
            for n in range(10)
            for field, text in (("title", titles[n]), ("number", f"{n} 47{n}1"), ("note", notes[(n + shift) % 10]))
        ]
        for space, shift in ((A, 0), (B, 1))
    )
    assert matched(first, second) == themselves(10)


def test_blank_nodes_tell_namesakes_apart():
    towns = made_up(4)
    first = [(f"{A}{n}", A + "address", f"_:{n}") for n in range(4)]
    first += [(f"_:{n}", A + "town", f'"{town}"') for n, town in enumerate(towns)]
    second = [(f"{B}{3 - n}", B + "town", f'"{town}"') for n, town in enumerate(towns)]
    names = ["John Smith"] * 4
    assert matched(first + labelled(A, names), second + labelled(B, names)) == {(str(n), str(3 - n)) for n in range(4)}


def test_a_common_class_and_surname_make_no_pair():
    shared, surnames = [f"{a} {b}" for a, b in zip(made_up(20), made_up(20, 1), strict=True)], made_up(20, 2)
    first, second = (
        labelled(space, shared + [f"{a} {a[::-1]} {b}" for a, b in zip(made_up(20, seed), surnames, strict=True)])
        + [(f"{space}{n}", TYPE, expand("schema:Person")) for n in range(40)]
        for space, seed in ((A, 3), (B, 4))
    )
    assert matched(first, second) == themselves(20)


def test_matches_spread_for_as_long_as_they_find_more():
    first, second = (
        labelled(space, ["Source", *made_up(15, seed)])
        + [(f"{space}{n}", A + "next", f"{space}{n + 1}") for n in range(15)]
        for space, seed in ((A, 1), (B, 2))
    )
    assert matched(first, second) == themselves(16)


def test_links_to_one_entity_of_a_third_graph_are_a_match():
    first, second = (
        [*labelled(space, [name]), (space + "0", SAME_AS, "http://c.example/7")]
        for space, name in ((A, "Mark Twain"), (B, "Samuel Clemens"))
    )
    found = match_instances((network(first), network(second)), (None, None))
    assert [each[:3] for each in found if each.uri == A + "0"] == [(A + "0", B + "0", 1.0)]


def test_many_keeps_duplicates_of_either_graph():
    x, y, z = made_up(3)
    found = matched(labelled(A, [x, x, y, z]), labelled(B, [x, y, y, z]), many=True)
    assert found == {("0", "0"), ("1", "0"), ("2", "1"), ("2", "2"), ("3", "3")}


@pytest.mark.parametrize(
    ("name", "nearer", "further"),
    [
        ("InsurancePolicy", "policy_of_insurance", "PolicyHolder"),
        ("VIN", "vehicleIdentificationNumber", "vine"),
        ("Organisation", "Organization", "Organiser"),
        ("Fee", "LateFee", "FeeSchedule"),
        ("hasOwner", "owner", "ownerOf"),
        ("email", "E-mail", "mailbox"),
    ],
)
def test_names(name, nearer, further):
    assert likeness(name, nearer) > likeness(name, further)


def test_a_word_that_ancestors_imply_costs_less():
    assert likeness("Tanker", "ShipTanker", {"ship"}) > likeness("Tanker", "ShipTanker")


@settings(deadline=None, derandomize=True)
@given(st.text(max_size=20), st.text("ab _/Aof", max_size=20))
def test_likeness_is_symmetric_and_bounded(a, b):
    assert 0 <= likeness(a, b) == pytest.approx(likeness(b, a))
    assert likeness(a, b) <= likeness(a, a) == 1


def design(space, classes, properties):
    return [(space + name, TYPE, expand("owl:Class")) for name in classes.split()] + [
        triple
        for name, kind, domain in map(str.split, properties)
        for triple in (
            (space + name, TYPE, expand(f"owl:{kind}Property")),
            (space + name, expand("rdfs:domain"), space + domain),
        )
    ]


def test_independent_designs_pair_properties_of_either_kind_whose_domains_agree():
    first = design(A, "Ship Port Cargo", ["flag Datatype Ship", "name Datatype Port", "draught Datatype Ship"])
    second = design(B, "ship Port Pilot", ["hasFlag Object ship", "name Datatype Pilot", "berths Datatype Port"])
    assert aligned(first, second) == {("Ship", "ship"), ("Port", "Port"), ("flag", "hasFlag")}


def test_independent_designs_use_aliases_and_instances():
    first = design(A, "Ship Port Cargo", ["draught Datatype Ship"])
    second = design(B, "Vessel Harbour Pilot", ["licence Datatype Pilot"])
    second.append((B + "Vessel", expand("skos:altLabel"), '"ship"'))
    for triples, space, kind in ((first, A, "Port"), (second, B, "Harbour")):
        triples += labelled(space, made_up(5)) + [(f"{space}{n}", TYPE, space + kind) for n in range(5)]
    assert aligned(first, second) == {("Ship", "Vessel"), ("Port", "Harbour")}


def graphs(space):
    nodes = st.sampled_from([f"{space}{name}" for name in ("x", "y", "Z", "p")] + ["_:a", "_:b", "http://c.example/z"])
    schema = ("rdfs:subClassOf", "rdfs:domain", "rdfs:range", "owl:unionOf", "rdf:rest", "rdf:first")
    predicates = st.sampled_from([LABEL, TYPE, SAME_AS, space + "p", *map(expand, schema)])
    values = nodes | st.sampled_from(['""', '"red fox"', '"fox"@en', '"/"', expand("owl:Class")])
    return st.lists(st.tuples(nodes, predicates, values), max_size=12, unique=True)


@settings(deadline=None, derandomize=True, max_examples=40)
@given(graphs(A), graphs(B))
def test_any_graphs_give_the_same_pairs_in_any_order(first, second):
    assert network(first).edges.tolist() == np.unique(network(first + first).edges, axis=0).tolist()
    for method in (matched, aligned):
        assert method(first, second) == method(first[::-1], second[::-1])
