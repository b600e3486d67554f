import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.matching.markers import contradict, with_digits
from models.matching.names import Context, name_similarity, to_name


def similarity(first, second, implied=frozenset()):
    return name_similarity(to_name(first), to_name(second), (Context({}, implied),) * 2, True, None).score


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
    assert similarity(name, nearer) > similarity(name, further)


def test_a_word_that_ancestors_imply_costs_less():
    assert similarity("Tanker", "ShipTanker", {"ship"}) > similarity("Tanker", "ShipTanker")


@settings(deadline=None, derandomize=True)
@given(st.text(max_size=20), st.text("ab _/Aof", max_size=20))
def test_similarity_is_symmetric_and_bounded(a, b):
    assert 0 <= similarity(a, b) == pytest.approx(similarity(b, a))
    assert similarity(a, b) <= similarity(a, a) == 1


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("sector 4", "sector vi", True),
        ("henry viii", "henry 8th", False),
        ("second army", "3rd army", True),
        ("rhein nord", "rhein sud", True),
        ("northern cape", "north cape", False),
        ("ferrous metals", "non ferrous metals", True),
        ("organic chemistry", "inorganic chemistry", True),
        ("import duty", "export duty", True),
        ("rocky", "rocky 2", False),
        ("pack of 1 500", "pack of 1500", False),
    ],
)
def test_contradictions(first, second, expected):
    first, second = with_digits(first.split()), with_digits(second.split())
    assert contradict(first, second) == contradict(second, first) == expected
