"""Keeping up to date what was discovered of each graph: its helper nodes, names, descriptions and record-keeping.

An edit only counts the nodes that it changed. Discovery runs afterwards, outside any transaction, and if it finds
something else than before, the whole graph counts as replaced.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from models.graph.description import Links, merge
from models.graph.discovery import SAMPLE_SIZE, discover, sample_of
from models.graph.terms import key_of
from models.graph.vocabulary import Conventions, Vocabulary
from workers.config.recipe import StoredRecipe
from workers.config.store import read_recipe
from workers.context import Context
from workers.db.database import Database
from workers.db.transaction import Transaction
from workers.graph.changes import GraphReplaced
from workers.graph.invalidation import invalidate
from workers.graph.store import conventions, fetched, parts
from workers.graph.store.conventions import Survey
from workers.graph.store.fetched import Helpers
from workers.graph.store.sources import REFERENCE_GRAPH, SOURCE_GRAPH
from workers.queue.job import Priority

SAMPLED_DESCRIPTIONS = 500
"""How many fetched entities are looked at, each with its helper nodes."""
SMALL_SAMPLE = 300
"""A graph with fewer nodes is surveyed after every changeset, which costs next to nothing."""
TOLERATED_DRIFT = 0.1
"""A larger one is surveyed once changesets have touched this share of the sample's size, or for the next model."""


@dataclass
class GraphSample:
    """The sample that a stored graph is judged by, and the means to read the nodes that it leads to."""

    database: Database
    graph: str
    nodes: dict[str, Links] = field(init=False)
    _fetched: Helpers = field(init=False)

    def __post_init__(self) -> None:
        is_source = self.graph == SOURCE_GRAPH
        described = self.database.read(fetched.read_first, SAMPLED_DESCRIPTIONS) if is_source else []
        own = (Helpers({found.iri: found.outgoing}, {found.iri: found.incoming}) for found in described)
        self._fetched = Helpers.union([*own, *(found.helpers for found in described if found.helpers)]).with_inverses()
        subjects = self.database.read(parts.first_subjects, self.graph, SAMPLE_SIZE)
        self.nodes = self.outgoing(sample_of({*subjects, *self._fetched.outgoing}))

    def outgoing(self, iris: Collection[str]) -> dict[str, Links]:
        found = _overlay(self.database.read(parts.read_outgoing, iris, self.graph), self._fetched.outgoing, iris)
        if self._fetched.outgoing:
            missing = [key_of(iri) for iri in iris if iri not in found]
            neighbours = self.database.read(fetched.read_neighbours, missing)
            found |= {iri: neighbour.outgoing for iri, neighbour in neighbours.items() if neighbour.outgoing}
        return found

    def incoming(self, iris: Collection[str]) -> dict[str, Links]:
        return _overlay(self.database.read(parts.read_incoming, iris, self.graph), self._fetched.incoming, iris)


def _overlay(of_files: dict[str, Links], of_remotes: dict[str, Links], iris: Collection[str]) -> dict[str, Links]:
    return of_files | {iri: merge([of_files.get(iri, {}), of_remotes[iri]]) for iri in iris if of_remotes.get(iri)}


def update(context: Context, *, tolerates_drift: bool = False) -> None:
    """Survey again the source and the reference graph, if they or the settings have changed since the last time."""
    for graph in (SOURCE_GRAPH, REFERENCE_GRAPH):
        while context.database.read(_is_outdated, graph, tolerates_drift):
            survey(context, graph)


def survey(context: Context, graph: str) -> None:
    """Discover a graph's conventions, and store them unless the graph or the settings have changed meanwhile."""
    database = context.database
    edits, recipe = database.read(conventions.read, graph).edits, database.read(read_recipe)
    sample = GraphSample(database, graph)
    found = Conventions()
    if sample.nodes:
        found = discover(sample.nodes, recipe.profile().vocabulary, recipe.language, sample.outgoing, sample.incoming)

    def store(transaction: Transaction) -> None:
        transaction.lock_exclusive()
        earlier, settings = conventions.read(transaction, graph), _settings_of(recipe)
        if earlier.edits != edits or _settings_of(read_recipe(transaction)) != settings:
            return
        conventions.store(transaction, graph, found, settings=settings, edits_seen=edits, sample_size=len(sample.nodes))
        before = earlier.conventions
        if found == before:
            return
        if graph == SOURCE_GRAPH and Vocabulary(None, found).node_roles != Vocabulary(None, before).node_roles:
            fetched.expire_neighbours(transaction)  # they were fetched with other predicates
        keeps_models = found.without_identifiers() == before.without_identifiers()
        invalidate(context, transaction, GraphReplaced(graph, Priority.NORMAL, keeps_models))

    database.write(store)


def _settings_of(recipe: StoredRecipe) -> str:
    return recipe.model_dump_json(include={"vocabulary", "language"})


def _is_outdated(transaction: Transaction, graph: str, tolerates_drift: bool) -> bool:
    last: Survey = conventions.read(transaction, graph)
    tolerated = TOLERATED_DRIFT * last.sample_size if tolerates_drift and last.sample_size >= SMALL_SAMPLE else 0
    return last.settings != _settings_of(read_recipe(transaction)) or last.edits - last.edits_seen > tolerated
