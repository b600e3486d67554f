"""An editor's judgement, for vocabularies that the ranker was not trained on.

It needs no labels. It draws on the standards, on the words of predicates, and on what the graph shows of itself.
"""

import functools
from itertools import pairwise

import numpy as np

from models.arrays import Floats, Ints, ranks_in_runs
from models.graph import lexicon, paths
from models.graph.facts import Facts
from models.graph.frequencies import mention_keys, uniformity_keys
from models.graph.profile import Relation
from models.graph.vocabulary import Role, Vocabulary
from models.graph.wording import words_of
from models.summaries.summarizer import Evidence
from models.summaries.values import Kind

# Factors on a fact's odds. Chosen by reading cards of the graphs in `benchmarks.cards`, with ESBM 1.2 as a check.
MAIN_FACT = 3.0
"""Who made a thing, or what it is a kind or part of."""
KEY_FACT = 2.0
BY_ROLE = {Role.LABEL: 2.0, Role.ALIAS: 0.25, Role.CATEGORY: 1.0}
MENTION_BONUS = 2.0
"""A predicate whose values the texts always mention gains this many times its odds."""
UNIFORM_LOSS = 0.9
"""A value that everything with its predicate has loses this share of its odds."""
DETOUR = 0.7
"""For each step of a path that no standard names, past the first."""
UNREADABLE = 0.5
REPEAT = 0.5
"""For each further value under one label."""
INCOMING = 0.5
UNMENTIONED = 0.3
"""For a value that the entity's text passes over, although it mentions another of the same predicate."""

TOP_SCORE = 0.99
KEY_FACT_STEP = 0.005
BELOW_KEY_FACTS = 0.8
MAX_COMPARED_VALUES = 50


def prior_odds(facts: Facts, evidence: Evidence) -> dict[str, Floats]:
    """For each row, factors on its odds of being picked, under what `show --explain` calls them."""
    by_words = [
        _odds_by_words(relation, label) * _odds_by_path(relation, facts.profile.vocabulary)
        for relation, label in zip(facts.relations, facts.relation_labels, strict=True)
    ]
    is_unreadable = np.isin(evidence.values.kinds, (Kind.PAGE, Kind.IMAGE, Kind.CODE, Kind.OPAQUE))
    return {
        "its predicate": np.array(by_words)[facts.relation],
        "the kind of value": np.where(is_unreadable, UNREADABLE, 1.0)[facts.value],
        "what the graph's texts mention": 1
        + MENTION_BONUS * evidence.frequencies.of(mention_keys(facts))[facts.relation],
        "how many others have the value": 1 - UNIFORM_LOSS * evidence.frequencies.of(uniformity_keys(facts)) ** 2,
    }


@functools.lru_cache(maxsize=20_000)
def _odds_by_words(relation: Relation, label: str) -> float:
    if relation.incoming:
        return 1.0
    if relation.role in BY_ROLE:
        return BY_ROLE[relation.role]
    # The graph's label may be in another language, and the IRI may be a mere number.
    steps = paths.steps_of(relation.predicate)
    names = [label.lower(), words_of(steps[-1].predicate), *(words_of(step.predicate) for step in steps if step.roles)]
    if any(lexicon.MAKER.search(name) or lexicon.PARENT.search(name) for name in names):
        return MAIN_FACT
    return KEY_FACT if any(map(lexicon.KEY_FACT.search, names)) else 1.0


def _odds_by_path(relation: Relation, vocabulary: Vocabulary) -> float:
    is_named = paths.without_notes(relation.predicate) in vocabulary.standards.labels
    return 1.0 if is_named else DETOUR ** (len(paths.steps_of(relation.predicate)) - 1)


def raise_key_facts(facts: Facts, evidence: Evidence, scores: Floats) -> Floats:
    """Lift the best named value of each path that a standard lists to the top, in the standard's order."""
    key_facts = facts.profile.vocabulary.standards.key_facts
    places, standards = np.full((2, len(facts.relations)), -1)
    for number, relation in enumerate(facts.relations):
        kinds = (kind for step in paths.steps_of(relation.predicate) for kind in step.kinds)
        listed = [key_facts[name] for name in (paths.without_notes(relation.predicate), *kinds) if name in key_facts]
        if listed and not relation.incoming:
            places[number], standards[number] = min(listed)
    rows = np.flatnonzero((places[facts.relation] >= 0) & (evidence.values.kinds[facts.value] != Kind.OPAQUE))
    if not len(rows):
        return scores
    # Graphs of every kind borrow the predicates for aliases, so those alone make no record of their standard.
    records = facts.entity[rows] * len(key_facts) + standards[facts.relation[rows]]
    rows = rows[np.isin(records, records[~facts.has_role(Role.ALIAS)[rows]])]
    place = places[facts.relation[rows]]
    # An author, an editor and a translator share one path, and only the best of them is lifted.
    is_best = _places(facts.entity[rows] * len(key_facts) + place, scores[rows]) == 0
    raised = np.where(np.isin(facts.entity, facts.entity[rows]), scores * BELOW_KEY_FACTS, scores)
    raised[rows[is_best]] = TOP_SCORE - KEY_FACT_STEP * place[is_best]
    return raised


