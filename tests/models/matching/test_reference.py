import numpy as np
import pytest

from benchmarks.graphs import MemoryGraph
from models.graph.network import Network
from models.matching.reference import combine_votes, index_reference

A, B = "http://a.example/", "http://b.example/"


def match_of_ours(ours, theirs, same):
    source, target = (
        MemoryGraph([tuple(base + term for term in triple.split()) for triple in triples])
        for base, triples in ((A, ours), (B, theirs))
    )
    stated = {A + own: [B + other] for own, other in same.items()}
    reference = index_reference(Network(target.profile, target.outgoing), stated)
    return reference.best(reference.find(source.facts([A + "甲"])))[0][0].removeprefix(B)


@pytest.mark.parametrize(("predicate", "match"), [("mayorOf", "ann"), ("playsIn", "bob")])
def test_the_relation_tells_candidates_with_the_same_neighbours_apart(predicate, match):
    assert match_of_ours([f"甲 {predicate} 城"], ["ann mayorOf town", "bob playsIn town"], {"城": "town"}) == match


@pytest.mark.parametrize(("taken", "match"), [("ann", "bob"), ("bob", "ann")])
def test_a_candidate_that_has_a_partner_comes_second(taken, match):
    assert match_of_ours(["甲 in 城"], ["ann in town", "bob in town"], {"城": "town", "乙": taken}) == match


def test_no_vote_leaves_the_classifier_alone():
    probabilities = np.array([[0.7, 0.2, 0.1]] * 2)
    mixed = combine_votes(probabilities, np.array([[0, 0, 0], [0, 0.9, 0]]), link_wins=False)
    assert mixed[0] == pytest.approx(probabilities[0])
    assert mixed[1].argmax() == 1
