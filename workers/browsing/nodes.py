"""All that is known of one node, in whichever stored graph has it, and whether or not it has a card."""

from contextlib import suppress
from dataclasses import dataclass, field

from models.graph.description import INCOMING_CAP, Description
from models.graph.facts import Facts, tabulate
from models.graph.terms import is_iri, key_of
from models.graph.vocabulary import Role
from models.summaries import heading
from workers.browsing import store
from workers.browsing.explorer import Explorer
from workers.context import Context
from workers.db.transaction import Transaction
from workers.db.views import Record
from workers.enrichment.explanations import explain_facts
from workers.enrichment.store import cards
from workers.errors import InputError, NotStoredError
from workers.graph.reading import Graph
from workers.graph.store import parts, tombstones
from workers.graph.store.sources import REFERENCE_GRAPH, SOURCE_GRAPH
from workers.inputs.uris import require_uri, spellings
from workers.matching.store import pairs_with
from workers.topics.exploration import nearest_entities

SIMILAR_ENTITIES = 6


@dataclass(frozen=True)
class Value:
    """An entity, a class or a literal, as a reader sees it."""

    label: str
    uri: str | None
    """Null for a literal or a blank node."""


@dataclass
class FactGroup:
    """The facts that a reader sees under one label."""

    label: str
    incoming: bool
    is_heading: bool
    """Whether these are the node's own names, types or abstracts."""
    predicates: list[str] = field(default_factory=list)
    """The predicates and paths that have this label, as preferences name them."""
    values: list[Value] = field(default_factory=list)
    is_cut: bool = False
    """Whether the graph may have more values than kgbrief keeps of an incoming predicate."""
    unread: int = 0
    """How many more it has, where that is known."""


@dataclass(frozen=True)
class NodeDetails:
    """A node with all its facts."""

    uri: str
    graph: str
    label: str
    description: str | None
    classes: list[Value]
    facts: list[FactGroup]
    is_known: bool
    """Whether a stored graph has it, or a remote source may."""
    is_gone: bool
    """Whether it was deleted or forgotten."""
    card: Record | None
    """Its results. When they are explained, each fact has a `why`, and a predicted type has `evidence`."""
    similar: list[Record] | None = None
    """The entities with the nearest topics. Null unless it is explained and topics have been learned."""


def describe(
    explorer: Explorer,
    typed: str,
    graph_name: str | None = None,
    *,
    explained: bool = False,
    with_incoming: bool = True,
) -> NodeDetails:
    """Describe a node as the source graph has it, or else as another graph does."""
    read = explorer.context.database.read
    iri, graphs = read(_locate, typed)
    graph_name = graph_name if graph_name in graphs else next(iter(graphs), SOURCE_GRAPH)
    is_gone = bool(read(tombstones.read, [key_of(iri)]))
    card = next(iter(read(cards.read, [iri])), None) if graph_name == SOURCE_GRAPH else None
    with explorer.graph(graph_name) as graph:
        stored = None if is_gone else graph.describe([key_of(iri)], with_incoming).get(iri)
        record = stored.description if stored else Description(iri, {}, {}, False)
        facts, similar = tabulate([record], graph.profile, graph.nodes), None
        if card and stored and explained:
            card, similar = _explain(explorer, facts, card)
        label = card["label"] if card else _label(graph, facts, is_gone)
        return NodeDetails(
            uri=iri,
            graph=graph_name,
            label=label,
            description=heading.describe(graph.profile, record.outgoing, label),
            classes=_classes(graph, facts),
            facts=_group(facts),
            is_known=bool(stored or graph.remotes) and not is_gone,
            is_gone=is_gone,
            card=card,
            similar=similar,
        )


def facts_under(node: NodeDetails, label: str) -> FactGroup:
    """Return the node's facts that have this label, or raise an error."""
    for group in node.facts:
        if group.label == label:
            return group
    raise NotStoredError(f"{node.label} has no facts under {label!r}")


