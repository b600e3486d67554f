"""Why an entity's summary is what it is."""

from contextlib import closing

import numpy as np

from models.graph.terms import key_of
from workers.context import Context
from workers.errors import KgbriefError
from workers.pipeline.desk import Desk
from workers.store import triples
from workers.store.reports import Record

TOP_PREDICATES = 10
TOP_OBJECTS = 5


def explain(context: Context, uri: str) -> list[Record]:
    """The entity's most probable predicates, each with its top objects: the paper's Tables 4 and 5."""
    with closing(Desk(context)) as desk:
        enricher = desk.enricher()
        stored = desk.graph.describe([key_of(uri)]).get(uri)
        if enricher is None or stored is None:
            raise KgbriefError(f"{uri} is waiting to be recomputed; try again after `kgbrief recompute`")
        facts = enricher.tabulate([stored])
        theta = enricher.evidence(facts).theta
        predicates: dict[str, Record] = {}
        for row in np.argsort(-theta, kind="stable")[: np.count_nonzero(theta)]:
            relation = facts.relations[facts.relation[row]]
            if relation.name not in predicates and len(predicates) < TOP_PREDICATES:
                words = enricher.learned.eslda.top_words(relation.name, 2 * TOP_OBJECTS)
                iris = context.database.read(triples.iris_of, [key for key, _ in words])
                nodes = desk.graph.nodes(iris.values())
                objects = [
                    {"uri": iri, "label": desk.graph.reading.value_label(iri, nodes[iri]), "probability": phi}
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
