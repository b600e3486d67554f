"""The types step: what the graph asserts of an entity, and what the typer makes of the rest."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.graph.facts import Facts, tabulate
from models.graph.profile import ancestors
from models.graph.terms import key_of
from models.matching.reference import ACCEPTED_FROM, Candidates, combine_votes
from models.topics.bags import BagBuilder
from models.types.features import extract_features
from workers.pipeline.learned import Learned
from workers.recipe import Recipe
from workers.sources.graph import Graph


class TypeRow(NamedTuple):
    type: str
    label: str
    confidence: float
    origin: str
    belief: float | None = None
    """For an asserted type that is doubted, what the typer gives it."""
    likelier: str | None = None


def facts_of(graph: Graph, keys: Collection[int], with_incoming: bool = True) -> Facts:
    """Descriptions in the order of their keys."""
    found = sorted(graph.describe(keys, with_incoming).values(), key=lambda each: each.key)
    return tabulate([each.description for each in found], graph.profile, graph.nodes)


def bagger(graph: Graph, recipe: Recipe, wordnet: Path | None) -> BagBuilder:
    # A neighbour gives only its own words, and is often a hub with thousands of incoming triples.
    return BagBuilder(recipe.bag, lambda iris: facts_of(graph, list(map(key_of, iris)), with_incoming=False), wordnet)


def type_rows(
    graph: Graph, recipe: Recipe, learned: Learned, facts: Facts, bags: BagBuilder, found: Candidates | None
) -> list[list[TypeRow]]:
    """For each entity: deepest class first, then asserted before predicted."""
    typer, combinations = learned.typer, {node.types for node in facts.own_nodes}
    classes = {iri for types in combinations for iri in types}.union(typer.classes.iris)
    nodes = graph.nodes([iri for level in graph.climb(classes) for iri in level])
    above = {iri: ancestors(iri, nodes) for iri in classes}
    for iri, numbers in zip(typer.classes.iris, typer.classes.above, strict=True):
        above[iri].update(typer.classes.iris[number] for number in numbers)
    labels = {iri: graph.profile.value_label(iri, nodes[iri]) for iri in classes}

    def in_order(rows: list[TypeRow]) -> list[TypeRow]:
        return sorted(
            (row for row in rows if not nodes[row.type].hidden),
            key=lambda row: (-len(above[row.type]), row.origin, row.type),
        )

    asserted = {
        types: in_order([TypeRow(iri, labels[iri], 1.0, "asserted") for iri in set(types)]) for types in combinations
    }
    rows = [asserted[node.types] for node in facts.own_nodes]
    if not typer.classes.iris:
        return rows
    if recipe.typer == "topics":
        matrix = sparse.csr_matrix(learned.topics.fold_in(learned.topics.encode(bags.bags(facts))))
    else:
        matrix = typer.columns.matrix(extract_features(facts))
    closed = {types: tuple(set(types).union(*(above[iri] for iri in types))) for types in combinations}
    probabilities = own = typer.probabilities(matrix, facts.entity_keys)
    is_linked = np.zeros(len(rows), bool)
    if found and len(learned.reference.table):
        votes = learned.reference.votes(found, len(rows))
        probabilities = combine_votes(own, votes, link_wins=recipe.typer == "miao")
        is_linked = votes[np.arange(len(rows)), probabilities.argmax(axis=1)] >= ACCEPTED_FROM
    verdicts = typer.judge(probabilities, [closed[node.types] for node in facts.own_nodes], recipe.min_confidence)
    for place, (predicted, doubted) in enumerate(verdicts):
        if predicted:
            rows[place] = in_order(
                [
                    *rows[place],
                    TypeRow(
                        predicted[0], labels[predicted[0]], predicted[1], "linked" if is_linked[place] else "predicted"
                    ),
                ]
            )
        elif doubted:
            iri, belief, likelier = doubted
            rows[place] = [
                row._replace(belief=belief, likelier=likelier) if iri == row.type or iri in above[row.type] else row
                for row in rows[place]
            ]
    return rows
