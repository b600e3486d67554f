import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.linking.search import search
from models.linking.weights import shipped
from tests.support.graphs import EX

BASE = """:KO rdfs:label "Coca-Cola Company (The)" . :MSFT rdfs:label "Microsoft" .
:JPM rdfs:label "JPMorgan Chase" .
:MCK rdfs:label "McKesson Corporation" . :c rdfs:label "C" . :cpp rdfs:label "C++" .
:Q72 rdfs:label "Zürich"@de, "Zurigo"@it ; skos:altLabel "Limmatstadt" . :c12 rdfs:label "Corvane 12" ."""


@pytest.fixture(scope="module")
def find(base_of):
    base = base_of(BASE)
    return lambda name: [found.entry.iri.removeprefix(EX) for found in search([name], [""], base, shipped())[0]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Coca Cola", ["KO"]),
        ("Microsoft Corporation", ["MSFT"]),
        ("JP Morgan", ["JPM"]),
        ("Acme Corporation", []),
        ("zurich", ["Q72"]),
        ("Zurigo", ["Q72"]),
        ("Limatstadt", ["Q72"]),
        ("q72", ["Q72"]),
        ("C++", ["cpp"]),
        ("C", ["c"]),
        ("?!", []),
    ],
)
def test_names_aliases_and_identifiers(find, name, expected):
    assert find(name) == expected


@given(st.integers(0, 8), st.sampled_from(["add", "drop", "change", "swap"]))
def test_any_one_typo_is_forgiven(find, place, kind):
    head, letter, tail = "Microsoft"[:place], "Microsoft"[place], "Microsoft"[place + 1 :]
    rest = {"add": f"x{letter}{tail}", "drop": tail, "change": f"x{tail}", "swap": tail[:1] + letter + tail[1:]}
    assert find(head + rest[kind]) == ["MSFT"]
