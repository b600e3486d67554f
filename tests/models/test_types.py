import numpy as np
import pytest
from scipy import sparse

from benchmarks.graphs import MemoryGraph
from models.graph.network import Network
from models.graph.vocabulary import expand
from models.matching.reference import combine_votes, index_reference
from models.types.classes import Classes
from models.types.features import Block, block_of, extract
from models.types.fitting import fit_typer, linear_scorer
from models.types.model import Columns

A, B = "http://a.example/", "http://b.example/"
FLAT = Classes(["Person", "Poet", "River"], [[], [], []], np.zeros(3))
NESTED = Classes(["Person", "Poet", "River"], [[], [0], []], np.zeros(3))


def calibrated(classes, scores, labels, hedging=0.0):
    """A typer whose features are its scores."""
    matrix, keys = sparse.csr_matrix(scores), np.arange(len(labels))
    typer = fit_typer(
        classes, Columns(), matrix, keys, labels, lambda *_: linear_scorer(np.eye(3), np.zeros(3)), hedging
    )
    return lambda rows: typer.chances(sparse.csr_matrix(rows), np.full(len(rows), -1))


def test_confidence_matches_accuracy():
    chance = np.random.default_rng(0)
    labels = chance.integers(3, size=4000)
    scores = np.eye(3)[labels] + chance.normal(0, 0.7, (4000, 3))
    chances = calibrated(FLAT, scores[:2000], labels[:2000])(scores[2000:])
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.max(axis=1).mean() == pytest.approx(np.mean(chances.argmax(axis=1) == labels[2000:]), abs=0.03)


def test_a_clean_record_on_few_examples_is_no_certainty():
    few, many = (calibrated(FLAT, np.tile(np.eye(3), (n, 1)), np.tile(range(3), n))(np.eye(3)).max() for n in (3, 300))
    assert few < 0.9 < 0.99 < many


def test_a_near_tie_goes_to_the_superclass_while_examples_are_few():
    def best(examples):
        labels = np.tile(range(3), examples)
        return calibrated(NESTED, np.eye(3)[labels], labels, 0.55)(np.array([[0.9, 1, 0], [0, 1, 0]])).argmax(axis=1)

    assert best(4).tolist() == [0, 1]
    assert best(400).tolist() == [1, 1]


def test_a_link_to_itself_does_not_give_the_type_away():
    graph = MemoryGraph([(A + "x", expand("rdf:type"), A + "Poet"), (A + "x", A + "knows", A + "x")])
    assert Block.NEIGHBOUR_TYPES not in block_of(extract(graph.facts([A + "x"])).keys)


def test_features_do_not_depend_on_the_batch():
    graph = MemoryGraph(
        [
            *(
                (A + name, A + predicate, A + "z")
                for name in "xy"
                for predicate in (f"{name}Place", "bornIn", "worksAt")
            ),
            (A + "y", expand("rdfs:comment"), '"Y (born 1900) is a lyric poet from Z."'),
            (A + "z", expand("rdf:type"), A + "Town"),
        ]
    )
    alone, together = extract(graph.facts([A + "y"])), extract(graph.facts([A + "x", A + "y", A + "z"]))
    assert sorted(alone.keys) == sorted(together.keys[together.owners == 1])
    assert {Block.HEAD, Block.PREDICATE_WORDS, Block.PREDICATE_PAIRS} <= set(block_of(alone.keys))


def match_of_ours(ours, theirs, same):
    source, target = (
        MemoryGraph([tuple(base + term for term in each.split()) for each in triples])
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
    chances = np.array([[0.7, 0.2, 0.1]] * 2)
    mixed = combine_votes(chances, np.array([[0, 0, 0], [0, 0.9, 0]]), link_wins=False)
    assert mixed[0] == pytest.approx(chances[0])
    assert mixed[1].argmax() == 1
