"""The second stage of a job: from descriptions to result rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain

import orjson

from models import summaries
from models.eslda.documents import to_documents
from models.eslda.fold_in import fold_in
from models.graph.description import Description
from models.graph.facts import Facts
from models.summaries import heading, weights
from models.summaries.ranker import Blend
from models.summaries.selection import Line, Preferences, choose, to_lines
from models.summaries.summarizer import Evidence, Summarizer
from models.summaries.values import describe_values
from models.text.words import search_words
from models.topics.bags import BagBuilder
from workers.config.recipe import StoredRecipe
from workers.context import Context
from workers.enrichment.store.results import EntityRow, Provenance, ReferenceMatch, Result
from workers.enrichment.types import type_entities
from workers.graph.cache import GraphCache
from workers.graph.reading import Graph, StoredNode
from workers.review.decisions import as_pairs
from workers.review.store import Decision
from workers.training.corpus import bag_builder, tabulate_nodes
from workers.training.models import ModelCache, Models
from workers.training.store.trained import TrainedWeights
from workers.training.store.versions import Version
from workers.training.weights import load_trained

PROVISIONAL_BELOW = 10_000
"""Results from a model that has seen fewer entities are worked out again each time that the corpus doubles."""


@dataclass(frozen=True)
class Enricher:
    """Summarizes, types and matches entities with one version of the models."""

    graph: Graph
    recipe: StoredRecipe
    version: Version
    models: Models
    blend: Blend
    bags: BagBuilder

    @property
    def summarizer(self) -> Summarizer:
        """The recipe's summarizer. With summaries turned off it is the default, which `train` measures against."""
        return summaries.load("ranked" if self.recipe.summarizer == "none" else self.recipe.summarizer)

    def enrich(
        self,
        entities: Sequence[StoredNode],
        earlier: Mapping[int, Provenance],
        decisions: Mapping[str, Sequence[Decision]],
    ) -> list[Result]:
        """Return results for those of `entities` whose `earlier` results, given by key, are missing or out of date."""
        facts = tabulate_nodes(self.graph, entities)
        recipe = self.recipe.outcome().encode()
        checksums = {
            entity.key: _checksum(recipe + _as_bytes(decisions.get(record.iri, ())), record, entity.source, around)
            for entity, record, around in zip(entities, facts.descriptions, facts.neighbour_checksums(), strict=True)
        }
        changed = [
            entity for entity in entities if not self._is_current(checksums[entity.key], earlier.get(entity.key))
        ]
        if not changed:
            return []
        if len(changed) < len(entities):
            facts = tabulate_nodes(self.graph, changed)
        reference = self.models.reference
        candidates = reference.find(facts, as_pairs(chain(*decisions.values()))) if reference.iris else None
        matches = (
            {place: ReferenceMatch(*best) for place, best in reference.best(candidates).items()} if candidates else {}
        )
        rows = [
            self._to_row(entity, record, name, checksums[entity.key])
            for entity, record, name in zip(changed, facts.descriptions, facts.names, strict=True)
        ]
        types = type_entities(self.graph, self.recipe, self.models, facts, self.bags, candidates, decisions)
        return list(map(Result, rows, self._summaries(facts), types, map(matches.get, range(len(rows)))))

    def summarize(self, facts: Facts, k: int) -> list[list[Line]]:
        """Return the `k` best facts of each entity, in words."""
        evidence = self.evidence(facts)
        ranking = self.summarizer.rank(facts, evidence)
        chosen = choose(facts, evidence.values, ranking, k, self.preferences(facts), evidence.standalone)
        return to_lines(facts, evidence.values, ranking, chosen)

    def evidence(self, facts: Facts) -> Evidence:
        """Gather what the summarizers know besides the facts."""
        folded = fold_in(self.models.eslda, to_documents(facts, self.recipe.augment), self.recipe.inference)
        theta, phi = folded.on_rows(len(facts.value))
        return Evidence(theta, phi, self.models.frequencies, describe_values(facts), self.blend, self.recipe.standalone)

    def preferences(self, facts: Facts) -> list[Preferences]:
        """Return each entity's preferences. One for a class holds for its subclasses, and overrides a general one."""
        if not self.recipe.preferences:
            return []
        general_first = sorted(self.recipe.preferences, key=lambda preference: preference.of_class is not None)
        by_types = {}
        for types in {node.types for node in facts.own_nodes}:
            scopes = {None, *self.graph.with_superclasses(types)}
            actions = {rule.predicate: rule.action for rule in general_first if rule.of_class in scopes}
            pinned = {predicate for predicate, action in actions.items() if action == "pin"}
            by_types[types] = Preferences(pinned, actions.keys() - pinned)
        return [by_types[node.types] for node in facts.own_nodes]

    def _is_current(self, checksum: int, earlier: Provenance | None) -> bool:
        if earlier is None or earlier.checksum != checksum:
            return False
        return earlier.provisional is None or earlier.provisional > self.version.entities // 2

    def _summaries(self, facts: Facts) -> list[list[Line]]:
        if self.recipe.summarizer == "none":
            return [[] for _ in facts.descriptions]
        return self.summarize(facts, self.recipe.k)

    def _to_row(self, entity: StoredNode, record: Description, label: str, checksum: int) -> EntityRow:
        return EntityRow(
            key=entity.key,
            uri=record.iri,
            label=label,
            search_words=search_words(label),
            source=entity.source,
            fetched_at=entity.fetched_at,
            triples=entity.description.size,
            truncated=record.truncated,
            checksum=checksum,
            method=self.recipe.summarizer,
            model_version=self.version.id,
            provisional=self.version.entities if self.version.entities < PROVISIONAL_BELOW else None,
            description=heading.describe(self.graph.profile, record.outgoing, label),
        )


class EnricherCache:
    """Keeps the models and the trained weights in memory, for as long as they are the newest."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._models = ModelCache(context.database)
        self._blend: Blend = ()
        self._blend_checksum: int | None = None

    def current(self, cache: GraphCache) -> Enricher | None:
        """Return an enricher for the cache's graph and recipe, or None while there is no model for them."""
        graph, recipe = cache.graph, cache.recipe
        loaded = self._models.current(recipe)
        if loaded is None:
            return None
        if self._blend_checksum != recipe.summarizer_checksum:
            self._blend = load_trained(self._context.database, "summarizer", _to_blend) or ()
            self._blend_checksum = recipe.summarizer_checksum
        return Enricher(graph, recipe, *loaded, self._blend, bag_builder(graph, recipe, self._context.settings.wordnet))


def _to_blend(trained: TrainedWeights) -> Blend:
    return weights.blend_with(weights.from_bytes(trained.weights), trained.examples)


def _as_bytes(decisions: Sequence[Decision]) -> bytes:
    return b"".join(orjson.dumps(list(decision)) for decision in decisions)


def _checksum(recipe: bytes, record: Description, source: str, of_neighbours: int) -> int:
    """A number that changes with all that a result rests on, other than the model and the classes' hierarchy."""
    trails = sorted((*place, *trail) for place, trail in record.trails.items())
    content = (record.outgoing, record.incoming, record.truncated, record.uncut_sizes, trails, of_neighbours, source)
    return int.from_bytes(blake2b(recipe + orjson.dumps(content), digest_size=8).digest(), signed=True)
