"""The graph's topics, and the entities that are most like one."""

from collections.abc import Collection
from contextlib import closing

import numpy as np

from workers.context import Context
from workers.errors import InputError, KgbriefError
from workers.inputs.uris import named
from workers.operations.reshaping import change_recipe, recompute
from workers.pipeline import learning
from workers.pipeline.desk import Desk
from workers.pipeline.fetching import read_stored, resolve
from workers.pipeline.inference import Enricher
from workers.pipeline.type_rows import facts_of
from workers.recipe import USUAL_TOPICS
from workers.sources.graph import Graph, Stored
from workers.store import state, triples
from workers.store.reports import Record

TOP_WORDS, TYPICAL_ENTITIES = 8, 3


def current_models(context: Context) -> Enricher:
    """The newest version, made here and now if there is none for the recipe or the graph has changed."""
    learning.learn_now(context)
    with closing(Desk(context)) as desk:
        if enricher := desk.enricher():
            return enricher
    raise KgbriefError("the settings changed while learning; run this again")


def with_topics(context: Context) -> Enricher:
    """Topics are learned from the first time that they are asked for, and from then on kept up."""
    if not context.database.read(state.read).recipe().topic_count:
        context.database.write(change_recipe, {"topics": USUAL_TOPICS})
    enricher = current_models(context)
    if not len(enricher.learned.vectors.keys):
        raise InputError(
            "there are too few entities to find topics in; give --source FILE, or fetch some with `kgbrief run`"
        )
    if enricher.graph.remotes:
        context.listener.note(f"using the {enricher.version.entities:,} entities fetched so far")
    return enricher


def _named(context: Context, graph: Graph, keys: Collection[int]) -> dict[int, Record]:
    iris = context.database.read(triples.iris_of, keys)
    nodes = graph.nodes(iris.values())
    return {key: {"uri": iri, "label": graph.profile.value_label(iri, nodes[iri])} for key, iri in iris.items()}


def topics(context: Context) -> list[Record]:
    """Largest first, each with its words and its typical entities."""
    enricher = with_topics(context)
    model, vectors = enricher.learned.topics, enricher.learned.vectors
    shares = model.counts.sum(axis=0) / model.counts.sum()
    typical = {int(topic): vectors.typical(topic, TYPICAL_ENTITIES) for topic in np.argsort(-shares, kind="stable")}
    entities = _named(context, enricher.graph, [key for keys in typical.values() for key in keys])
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


def similar(context: Context, uri: str, limit: int) -> list[Record]:
    """By the cosine of topic vectors."""
    enricher = with_topics(context)
    graph, learned = enricher.graph, enricher.learned
    stored = resolve(graph, {0: named(uri).uri}, lambda iris: read_stored(graph, iris))[0]
    if not isinstance(stored, Stored):
        raise InputError(f"{uri}: {stored}")
    corpus = learned.topics.encode(enricher.bagger.bags(facts_of(graph, [stored.key])))
    if not len(corpus.words):
        raise InputError(f"{uri} shares no words with other entities")
    nearest = learned.vectors.without([stored.key]).nearest(learned.topics.fold_in(corpus)[0], limit)
    entities = _named(context, graph, [key for key, _ in nearest])
    return [entities[key] | {"similarity": round(cosine, 4)} for key, cosine in nearest if key in entities]


def refit(context: Context, needs_topics: bool) -> Record:
    """Fit all models anew, queue all results to follow, and describe the topic model or the typer."""
    recompute(context, refit=True)
    if needs_topics:
        learned = with_topics(context).learned
        return {
            "entities": len(learned.vectors.keys),
            "words": len(learned.topics.words),
            "topics": learned.topics.counts.shape[1],
        }
    typer = current_models(context).learned.typer
    return {
        "examples": len(typer.examples.keys),
        "classes": typer.classes.label_count,
        "cross_validated": typer.accuracy,
    }
