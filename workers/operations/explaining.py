"""Why an entity's summary is what it is."""

from contextlib import closing

import numpy as np

from models.arrays import Floats
from models.graph.facts import Facts
from models.graph.terms import key_of
from models.summaries.summarizer import Evidence
from workers.context import Context
from workers.errors import KgbriefError
from workers.pipeline.desk import Desk
from workers.pipeline.inference import Enricher
from workers.store import triples
from workers.store.reports import Record

TOP_PREDICATES = 10
TOP_OBJECTS = 5


def explain(context: Context, card: Record) -> Record:
    """`card` with a `why` for each fact, and with ES-LDA's `predicates`."""
    uri = card["uri"]
    with closing(Desk(context)) as desk:
        enricher = desk.enricher()
        stored = desk.graph.describe([key_of(uri)]).get(uri)
        if enricher is None or stored is None:
            raise KgbriefError(f"{uri} is waiting to be recomputed; try again after `kgbrief recompute`")
        facts = enricher.tabulate([stored])
        evidence = enricher.evidence(facts)
        rows = {facts.triple(row): row for row in range(len(facts.value))}
        summary = [
            line | {"why": _why(enricher, facts, evidence, rows.get(line["triple"]))} for line in card["summary"]
        ]
        return card | {"summary": summary, "predicates": _predicates(context, enricher, facts, evidence.theta)}


def _why(enricher: Enricher, facts: Facts, evidence: Evidence, row: int | None) -> str:
    if row is None:
        return "it was in the description when the summary was made"
    if any(
        facts.relations[facts.relation[row]].predicate in preferences.pinned
        for preferences in enricher.preferences(facts)
    ):
        return "pinned with `kgbrief prefer`"
    return enricher.summarizer.why(facts, evidence, row)


def _predicates(context: Context, enricher: Enricher, facts: Facts, theta: Floats) -> list[Record]:
    """The entity's most probable predicates, each with its top objects: the paper's Tables 4 and 5."""
    predicates: dict[str, Record] = {}
    for row in np.argsort(-theta, kind="stable")[: np.count_nonzero(theta)]:
        relation = facts.relations[facts.relation[row]]
        if relation.name not in predicates and len(predicates) < TOP_PREDICATES:
            words = enricher.learned.eslda.top_words(relation.name, 2 * TOP_OBJECTS)
            iris = context.database.read(triples.iris_of, [key for key, _ in words])
            nodes = enricher.graph.nodes(iris.values())
            objects = [
                {"uri": iri, "label": enricher.graph.profile.value_label(iri, nodes[iri]), "probability": phi}
                for key, phi in words
                if (iri := iris.get(key)) and not nodes[iri].hidden
            ]
            predicates[relation.name] = {
                "predicate": relation.predicate,
                "label": facts.relation_labels[facts.relation[row]],
                "probability": float(theta[row]),
                "top_objects": objects[:TOP_OBJECTS],
            }
    return list(predicates.values())