def diversify(facts: Facts, evidence: Evidence, scores: Floats) -> Floats:
    """Adapt scores to a card with a heading, which counts the values that it leaves out."""
    is_incoming = facts.where_relation(lambda relation: relation.incoming)
    is_mentioned = evidence.values.mentions >= 0
    is_passed_over = ~is_mentioned & (np.bincount(facts.run_numbers, is_mentioned)[facts.run_numbers] > 0)
    places = _places(facts.label_groups, scores)
    factors = np.where(is_incoming, INCOMING, 1.0) * np.where(is_passed_over & (places > 0), UNMENTIONED, 1.0)
    diverse: Floats = scores * REPEAT**places * factors
    return diverse


def _places(groups: Ints, scores: Floats) -> Ints:
    """Each row's place by score in its group. The groups need not be sorted."""
    order = np.argsort(groups, kind="stable")
    starts = np.append(np.flatnonzero(np.diff(groups[order], prepend=-1)), len(groups))
    places = np.empty(len(groups), np.int64)
    places[order] = ranks_in_runs(starts, -scores[order])
    return places


def prefer_borne_out_values(facts: Facts, evidence: Evidence, scores: Floats, trust: Floats) -> Floats:
    """Deal out the scores of each relation's values anew, so that the value that stands for them all is typical.

    The first of a list comes first. Then come those that the entity's text mentions, the earliest first, then those
    that its other facts repeat, and then the rest: by their scores where the ranker has `trust`, and else by how
    common they are in the graph, and by φ.
    """
    positions = np.zeros(len(scores), np.int64)
    has_trails = np.array([bool(description.trails) for description in facts.descriptions], bool)
    for row in np.flatnonzero(has_trails[facts.entity] & (facts.run_sizes > 1)).tolist():
        trail = facts.trail(row)
        positions[row] = trail.position if trail else 0
    mentions = np.where(evidence.values.mentions < 0, np.inf, evidence.values.mentions)
    is_nameless = ((evidence.values.kinds == Kind.OPAQUE) | evidence.values.has_notation)[facts.value]
    merit = np.where(trust > 0, scores, evidence.frequencies.of(facts.node_keys)[facts.value])
    criteria = (positions, is_nameless, mentions, -_support(facts, evidence), -merit, -evidence.phi)
    places = ranks_in_runs(facts.run_starts, *criteria)
    firsts, best_first = facts.run_starts[facts.run_numbers], np.empty_like(scores)
    best_first[firsts + ranks_in_runs(facts.run_starts, -scores)] = scores
    # The commonest class or category is the least telling, so these keep their order.
    is_class = facts.has_role(Role.TYPE) | facts.has_role(Role.CATEGORY)
    return np.where(is_class, scores, best_first[firsts + places])


def _support(facts: Facts, evidence: Evidence) -> Ints:
    """For each of several values, how many of the entity's other values contain its name."""
    texts, values = evidence.values.texts, facts.value.tolist()
    is_link = facts.where_relation(
        lambda relation: not relation.incoming and relation.role not in (Role.TYPE, Role.CATEGORY)
    )
    is_link &= facts.node_keys[facts.value] != 0
    rows = np.flatnonzero(is_link & (facts.run_sizes > 1) & (facts.run_sizes <= MAX_COMPARED_VALUES))
    support = np.zeros(len(values), np.int64)
    bounds = np.searchsorted(rows, facts.starts).tolist()
    for (start, end), (first, last) in zip(pairwise(facts.starts.tolist()), pairwise(bounds), strict=True):
        if first < last:
            everything = "\n".join([texts[value] for value in values[start:end]])
            support[rows[first:last]] = [everything.count(texts[values[row]]) for row in rows[first:last].tolist()]
    return support
