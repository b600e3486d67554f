"""Explaining why an entity's summary and types are what they are."""

import numpy as np

from models.arrays import Floats
from models.graph import paths
from models.graph.facts import Facts
from models.graph.terms import key_of
from models.summaries.selection import is_among
from models.summaries.summarizer import Evidence
from workers.context import Context
from workers.db.views import Record
from workers.enrichment.inference import Enricher, EnricherCache
from workers.enrichment.types import explain_types
from workers.errors import KgbriefError
from workers.graph.cache import GraphCache
from workers.training.corpus import read_facts

TOP_PREDICATES = 10
TOP_OBJECTS = 5


def explain(context: Context, card: Record) -> Record:
    """Return `card` with a `why` for each fact, `evidence` for a predicted type, and ES-LDA's `predicates`."""
    cache = GraphCache(context)
    enricher, facts = EnricherCache(context).current(cache), read_facts(cache.graph, [key_of(card["uri"])])
    if enricher is None or not facts.descriptions:
        raise KgbriefError(f"{card['uri']} is waiting to be recomputed; try again after `kgbrief recompute`")
    return explain_facts(enricher, facts, card)


def explain_facts(enricher: Enricher, facts: Facts, card: Record) -> Record:
    """Do what `explain` does, with models that are loaded and the one entity's facts."""
    evidence = enricher.evidence(facts)
    rows = {facts.path(row): row for row in range(len(facts.value))}
    summary = [line | {"why": _why(enricher, facts, evidence, rows.get(line["path"]))} for line in card["summary"]]
    types = explain_types(enricher.graph, enricher.recipe, enricher.models, facts, enricher.bags, card["types"])
    return card | {"types": types, "summary": summary, "predicates": _top_predicates(enricher, facts, evidence.theta)}


def _why(enricher: Enricher, facts: Facts, evidence: Evidence, row: int | None) -> str:
    if row is None:
        return "it was in the description when the summary was made"
    predicate = facts.relations[facts.relation[row]].predicate
    if any(is_among(predicate, preferences.pinned) for preferences in enricher.preferences(facts)):
        return "its predicate is pinned"
    return enricher.summarizer.why(facts, evidence, row)


def _top_predicates(enricher: Enricher, facts: Facts, theta: Floats) -> list[Record]:
    """The entity's most probable predicates, each with its top objects, as in the paper's Tables 4 and 5."""
    predicates: dict[str, Record] = {}
    for row in np.argsort(-theta, kind="stable")[: np.count_nonzero(theta)]:
        relation = facts.relations[facts.relation[row]]
        if relation.name not in predicates and len(predicates) < TOP_PREDICATES:
            predicates[relation.name] = {
                "predicate": paths.without_notes(relation.predicate),
                "label": facts.relation_labels[facts.relation[row]],
                "probability": float(theta[row]),
                "top_objects": _top_objects(enricher, relation.name),
            }
    return list(predicates.values())


def _top_objects(enricher: Enricher, topic: str) -> list[Record]:
    graph = enricher.graph
    phi_by_key = dict(enricher.models.eslda.top_words(topic, 2 * TOP_OBJECTS))  # some may be hidden
    iris = graph.iris_of(phi_by_key)
    nodes = graph.nodes(iris.values())
    shown = [(iris[key], phi) for key, phi in phi_by_key.items() if key in iris and not nodes[iris[key]].hidden]
    return [
        {"uri": iri, "label": graph.profile.value_label(iri, nodes[iri]), "probability": phi}
        for iri, phi in shown[:TOP_OBJECTS]
    ]
