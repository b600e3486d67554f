"""The queues of predictions that await a verdict. `workers.review` stores the verdicts."""

from dataclasses import dataclass

from workers.browsing.explorer import Explorer
from workers.browsing.nodes import describe
from workers.context import Context
from workers.curation import store
from workers.curation.precision import Precision, estimate
from workers.curation.store import KINDS as KINDS
from workers.curation.store import PredictionRow
from workers.curation.store import Queue as Queue
from workers.db.transaction import Transaction
from workers.enrichment.store.results import REFERENCE_TASK
from workers.graph.store.sources import REFERENCE_GRAPH, SOURCE_GRAPH
from workers.matching.store import ALIGN, MATCH
from workers.paging import Slice
from workers.review import store as review
from workers.review.store import Kind


@dataclass(frozen=True)
class Prediction:
    """That `uri` is the same as `other`, or has it as a type."""

    uri: str
    label: str | None
    graph: str
    other: str
    other_label: str | None
    other_graph: str
    confidence: float
    likelier: str | None
    """For a doubted type, the class that the evidence points to."""


@dataclass(frozen=True)
class QueueSummary:
    queue: Queue
    undecided: int
    precision: Precision


@dataclass(frozen=True)
class Verdict:
    """A decision, seen from one of its entities."""

    kind: Kind
    other: str
    other_label: str
    accepted: bool


def summarize(context: Context) -> list[QueueSummary]:
    read = context.database.read
    return [QueueSummary(queue, read(store.count_undecided, queue), estimate(context, queue)) for queue in KINDS]


def undecided(context: Context, queue: Queue, skip: int, limit: int, *, of_sample: bool = False) -> Slice[Prediction]:
    """Return predictions that await a verdict: all, the least sure first, or those of the sample, as drawn."""
    read = context.database.read
    if of_sample:
        sample = read(store.undecided_of_sample, queue)
        rows, total = sample[skip : skip + limit], len(sample)
    else:
        rows, total = read(store.least_sure, queue, skip, limit), read(store.count_undecided, queue)
    graphs = read(_graphs_by_task)
    return Slice([_to_prediction(row, graphs.get(row.task_key, (SOURCE_GRAPH,))) for row in rows], skip, total)


def decisions_about(explorer: Explorer, uri: str) -> list[Verdict]:
    """Return the verdicts that bear on a node's results."""
    verdicts = []
    for decision in explorer.context.database.read(review.by_subject, [uri]).get(uri, []):
        other = decision.other if decision.uri == uri else decision.uri
        label = describe(explorer, other, with_incoming=False).label
        verdicts.append(Verdict(decision.kind, other, label, bool(decision.accepted)))
    return verdicts


def _graphs_by_task(transaction: Transaction) -> dict[int | None, tuple[str, ...]]:
    """Two graphs may use one IRI for different things, so each side is shown from its own."""
    graphs: dict[int | None, tuple[str, ...]] = {REFERENCE_TASK: (SOURCE_GRAPH, REFERENCE_GRAPH)}
    graphs |= {MATCH.key(name): request.graphs for name, request in MATCH.requests(transaction).items()}
    graphs |= {ALIGN.key(name): request.graphs for name, request in ALIGN.requests(transaction).items()}
    return graphs


def _to_prediction(row: PredictionRow, graphs: tuple[str, ...]) -> Prediction:
    return Prediction(
        row.uri, row.label, graphs[0], row.other, row.other_label, graphs[-1], row.confidence, row.likelier
    )
