import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.matching_sets import to_network
from models.graph.vocabulary import expand
from models.matching import Decisions
from tests.support.matching import (
    LABEL,
    SAME_AS,
    TYPE,
    A,
    B,
    accepted,
    aligned,
    labelled,
    made_up,
    match,
    matched,
    themselves,
)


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
    found = match(first, second)
    assert [pair[:3] for pair in found if pair.uri == A + "0"] == [(A + "0", B + "0", 1.0)]


def test_many_keeps_duplicates_of_either_graph():
    x, y, z = made_up(3)
    found = matched(labelled(A, [x, x, y, z]), labelled(B, [x, y, y, z]), many=True)
    assert found == {("0", "0"), ("1", "0"), ("2", "1"), ("2", "2"), ("3", "3")}


def test_numbers_and_directions_decide():
    first = ["Sector 4", "Sector 6", "Tarnwick North", "Brenmoor", "Sector 9", "Vitamin A"]
    second = ["Sector IV", "Sector VI", "Tarnwick South", "Brenmoor", "Sector XI", "Vitamin C"]
    assert matched(labelled(A, first), labelled(B, second)) == {("0", "0"), ("1", "1"), ("3", "3")}


def test_graphs_with_nothing_in_common_give_no_pairs():
    given_names, surnames = made_up(12), made_up(12, 1)
    people = [f"{given_name} {surname}" for given_name in given_names for surname in surnames]
    random.Random(0).shuffle(people)
    assert matched(labelled(A, people[:72]), labelled(B, people[72:])) == set()


def test_what_a_field_is_worth_is_learned_from_the_graphs():
    """Sixty papers are in both graphs. Twenty more have a reprint in the other, of which only the year differs."""
    generator, words = random.Random(0), made_up(40)
    first, second = [], []
    for number in range(80):
        title, year = " ".join(generator.sample(words, 4)), generator.randrange(1950, 1990)
        first += [(f"{A}{number}", A + "title", f'"{title}"'), (f"{A}{number}", A + "year", f'"{year}"')]
        copies = [(number, year)] if number < 60 else []
        for name, printed in (*copies, (f"reprint{number}", year + 31)):
            second += [(f"{B}{name}", B + "heading", f'"{title}"'), (f"{B}{name}", B + "date", f'"{printed}"')]
    found = match(first, second)
    confidences = {(pair.uri.removeprefix(A), pair.match.removeprefix(B)): pair.confidence for pair in found}
    assert accepted(found) >= themselves(60)
    reprints = [confidences[str(number), f"reprint{number}"] for number in range(60, 80)]
    assert max(reprints) + 0.1 < min(confidences[pair] for pair in themselves(60))


def test_a_slip_of_the_keyboard_is_forgiven_and_another_word_is_not():
    first = ["Jon Smith", "Harbour Cafe", "Mary Jones", "Brenmoor Weaving Guild", "Lake Tarn", "Iran"]
    second = ["John Smith", "Harbor Café", "Mary Brown", "Brenmoor Waeving Guild", "Lake Varn", "Iraq"]
    assert matched(labelled(A, first), labelled(B, second)) == {("0", "0"), ("1", "1"), ("3", "3")}


def test_namesakes_are_told_apart_by_their_classes_and_their_neighbours_names():
    names = made_up(40)
    first, second = (
        labelled(space, [*names, "Solaris", "Solaris"])
        + [(f"{space}{n}", TYPE, space + kinds[(n + (n >= 40 and space == B)) % 2]) for n in range(42)]
        for space, kinds in ((A, ["Book", "Film"]), (B, ["Novel", "Movie"]))
    )
    first += [(A + "decatur", LABEL, '"Decatur, Alabama"')]
    for town, state in (("d1", "Georgia"), ("d2", "Alabama")):
        second += [(B + town, LABEL, '"Decatur"'), (B + town, B + "in", B + state), (B + state, LABEL, f'"{state}"')]
    assert matched(first, second) == themselves(40) | {("40", "41"), ("41", "40"), ("decatur", "d2")}


def graphs(space):
    nodes = st.sampled_from([f"{space}{name}" for name in ("x", "y", "Z", "p")] + ["_:a", "_:b", "http://c.example/z"])
    schema = ("rdfs:subClassOf", "rdfs:domain", "rdfs:range", "owl:unionOf", "rdf:rest", "rdf:first")
    predicates = st.sampled_from([LABEL, TYPE, SAME_AS, space + "p", *map(expand, schema)])
    values = nodes | st.sampled_from(['""', '"red fox"', '"fox"@en', '"/"', expand("owl:Class")])
    return st.lists(st.tuples(nodes, predicates, values), max_size=12, unique=True)


@settings(deadline=None, derandomize=True, max_examples=40)
@given(graphs(A), graphs(B))
def test_any_graphs_give_the_same_pairs_in_any_order(first, second):
    assert to_network(first).edges.tolist() == np.unique(to_network(first + first).edges, axis=0).tolist()
    for method in (matched, aligned):
        assert method(first, second) == method(first[::-1], second[::-1])


def test_a_rejected_pair_frees_its_entities_and_an_accepted_one_binds_them():
    first, second = labelled(A, ["Brenmoor", "Velmora"]), labelled(B, ["Brenmoor", "Velmora", "Quill Press"])
    assert matched(first, second, decisions=Decisions(rejected=[(B + "0", A + "0")])) == {("1", "1")}
    assert matched(first, second, decisions=Decisions(accepted=[(A + "0", B + "2")])) == {("0", "2"), ("1", "1")}
    with_both = matched(first, second, many=True, decisions=Decisions(accepted=[(A + "0", B + "2")]))
    assert with_both == {("0", "0"), ("0", "2"), ("1", "1")}


def test_a_decision_overrules_what_the_graphs_state():
    first, second = labelled(A, ["Brenmoor"]), labelled(B, ["Brenmoor"])
    apart, pair = [*first, (A + "0", expand("owl:differentFrom"), B + "0")], [(A + "0", B + "0")]
    assert matched(apart, second) == set()
    assert matched(apart, second, decisions=Decisions(accepted=pair)) == themselves(1)
    assert matched([*first, (A + "0", SAME_AS, B + "0")], second, decisions=Decisions(rejected=pair)) == set()
