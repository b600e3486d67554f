"""How the source graph is read, for its user to check and to override."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.graph import overview
from models.graph.overview import Decision
from models.graph.terms import key_of
from workers.context import Context
from workers.errors import InputError
from workers.graph import conventions
from workers.graph.reading import Graph


@dataclass(frozen=True)
class Inspection:
    """What was decided, with counts from the sample that it was decided on."""

    sampled_nodes: int
    classes: Sequence[Decision]
    predicates: Sequence[Decision]
    settings: dict[str, list[str]]
    """The `vocabulary` setting that states these decisions, for the user to edit."""


def inspect(context: Context) -> Inspection:
    """Give an account of the source graph's classes, and of the predicates that have a role."""
    conventions.update(context)
    graph = Graph(context)
    vocabulary, sample = graph.profile.vocabulary, conventions.GraphSample(context.database, graph.name).nodes
    if not sample:
        raise InputError("there is nothing to inspect: name files with --source, or first run some URIs of an endpoint")
    records = graph.fold(graph.entities(list(map(key_of, sample))))
    classes, predicates = overview.classes(vocabulary, sample), overview.roles(vocabulary, records)
    return Inspection(len(sample), classes, predicates, overview.as_settings(vocabulary, classes, predicates))
