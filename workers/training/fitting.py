"""Fitting the models that learn from a bounded sample of the graph.

Keys are hashes, so the entities with the lowest keys are a fair sample that depends on no order.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from models import types as typers
from models.arrays import Ints
from models.graph.facts import Facts
from models.graph.frequencies import Frequencies, count_frequencies
from models.graph.profile import ancestors
from models.graph.wording import words_from_iri
from models.matching.reference import SAME_AS, Candidates, Reference, index_reference, learn_table
from models.topics import lda
from models.topics.neighbours import TopicVectors
from models.types.classes import Types, choose_examples
from models.types.features import extract_features, stack_features
from models.types.model import Typer
from models.types.training_set import MAX_UNTYPED, TrainingSet
from workers.batching import in_batches
from workers.config.recipe import Recipe
from workers.context import Context
from workers.graph.networks import read_network
from workers.graph.reading import Graph, StoredNode
from workers.graph.store import sources
from workers.graph.store.sources import REFERENCE_GRAPH
from workers.training.corpus import bag_builder, read_facts, tabulate_nodes
from workers.training.models import Models

BATCH_SIZE = 1000
FREQUENCY_SAMPLE = 5000
TOPIC_SAMPLE = 30_000
TYPED_SAMPLE = 100_000
MAX_SCANNED = 3_000_000
"""How many entities are searched for examples, which may be rare."""


class Fitter:
    """Fits each model other than ES-LDA to the source graph."""

    def __init__(self, context: Context, graph: Graph, recipe: Recipe) -> None:
        self._context = context
        self._graph = graph
        self._recipe = recipe
        self._bags = bag_builder(graph, recipe, context.settings.wordnet)

    def _entities(self, keys: Iterable[int] | None = None) -> Iterator[StoredNode]:
        for batch in in_batches(self._graph.all_keys() if keys is None else keys, 2000):
            yield from self._graph.entities(batch)

    def _facts(self, stage: str, keys: Sequence[int]) -> Iterator[Facts]:
        for start in range(0, len(keys), BATCH_SIZE):
            self._context.listener.progress(stage, start, len(keys))
            yield read_facts(self._graph, keys[start : start + BATCH_SIZE])

    def count_frequencies(self) -> Frequencies:
        """Count how common predicates and values are."""
        return count_frequencies(tabulate_nodes(self._graph, islice(self._entities(), FREQUENCY_SAMPLE)))

    def fit_topics(self, earlier: Models | None, changed: Sequence[int]) -> tuple[lda.TopicModel, TopicVectors]:
        """Fit the topic model: online from `earlier` once that has had a full sample, and until then anew."""
        topic_count = self._recipe.topic_count
        if not topic_count:
            return lda.TopicModel(), TopicVectors()
        if earlier is None or len(earlier.vectors.keys) < TOPIC_SAMPLE:
            model, vectors, entities = lda.TopicModel(), [TopicVectors()], self._entities()
        else:
            model, vectors, entities = earlier.topics, [earlier.vectors.without(changed)], self._entities(changed)
        keys = [entity.key for entity in entities]
        bags = [bag for facts in self._facts("learning topics", keys[:TOPIC_SAMPLE]) for bag in self._bags.bags(facts)]
        model = lda.extend_vocabulary(model, bags, topic_count)
        model = lda.fit(model, model.encode(bags))
        for facts in self._facts("finding each entity's topics", keys):
            corpus = model.encode(self._bags.bags(facts))
            has_words = np.diff(corpus.starts) > 0
            vectors.append(TopicVectors.from_thetas(facts.entity_keys[has_words], model.fold_in(corpus)[has_words]))
        return model, TopicVectors.concatenate(vectors)

    def fit_typer(self, topics: lda.TopicModel) -> tuple[Typer, Ints]:
        """Fit the typer, and return it with the labels of its examples.

        Only asserted types are read, so a prediction never becomes an example.
        """
        graph, method = self._graph, self._recipe.typer
        no_typer = Typer(), np.zeros(0, np.int64)
        if method == "none":
            return no_typer
        typed, untyped = self._sample_entities()
        every_class = graph.with_superclasses({iri for types in set(typed.values()) for iri in types})
        nodes = dict(graph.nodes(every_class))
        classes, examples = choose_examples(typed, {iri: ancestors(iri, nodes) for iri in every_class})
        if not examples:
            message = f"too few typed entities to learn types from ({len(typed):,}), so none are predicted"
            self._context.listener.note(message)
            return no_typer
        keys, labels = np.array(list(examples)), np.array(list(examples.values()))
        batches = self._facts("learning types", keys.tolist())
        training_set = TrainingSet(
            classes,
            [nodes[iri].label or words_from_iri(iri) for iri in classes.label_iris],
            keys,
            labels,
            lambda: stack_features(list(map(extract_features, batches))),
            lambda: np.vstack([topics.fold_in(topics.encode(self._bags.bags(facts))) for facts in batches]),
            self._recipe.classifier,
            np.array(untyped, np.int64),
            lambda: stack_features(list(map(extract_features, self._facts("learning types", untyped)))),
        )
        return typers.load(method).fit(training_set), labels

    def _sample_entities(self) -> tuple[dict[int, Types], list[int]]:
        """Return the asserted types of some entities by key, and the keys of some that have none."""
        typed: dict[int, Types] = {}
        untyped: list[int] = []
        for entity in islice(self._entities(), MAX_SCANNED):
            if types := self._graph.profile.types(entity.description.outgoing):
                typed[entity.key] = types
            elif len(untyped) < MAX_UNTYPED:
                untyped.append(entity.key)
            if len(typed) == TYPED_SAMPLE:
                break
        return typed, untyped

    def index_reference(self, typer: Typer, labels: Ints) -> Reference:
        """Index the reference graph, and learn what its classes mean in the source's."""
        database = self._context.database
        if not database.read(sources.of_graph, REFERENCE_GRAPH):
            return Reference()
        self._context.listener.progress("indexing the reference", 0, None)
        descriptions = (entity.description for entity in islice(self._entities(), MAX_SCANNED))
        same_as = {entity.iri: entity.outgoing[SAME_AS] for entity in descriptions if SAME_AS in entity.outgoing}
        reference = index_reference(read_network(database, self._graph.profile, REFERENCE_GRAPH), same_as)
        if not (len(labels) and reference.classes):
            return reference
        batches = map(reference.find, self._facts("mapping the reference's types", typer.examples.keys.tolist()))
        numbered = [batch._replace(entity=batch.entity + place * BATCH_SIZE) for place, batch in enumerate(batches)]
        candidates = Candidates(*map(np.concatenate, zip(*numbered, strict=True)))
        return replace(reference, table=learn_table(reference, candidates, labels, typer.classes.label_iris))
