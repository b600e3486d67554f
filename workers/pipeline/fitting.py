"""Fitting the models that learn from a bounded sample of the graph.

Keys are hashes, so the entities with the lowest are a fair sample that depends on no order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from models import types as typers
from models.arrays import Ints
from models.graph.facts import Facts, tabulate
from models.graph.frequencies import Frequencies, count_frequencies
from models.graph.profile import ancestors
from models.graph.wording import words_from_iri
from models.matching.reference import SAME_AS, Candidates, Reference, index_reference, learn_table
from models.topics import lda
from models.topics.bags import BagBuilder
from models.topics.neighbours import TopicVectors
from models.types.classes import choose_examples
from models.types.features import extract_features, stack_features
from models.types.model import Typer
from models.types.training_set import TrainingSet
from workers.context import Listener
from workers.pipeline.learned import Learned
from workers.pipeline.type_rows import facts_of
from workers.recipe import Recipe
from workers.sources.graph import Graph, Stored
from workers.sources.networks import read_network
from workers.store import sources
from workers.store.database import Database
from workers.store.transaction import in_batches

BATCH_SIZE = 1000
FREQUENCY_SAMPLE, TOPIC_SAMPLE, TYPED_SAMPLE, MOST_SCANNED = 5000, 30_000, 100_000, 3_000_000


@dataclass(frozen=True)
class Fitter:
    graph: Graph
    recipe: Recipe
    bagger: BagBuilder
    listener: Listener

    def _entities(self, keys: Iterator[int] | None = None) -> Iterator[Stored]:
        return (
            each for batch in in_batches(keys or self.graph.all_keys(), 2000) for each in self.graph.entities(batch)
        )

    def _facts(self, stage: str, keys: Sequence[int]) -> Iterator[Facts]:
        for start in range(0, len(keys), BATCH_SIZE):
            self.listener.progress(stage, start, len(keys))
            yield facts_of(self.graph, keys[start : start + BATCH_SIZE])

    def frequencies(self) -> Frequencies:
        sample = [each.description for each in islice(self._entities(), FREQUENCY_SAMPLE)]
        return count_frequencies(tabulate(sample, self.graph.profile, self.graph.nodes))

    def topics(self, last: Learned | None, changed: Sequence[int]) -> tuple[lda.TopicModel, TopicVectors]:
        """Online from `last`, once that has had a full sample; until then, each time anew."""
        count = self.recipe.topic_count
        if not count:
            return lda.TopicModel(), TopicVectors()
        if last is None or len(last.vectors.keys) < TOPIC_SAMPLE:
            model, vectors, keys = lda.TopicModel(), [TopicVectors()], [each.key for each in self._entities()]
        else:
            model, vectors, keys = (
                last.topics,
                [last.vectors.without(changed)],
                [each.key for each in self._entities(iter(changed))],
            )
        bags = [bag for facts in self._facts("learning topics", keys[:TOPIC_SAMPLE]) for bag in self.bagger.bags(facts)]
        model = lda.extend_vocabulary(model, bags, count)
        model = lda.fit(model, model.encode(bags))
        for facts in self._facts("finding each entity's topics", keys):
            corpus = model.encode(self.bagger.bags(facts))
            has_words = np.diff(corpus.starts) > 0
            vectors.append(TopicVectors.from_thetas(facts.entity_keys[has_words], model.fold_in(corpus)[has_words]))
        return model, TopicVectors.concatenate(vectors)

    def typer(self, topics: lda.TopicModel) -> tuple[Typer, Ints]:
        """With the labels of its examples. Only asserted types are read, so a prediction never becomes an example."""
        graph, method = self.graph, self.recipe.typer
        if method == "none":
            return Typer(), np.zeros(0, np.int64)
        scanned = (
            (each.key, graph.profile.types(each.description.outgoing))
            for each in islice(self._entities(), MOST_SCANNED)
        )
        typed = dict(islice((pair for pair in scanned if pair[1]), TYPED_SAMPLE))
        every_class = [
            iri for level in graph.climb({iri for types in set(typed.values()) for iri in types}) for iri in level
        ]
        nodes = dict(graph.nodes(every_class))
        classes, examples = choose_examples(typed, {iri: ancestors(iri, nodes) for iri in every_class})
        if not examples:
            self.listener.note(f"too few typed entities to learn types from ({len(typed):,}), so none are predicted")
            return Typer(), np.zeros(0, np.int64)
        keys, labels = np.array(list(examples)), np.array(list(examples.values()))
        names = [nodes[iri].label or words_from_iri(iri) for iri in classes.label_iris]
        batches = self._facts("learning types", keys.tolist())
        training_set = TrainingSet(
            classes,
            names,
            keys,
            labels,
            lambda: stack_features(list(map(extract_features, batches))),
            lambda: np.vstack([topics.fold_in(topics.encode(self.bagger.bags(each))) for each in batches]),
            self.recipe.classifier,
        )
        return typers.load(method).fit(training_set), labels

    def reference(self, database: Database, typer: Typer, labels: Ints) -> Reference:
        """The reference graph's index, and what its classes mean in the source's."""
        if not database.read(sources.of_graph, sources.REFERENCE_GRAPH):
            return Reference()
        self.listener.progress("indexing the reference", 0, None)
        described = (each.description for each in islice(self._entities(), MOST_SCANNED))
        stated = {each.iri: each.outgoing[SAME_AS] for each in described if SAME_AS in each.outgoing}
        reference = index_reference(read_network(database, self.graph.profile, sources.REFERENCE_GRAPH), stated)
        if not (len(labels) and reference.classes):
            return reference
        batches = map(reference.find, self._facts("mapping the reference's types", typer.examples.keys.tolist()))
        parts = [each._replace(entity=each.entity + place * BATCH_SIZE) for place, each in enumerate(batches)]
        found = Candidates(*map(np.concatenate, zip(*parts, strict=True)))
        return replace(reference, table=learn_table(reference, found, labels, typer.classes.label_iris))
