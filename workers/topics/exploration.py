"""Listing the graph's topics, finding the entities that are most like one, and refitting on demand."""

from collections.abc import Collection
from functools import partial

import numpy as np

from models.graph.facts import Facts
from workers.config.recipe import DEFAULT_TOPICS
from workers.config.store import read_recipe
from workers.context import Context
from workers.db.views import Record
from workers.enrichment.fetching import read_stored, resolve
from workers.enrichment.inference import Enricher, EnricherCache
from workers.enrichment.settings import recompute
from workers.errors import InputError, KgbriefError
from workers.graph.cache import GraphCache
from workers.graph.invalidation import change_recipe
from workers.graph.reading import Graph, StoredNode
from workers.inputs.uris import require_uri
from workers.training.corpus import read_facts
from workers.training.schedule import learn_now

TOP_WORDS = 8
TYPICAL_ENTITIES = 3


def list_topics(context: Context) -> list[Record]:
    """Return the topics, the largest first, each with its words and its typical entities."""
    return describe_topics(_with_topics(context))


def describe_topics(enricher: Enricher) -> list[Record]:
    """Do what `list_topics` does, with models that have topics."""
    model, vectors = enricher.models.topics, enricher.models.vectors
    shares = model.counts.sum(axis=0) / model.counts.sum()
    typical = {int(topic): vectors.typical(topic, TYPICAL_ENTITIES) for topic in np.argsort(-shares, kind="stable")}
    entities = _label(enricher.graph, [key for keys in typical.values() for key in keys])
    return [
        {
            "topic": topic + 1,
            "share": round(float(shares[topic]), 4),
            "words": ", ".join(words),
            "entities": "; ".join(entities[key]["label"] for key in keys if key in entities),
        }
        for topic, keys in typical.items()
        if (words := model.top_words(topic, TOP_WORDS))
    ]


def similar_entities(context: Context, uri: str, limit: int) -> list[Record]:
    """Return the entities whose topic vectors are nearest to this one's, by their cosine."""
    enricher = _with_topics(context)
    graph = enricher.graph
    entity = resolve(graph, {0: require_uri(uri).uri}, partial(read_stored, graph))[0]
    if not isinstance(entity, StoredNode):
        raise InputError(f"{uri}: {entity}")
    if nearest := nearest_entities(enricher, read_facts(graph, [entity.key]), limit):
        return nearest
    raise InputError(f"{uri} shares no words with other entities")


def nearest_entities(enricher: Enricher, facts: Facts, limit: int) -> list[Record]:
    """Do what `similar_entities` does for the one entity of `facts`. There are none if it shares no words."""
    models = enricher.models
    corpus = models.topics.encode(enricher.bags.bags(facts))
    if not len(corpus.words):
        return []
    with_itself = models.vectors.nearest(models.topics.fold_in(corpus)[0], limit + 1)
    nearest = [(key, cosine) for key, cosine in with_itself if key not in facts.entity_keys][:limit]
    entities = _label(enricher.graph, [key for key, _ in nearest])
    return [entities[key] | {"similarity": round(cosine, 4)} for key, cosine in nearest if key in entities]


def refit_topics(context: Context) -> Record:
    """Fit all models anew, queue all results to follow, and describe the topic model."""
    recompute(context, refit=True)
    models = _with_topics(context).models
    counts = {"entities": len(models.vectors.keys), "words": len(models.topics.words)}
    return counts | {"topics": models.topics.counts.shape[1]}


def refit_types(context: Context) -> Record:
    """Fit all models anew, queue all results to follow, and describe the typer."""
    recompute(context, refit=True)
    typer = _with_current_models(context).models.typer
    counts = {"examples": len(typer.examples.keys), "classes": typer.classes.label_count}
    return counts | {"cross_validated": typer.accuracy}


def _with_current_models(context: Context) -> Enricher:
    """Return the newest version, which is made now if there is none for the recipe or one is due."""
    cache = GraphCache(context)
    learn_now(context, cache)
    cache.refresh()
    if enricher := EnricherCache(context).current(cache):
        return enricher
    raise KgbriefError("the settings changed while learning; run this again")


def _with_topics(context: Context) -> Enricher:
    """Topics are learned from the first time that they are asked for, and are kept up from then on."""
    if not context.database.read(read_recipe).topic_count:
        context.database.write(lambda transaction: change_recipe(context, transaction, {"topics": DEFAULT_TOPICS}))
    enricher = _with_current_models(context)
    if not len(enricher.models.vectors.keys):
        advice = "give --source FILE, or fetch some with `kgbrief run`"
        raise InputError(f"there are too few entities to find topics in; {advice}")
    if enricher.graph.remotes:
        context.listener.note(f"using the {enricher.version.entities:,} entities fetched so far")
    return enricher


def _label(graph: Graph, keys: Collection[int]) -> dict[int, Record]:
    """Return the URI and label of each of these entities, unless it has gone since the model was fitted."""
    iris = graph.iris_of(keys)
    nodes = graph.nodes(iris.values())
    shown = {key: iri for key, iri in iris.items() if not nodes[iri].hidden}
    return {key: {"uri": iri, "label": graph.profile.value_label(iri, nodes[iri])} for key, iri in shown.items()}
