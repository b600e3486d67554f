import pytest

from models.graph.vocabulary import expand
from models.matching.concepts import name_key
from tests.support.matching import TYPE, A, B, aligned, match, matched, themselves


def thesaurus(space, *concepts):
    """Each concept is its preferred label and its alternative ones. All are narrower than the first."""
    triples = []
    for number, (preferred, *others) in enumerate(concept.split("|") for concept in concepts):
        iri = f"{space}{number}"
        triples += [(iri, TYPE, expand("skos:Concept")), (iri, expand("skos:prefLabel"), f'"{preferred}"@en')]
        triples += [(iri, expand("skos:altLabel"), f'"{label}"@en') for label in others]
        triples += [(iri, expand("skos:broader"), space + "0")] if number else []
    return triples


@pytest.mark.parametrize("pair", [matched, aligned])
def test_neighbours_do_not_carry_concepts_whose_names_differ(pair):
    first = thesaurus(A, "Africa", "Angola", "Monetary policy", "Labour markets")
    second = thesaurus(B, "Africa", "Zaire", "Monetary policy", "Labor market")
    assert pair(first, second) == themselves(4) - {("1", "1")}
    assert {found.kind for found in match(first, second)} == {"concept"}


def test_an_alternative_label_needs_support():
    first = thesaurus(A, "Work", "Museum equipment|Display cases", "Arab countries|Arab states")
    second = thesaurus(B, "Things", "Display cases", "Arab states|Arab countries")
    assert matched(first, second) == {("2", "2")}


def test_one_word_in_two_languages_is_no_match():
    german = [(iri, predicate, value.replace("@en", "@de")) for iri, predicate, value in thesaurus(B, "Gift")]
    assert matched(thesaurus(A, "Gift"), german) == set()


def test_names_that_are_one_and_names_that_are_not():
    assert name_key("Economics of education") == name_key("education economics")
    assert name_key("Cost-benefit analysis") == name_key("Cost benefit analysis")
    assert name_key("Research policy") != name_key("Policy research")
    assert name_key("Type 1 2") != name_key("Type 12")
