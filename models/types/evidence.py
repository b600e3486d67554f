"""Which of an entity's facts speak for a class. Any typer can be asked: leave a fact out, and see what that costs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.graph.description import Description
from models.graph.facts import Facts
from models.graph.vocabulary import Role
from models.types.model import Typer

MAX_RELATIONS = 200
SHOWN_RELATIONS = 4
SHOWN_VALUES = 3
MIN_WEIGHT = 0.01


class Evidence(NamedTuple):
    predicate_label: str
    values: str
    weight: float
    """How much the class's lead over all others falls without these facts."""


def find_evidence(
    typer: Typer, facts: Facts, type_iri: str, to_rows: Callable[[Sequence[Description]], sparse.csr_matrix]
) -> list[Evidence]:
    """Return the strongest evidence that the one entity of `facts` has this type. `to_rows` makes rows of features."""
    (record,) = facts.descriptions
    first_rows = facts.run_starts[:-1]
    runs = np.flatnonzero(~facts.has_role(Role.TYPE)[first_rows])[:MAX_RELATIONS]
    relations = [facts.relations[number] for number in facts.relation[first_rows[runs]]]
    variants = [_without(record, relation.predicate, relation.incoming) for relation in relations]
    scores = typer.scorer.scores(to_rows([record, *variants]))
    is_under = np.zeros(typer.classes.label_count, bool)
    is_under[typer.classes.labels_under(typer.classes.numbers[type_iri])] = True
    leads = scores[:, is_under].max(axis=1) - (0 if is_under.all() else scores[:, ~is_under].max(axis=1))
    weights = leads[0] - leads[1:]
    strongest = [place for place in np.argsort(-weights)[:SHOWN_RELATIONS] if weights[place] >= MIN_WEIGHT]
    return [_describe(facts, runs[place], float(weights[place])) for place in strongest]


def _without(record: Description, predicate: str, incoming: bool) -> Description:
    links = record.incoming if incoming else record.outgoing
    others = {other: terms for other, terms in links.items() if other != predicate}
    return replace(record, incoming=others) if incoming else replace(record, outgoing=others)


def _describe(facts: Facts, run: int, weight: float) -> Evidence:
    start, end = facts.run_starts[run : run + 2]
    values = facts.value[start:end][:SHOWN_VALUES]
    shown = [facts.profile.value_label(facts.terms[value], facts.nodes[value]) for value in values]
    return Evidence(facts.relation_labels[facts.relation[start]], ", ".join(shown), round(weight, 3))
