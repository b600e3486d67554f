"""The second stage of a job: from descriptions to result rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import orjson

from models import summaries
from models.eslda.documents import to_documents
from models.eslda.fold_in import fold_in
from models.graph.facts import Facts, tabulate
from models.summaries.ranker import Blend
from models.summaries.selection import Line, Preferences, choose, to_lines
from models.summaries.summarizer import Evidence, Summarizer
from models.summaries.values import describe_values
from models.text.words import search_words
from models.topics.bags import BagBuilder
from workers.pipeline.learned import Learned
from workers.pipeline.type_rows import type_rows
from workers.recipe import StoredRecipe
from workers.sources.graph import Graph, Stored
from workers.store.results import EntityRow, Result
from workers.store.versions import Version

PROVISIONAL_BELOW = 10_000


@dataclass(frozen=True)
class Enricher:
    graph: Graph
    recipe: StoredRecipe
    version: Version
    learned: Learned
    blend: Blend
    bagger: BagBuilder

    def enrich(self, entities: Sequence[Stored], earlier: Mapping[int, tuple[int | None, int | None]]) -> list[Result]:
        """Results for those of `entities` whose earlier digest and corpus size show that they need new ones."""
        facts = self.tabulate(entities)
        salt = self.recipe.outcome().encode()
        digests = {
            each.key: _digest(salt, each, around)
            for each, around in zip(entities, facts.neighbour_checksums(), strict=True)
        }
        changed = [each for each in entities if not self._is_current(digests[each.key], earlier.get(each.key))]
        if not changed:
            return []
        if len(changed) < len(entities):
            facts = self.tabulate(changed)
        profile, version = self.graph.profile, self.version
        provisional = version.entities if version.entities < PROVISIONAL_BELOW else None
        nodes = facts.own_nodes
        reference = self.learned.reference
        found = reference.find(facts) if reference.iris else None
        matches = reference.best(found) if found else {}
        types = type_rows(self.graph, self.recipe, self.learned, facts, self.bagger, found)
        results: list[Result] = []
        for each, node, summary, its_types in zip(changed, nodes, self._summaries(facts), types, strict=True):
            description = each.description
            label = profile.value_label(description.iri, node)
            row = EntityRow(
                each.key,
                description.iri,
                label,
                search_words(label),
                each.source,
                each.fetched_at,
                description.size,
                description.truncated,
                digests[each.key],
                self.recipe.summarizer,
                version.id,
                provisional,
            )
            results.append(Result(row, summary, its_types, matches.get(len(results))))
        return results

    @property
    def summarizer(self) -> Summarizer:
        """With summaries turned off, the default: `train` measures against it."""
        return summaries.load("ranked" if self.recipe.summarizer == "none" else self.recipe.summarizer)

    def tabulate(self, entities: Sequence[Stored]) -> Facts:
        return tabulate([each.description for each in entities], self.graph.profile, self.graph.nodes)

    def evidence(self, facts: Facts) -> Evidence:
        folded = fold_in(self.learned.eslda, to_documents(facts, self.recipe.augment), self.recipe.inference)
        return Evidence(*folded.on_rows(len(facts.value)), self.learned.frequencies, describe_values(facts), self.blend)

    def _is_current(self, digest: int, earlier: tuple[int | None, int | None] | None) -> bool:
        if earlier is None or earlier[0] != digest:
            return False
        return earlier[1] is None or earlier[1] > self.version.entities // 2

    def _summaries(self, facts: Facts) -> list[list[Line]]:
        if self.recipe.summarizer == "none":
            return [[] for _ in facts.descriptions]
        evidence = self.evidence(facts)
        ranking = self.summarizer.rank(facts, evidence)
        return to_lines(facts, ranking, choose(facts, evidence.values, ranking, self.recipe.k, self.preferences(facts)))

    def preferences(self, facts: Facts) -> list[Preferences]:
        """A preference for a class holds for its subclasses, and overrides one for all entities."""
        if not self.recipe.preferences:
            return []
        preferences = {}
        for types in {node.types for node in facts.own_nodes}:
            classes = {None, *(iri for level in self.graph.climb(types) for iri in level)}
            ordered = sorted(self.recipe.preferences, key=lambda each: each.of_class is not None)
            actions = {each.predicate: each.action for each in ordered if each.of_class in classes}
            preferences[types] = Preferences(
                *({name for name in actions if actions[name] == action} for action in ("pin", "exclude"))
            )
        return [preferences[node.types] for node in facts.own_nodes]


def _digest(salt: bytes, stored: Stored, around: int) -> int:
    description = stored.description
    content = orjson.dumps((description.outgoing, description.incoming, description.truncated, around, stored.source))
    return int.from_bytes(blake2b(salt + content, digest_size=8).digest(), signed=True)
