"""The types step: what the graph asserts of an entity, what users have decided, and what the typer adds."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from api_client.predictions import PREDICTED_ORIGINS
from models.arrays import Flags
from models.graph.description import Description
from models.graph.facts import Facts, tabulate
from models.graph.profile import ancestors
from models.matching.reference import ACCEPTED_FROM, Candidates, combine_votes
from models.topics.bags import BagBuilder
from models.types.classes import Types
from models.types.evidence import find_evidence
from models.types.features import extract_features
from models.types.model import Estimate, Typer, Verdict
from models.types.novelty import Coverage
from workers.config.recipe import Recipe
from workers.db.views import Record
from workers.enrichment.store.results import TypeRow
from workers.graph.reading import Graph
from workers.review.store import Decision
from workers.training.models import Models


class _Given(NamedTuple):
    """What is settled about an entity's types before the typer is asked."""

    asserted: Types
    accepted: Types = ()
    excluded: Types = ()

    @classmethod
    def of(cls, iri: str, asserted: Types, decisions: Iterable[Decision], typer: Typer) -> "_Given":
        decided = {decision.other: decision.accepted for decision in decisions if decision.kind == "type"}
        if iri in asserted or iri in typer.classes.numbers:
            decided[iri] = False  # no entity is its own type
        if not decided:
            return cls(asserted)
        return cls(
            asserted=tuple(type_iri for type_iri in asserted if type_iri not in decided),
            accepted=tuple(type_iri for type_iri, accepted in decided.items() if accepted),
            excluded=tuple(type_iri for type_iri, accepted in decided.items() if not accepted),
        )


class _Hierarchy:
    """The labels and superclasses of a batch's given classes and of the typer's."""

    def __init__(self, graph: Graph, given: Iterable[_Given], typer: Typer) -> None:
        classes = {iri for types in given for iri in types.asserted + types.accepted}.union(typer.classes.iris)
        self._nodes = graph.nodes(graph.with_superclasses(classes))
        self._labels = {iri: graph.profile.class_label(iri, self._nodes[iri]) for iri in classes}
        self.above = {iri: ancestors(iri, self._nodes) for iri in classes}
        for iri, numbers in zip(typer.classes.iris, typer.classes.above, strict=True):
            self.above[iri].update(typer.classes.iris[number] for number in numbers)

    def rows(self, iris: Iterable[str], confidence: float, origin: str) -> list[TypeRow]:
        """Make rows with the deepest class first, and without those that were forgotten."""
        shown = sorted(iri for iri in set(iris) if not self._nodes[iri].hidden)
        shown.sort(key=lambda iri: -len(self.above[iri]))
        return [TypeRow(iri, self._labels[iri], confidence, origin) for iri in shown]

    def given_rows(self, given: _Given) -> list[TypeRow]:
        return self.rows(given.accepted, 1.0, "accepted") + self.rows(given.asserted, 1.0, "asserted")

    def closure(self, given: _Given) -> Types:
        types = given.asserted + given.accepted
        return tuple(set(types).union(*(self.above[iri] for iri in types)))


def type_entities(
    graph: Graph,
    recipe: Recipe,
    models: Models,
    facts: Facts,
    bags: BagBuilder,
    candidates: Candidates | None,
    decisions: Mapping[str, Sequence[Decision]],
) -> list[list[TypeRow]]:
    """Return each entity's types, with a predicted one last. `candidates` are its possible matches in the reference."""
    given = [
        _Given.of(record.iri, node.types, decisions.get(record.iri, ()), models.typer)
        for record, node in zip(facts.descriptions, facts.own_nodes, strict=True)
    ]
    hierarchy = _Hierarchy(graph, set(given), models.typer)
    rows = list(map(cache(hierarchy.given_rows), given))
    if not models.typer.classes.iris:
        return rows
    estimate, is_linked = _estimate(recipe, models, facts, bags, candidates)
    closures, excluded = list(map(cache(hierarchy.closure), given)), [types.excluded for types in given]
    verdicts = models.typer.judge(estimate, closures, excluded, recipe.min_confidence)
    return [
        _apply(verdict, own_rows, "linked" if linked else "predicted", hierarchy)
        for verdict, own_rows, linked in zip(verdicts, rows, is_linked.tolist(), strict=True)
    ]


def explain_types(
    graph: Graph, recipe: Recipe, models: Models, facts: Facts, bags: BagBuilder, rows: Sequence[Record]
) -> list[Record]:
    """Return the type rows of the one entity of `facts`. A predicted one gains `evidence` and `unknown_class`."""
    typer = models.typer

    def to_features(records: Sequence[Description]) -> sparse.csr_matrix:
        return _features(recipe, models, tabulate(records, graph.profile, graph.nodes), bags)

    def explained(row: Record) -> Record:
        coverage = typer.estimate(to_features(facts.descriptions), facts.entity_keys).coverage
        evidence = [found._asdict() for found in find_evidence(typer, facts, row["type"], to_features)]
        return row | {"evidence": evidence, "unknown_class": round(1 - float(coverage.known[0]), 3)}

    return [
        explained(row) if row["origin"] in PREDICTED_ORIGINS and row["type"] in typer.classes.numbers else row
        for row in rows
    ]


def _features(recipe: Recipe, models: Models, facts: Facts, bags: BagBuilder) -> sparse.csr_matrix:
    if recipe.typer == "topics":
        return sparse.csr_matrix(models.topics.fold_in(models.topics.encode(bags.bags(facts))))
    return models.typer.columns.matrix(extract_features(facts))


def _estimate(
    recipe: Recipe, models: Models, facts: Facts, bags: BagBuilder, candidates: Candidates | None
) -> tuple[Estimate, Flags]:
    """Return the estimate for the entities, and whether each one's likeliest label comes from the reference."""
    estimate = models.typer.estimate(_features(recipe, models, facts, bags), facts.entity_keys)
    count = len(facts.descriptions)
    if not (candidates and len(models.reference.table)):
        return estimate, np.zeros(count, bool)
    votes = models.reference.votes(candidates, count)
    probabilities = combine_votes(estimate.probabilities, votes, link_wins=recipe.typer == "miao")
    # A match that has one of the known classes shows that the entity has one too.
    coverage = Coverage(*(np.maximum(chance, votes.sum(axis=1)) for chance in estimate.coverage))
    return Estimate(probabilities, coverage), votes[np.arange(count), probabilities.argmax(axis=1)] >= ACCEPTED_FROM


def _apply(verdict: Verdict, given: list[TypeRow], origin: str, hierarchy: _Hierarchy) -> list[TypeRow]:
    prediction, doubt = verdict.predicted, verdict.doubted
    if prediction:
        return given + hierarchy.rows([prediction.type], prediction.confidence, origin)
    if doubt is None:
        return given
    return [
        row._replace(belief=doubt.belief, likelier=doubt.likelier)
        if row.origin == "asserted" and (doubt.type == row.type or doubt.type in hierarchy.above[row.type])
        else row
        for row in given
    ]
