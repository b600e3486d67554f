from pathlib import Path

from benchmarks.matching_sets import to_network
from models.matching import Decisions
from models.matching.duplicates import find_duplicates
from tests.support.matching import LABEL, SAME_AS, TYPE, A, labelled
from workers.graph.table_graphs import table_triples
from workers.inputs.tables import read_table

ROWS = [
    ("Harbour View Nursery", "12 Quay Street", "555 0141"),
    ("Harbour View Nursery Ltd", "12 Quay St", "555 0141"),
    ("HARBOUR VIEW NURSERY", "12 Quay Street", ""),
    ("Little Acorns", "4 Mill Lane", "555 0199"),
    ("Sunflower House North", "80 Ring Road", "555 0170"),
    ("Sunflower House South", "80 Ring Road", "555 0170"),
]
TABLE = [
    (f"{A}{number}", predicate, f'"{value}"')
    for number, row in enumerate(ROWS)
    for predicate, value in zip((LABEL, A + "address", A + "phone"), row, strict=True)
    if value
]


def duplicates(triples, **options):
    return {(found.uri[-1], found.match[-1]) for found in find_duplicates(to_network(triples), **options)}


def test_each_duplicate_is_matched_to_the_fullest_member_of_its_group():
    assert duplicates(TABLE) == duplicates(TABLE[::-1]) == {("1", "0"), ("2", "0")}


def test_a_rejected_pair_shares_no_group_and_a_stated_one_does():
    assert duplicates(TABLE, decisions=Decisions(rejected=[(A + "1", A + "0")])) == {("2", "0")}
    assert ("4", "3") in duplicates([*TABLE, (A + "3", SAME_AS, A + "4")])


def test_namesakes_of_other_classes_or_linked_to_each_other_are_distinct():
    namesakes = labelled(A, ["Solaris", "Solaris", "Stalker"])
    assert duplicates(namesakes) == {("1", "0")}
    assert duplicates([*namesakes, (A + "0", TYPE, A + "Book"), (A + "1", TYPE, A + "Film")]) == set()
    assert duplicates([*namesakes, (A + "1", A + "basedOn", A + "0")]) == set()


def test_a_group_larger_than_a_block_and_a_graph_without_values():
    assert len(find_duplicates(to_network(labelled(A, ["Untitled"] * 450)))) >= 448
    assert find_duplicates(to_network([(A + "1", A + "next", A + "2")])) == []


def test_a_small_table_with_slips_and_gaps():
    with (Path(__file__).parents[3] / "examples/observatories.csv").open(encoding="utf-8") as lines:
        found = find_duplicates(to_network(table_triples("t", read_table(lines, print))))
    assert {(pair.uri[-2:], pair.match[-2:]) for pair in found} == {("21", "10"), ("22", "18")}
