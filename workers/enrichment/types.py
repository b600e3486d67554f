"""The types step: what the graph asserts of an entity, and what the typer makes of the rest."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from models.arrays import Flags, Floats
from models.graph.facts import Facts
from models.graph.profile import ancestors
from models.matching.reference import ACCEPTED_FROM, Candidates, combine_votes
from models.topics.bags import BagBuilder
from models.types.features import extract_features
from models.types.model import Typer, Verdict
from workers.config.recipe import Recipe
from workers.enrichment.store.results import TypeRow
from workers.graph.reading import Graph
from workers.training.models import Models


class _Hierarchy:
    """The labels and superclasses of a batch's asserted classes and of the typer's."""

    def __init__(self, graph: Graph, asserted: Iterable[str], typer: Typer) -> None:
        classes = {*asserted, *typer.classes.iris}
        self._nodes = graph.nodes(graph.with_superclasses(classes))
        self._labels = {iri: graph.profile.value_label(iri, self._nodes[iri]) for iri in classes}
        self.above = {iri: ancestors(iri, self._nodes) for iri in classes}
        for iri, numbers in zip(typer.classes.iris, typer.classes.above, strict=True):
            self.above[iri].update(typer.classes.iris[number] for number in numbers)

    def row(self, iri: str, confidence: float, origin: str) -> TypeRow:
        return TypeRow(iri, self._labels[iri], confidence, origin)

    def in_order(self, rows: Iterable[TypeRow]) -> list[TypeRow]:
        """Put the deepest class first, then asserted before predicted, and leave out those that were forgotten."""
        shown = (row for row in rows if not self._nodes[row.type].hidden)
        return sorted(shown, key=lambda row: (-len(self.above[row.type]), row.origin, row.type))

    def with_superclasses(self, types: Sequence[str]) -> tuple[str, ...]:
        return tuple(set(types).union(*(self.above[iri] for iri in types)))


def type_entities(
    graph: Graph, recipe: Recipe, models: Models, facts: Facts, bags: BagBuilder, candidates: Candidates | None
) -> list[list[TypeRow]]:
    """Return each entity's types in order. `candidates` are its possible matches in the reference graph."""
    own_types = [node.types for node in facts.own_nodes]
    combinations = set(own_types)
    hierarchy = _Hierarchy(graph, (iri for types in combinations for iri in types), models.typer)
    asserted = {
        types: hierarchy.in_order(hierarchy.row(iri, 1.0, "asserted") for iri in set(types)) for types in combinations
    }
    if not models.typer.classes.iris:
        return [asserted[types] for types in own_types]
    probabilities, is_linked = _predict(recipe, models, facts, bags, candidates)
    closures = {types: hierarchy.with_superclasses(types) for types in combinations}
    verdicts = models.typer.judge(probabilities, [closures[types] for types in own_types], recipe.min_confidence)
    return [
        _apply(verdict, asserted[types], "linked" if linked else "predicted", hierarchy)
        for verdict, types, linked in zip(verdicts, own_types, is_linked.tolist(), strict=True)
    ]


def _predict(
    recipe: Recipe, models: Models, facts: Facts, bags: BagBuilder, candidates: Candidates | None
) -> tuple[Floats, Flags]:
    """Return the probability of each label for each entity, and whether the likeliest comes from the reference."""
    if recipe.typer == "topics":
        features = sparse.csr_matrix(models.topics.fold_in(models.topics.encode(bags.bags(facts))))
    else:
        features = models.typer.columns.matrix(extract_features(facts))
    probabilities = models.typer.probabilities(features, facts.entity_keys)
    count = len(facts.descriptions)
    if not (candidates and len(models.reference.table)):
        return probabilities, np.zeros(count, bool)
    votes = models.reference.votes(candidates, count)
    probabilities = combine_votes(probabilities, votes, link_wins=recipe.typer == "miao")
    return probabilities, votes[np.arange(count), probabilities.argmax(axis=1)] >= ACCEPTED_FROM


def _apply(verdict: Verdict, asserted: list[TypeRow], origin: str, hierarchy: _Hierarchy) -> list[TypeRow]:
    prediction, doubt = verdict.predicted, verdict.doubted
    if prediction:
        return hierarchy.in_order([*asserted, hierarchy.row(prediction.type, prediction.confidence, origin)])
    if doubt is None:
        return asserted
    return [
        row._replace(belief=doubt.belief, likelier=doubt.likelier)
        if doubt.type == row.type or doubt.type in hierarchy.above[row.type]
        else row
        for row in asserted
    ]