def is_stored(context: Context, iri: str) -> bool:
    """Whether one of the stored graphs has this node."""
    return bool(context.database.read(parts.graphs_with, [key_of(iri)]))


def is_on_a_card(context: Context, iri: str) -> bool:
    """Whether some entity's summary shows this node."""
    return context.database.read(store.is_shown, key_of(iri))


def pairs_with_others(context: Context, iri: str) -> list[Record]:
    """Return a node's matches and candidates, the likeliest first, without a representative's match to itself."""
    return [pair for pair in context.database.read(pairs_with, [iri]) if pair["uri"] != pair["match"]]


def shared_values(first: NodeDetails, second: NodeDetails) -> set[str]:
    """Return the labels of the values that both nodes have."""
    own, others = ({value.label for group in node.facts for value in group.values} for node in (first, second))
    return own & others


def _locate(transaction: Transaction, typed: str) -> tuple[str, list[str]]:
    """Return the IRI as it is stored, and the graphs that have it, with the source first."""
    iris = [typed]  # a file may hold an IRI that nobody could submit
    with suppress(InputError):
        if uri := cards.resolve(transaction, typed):
            return uri, [SOURCE_GRAPH, *parts.graphs_with(transaction, [key_of(uri)])]
        iris += spellings(typed)
    for iri in dict.fromkeys(iris):
        if graphs := parts.graphs_with(transaction, [key_of(iri)]):
            return iri, sorted(graphs, key=lambda name: (name != SOURCE_GRAPH, name != REFERENCE_GRAPH, name))
    return require_uri(typed).uri, []


def _explain(explorer: Explorer, facts: Facts, card: Record) -> tuple[Record, list[Record] | None]:
    with explorer.enricher() as enricher:
        if enricher is None:
            return card, None
        has_topics = len(enricher.models.vectors.keys) > 0
        similar = nearest_entities(enricher, facts, SIMILAR_ENTITIES) if has_topics else None
        return explain_facts(enricher, facts, card), similar


def _label(graph: Graph, facts: Facts, is_gone: bool) -> str:
    """Of a node that was not fetched, a remote source has often given the label as a neighbour's."""
    record = facts.descriptions[0]
    if record.outgoing or is_gone:
        return facts.names[0]
    return graph.profile.value_label(record.iri, graph.nodes([record.iri])[record.iri])


def _classes(graph: Graph, facts: Facts) -> list[Value]:
    iris = facts.own_nodes[0].types
    nodes = graph.nodes(iris)
    return [Value(graph.profile.class_label(iri, nodes[iri]), iri) for iri in iris if not nodes[iri].hidden]


def _group(facts: Facts) -> list[FactGroup]:
    groups: dict[str, FactGroup] = {}
    record, profile = facts.descriptions[0], facts.profile
    for start, end in zip(facts.run_starts[:-1].tolist(), facts.run_starts[1:].tolist(), strict=True):
        relation, label = facts.relations[facts.relation[start]], facts.relation_labels[facts.relation[start]]
        role = Role.FACT if relation.incoming else relation.role
        is_heading = role in (Role.LABEL, Role.TYPE, Role.ABSTRACT)
        group = groups.setdefault(label, FactGroup(label, relation.incoming, is_heading))
        group.predicates.append(relation.predicate)
        if record.truncated and relation.incoming:
            kept = len(record.incoming[relation.predicate])
            group.unread += record.uncut_sizes.get(relation.predicate, kept) - kept
            group.is_cut |= kept >= INCOMING_CAP or group.unread > 0
        for value in facts.value[start:end].tolist():
            term, node = facts.terms[value], facts.nodes[value]
            is_class = role is Role.TYPE and is_iri(term)
            shown = profile.class_label(term, node) if is_class else profile.value_label(term, node)
            group.values.append(Value(shown, term if is_iri(term) else None))
    for group in groups.values():
        group.values = sorted(set(group.values), key=lambda value: (value.label.casefold(), value.uri or ""))
    return sorted(groups.values(), key=lambda group: (not group.is_heading, group.incoming, group.label.casefold()))
