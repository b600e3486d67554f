"""The handlers of `match`, `align` and `communities` jobs. Each imports its method only when it runs."""

from collections.abc import Sequence

from models import matching
from models.graph.network import Network
from models.graph.profile import GraphProfile
from models.matching import Decisions
from workers.graph.networks import read_network
from workers.graph.store.sources import SOURCE_GRAPH
from workers.matching.store import (
    ALIGN,
    COMMUNITIES,
    MATCH,
    MATCHES,
    MEMBERS,
    AlignRequest,
    CommunitiesRequest,
    MatchRequest,
    MatchRow,
    MemberRow,
)
from workers.queue.runner import Batch
from workers.review import store as review
from workers.review.decisions import as_pairs


def match(batch: Batch, profile: GraphProfile) -> None:
    """Match the entities of each job's two graphs, or find the duplicates in its one."""
    from models.matching.duplicates import find_duplicates

    def compute(request: MatchRequest) -> list[MatchRow]:
        first, *others = _read_networks(batch, profile, request.graphs)
        decisions = _read_decisions(batch)
        if not others:
            return [MatchRow(*pair, "duplicates") for pair in find_duplicates(first, request.classes[0], decisions)]
        scope = matching.Scope(request.classes, request.many)
        found = matching.load(request.method).match((first, others[0]), scope, decisions)
        return [MatchRow(*pair, request.method) for pair in found]

    MATCH.handle(batch, compute, MATCHES.replace)


def align(batch: Batch, profile: GraphProfile) -> None:
    """Align the classes, properties and concepts of each job's two ontologies or thesauri."""

    def compute(request: AlignRequest) -> list[MatchRow]:
        first, second = _read_networks(batch, profile, request.graphs)
        wordnet, decisions = batch.context.settings.wordnet, _read_decisions(batch)
        found = matching.load(request.method).align((first, second), wordnet, decisions)
        return [MatchRow(*pair, request.method) for pair in found]

    ALIGN.handle(batch, compute, MATCHES.replace)


def group(batch: Batch, profile: GraphProfile) -> None:
    """Find the communities of the source graph."""
    from models.communities.grouping import find_communities

    def compute(request: CommunitiesRequest) -> list[MemberRow]:
        network = read_network(batch.context.database, profile, SOURCE_GRAPH)
        iris, groups, names = find_communities(network, request.count, request.method, request.shared_topics)
        return [MemberRow(iri, number, names[number], request.method) for iri, number in zip(iris, groups, strict=True)]

    COMMUNITIES.handle(batch, compute, MEMBERS.replace)


def _read_networks(batch: Batch, profile: GraphProfile, graphs: Sequence[str]) -> list[Network]:
    return [read_network(batch.context.database, profile, graph, folds=False) for graph in graphs]


def _read_decisions(batch: Batch) -> Decisions:
    return as_pairs(batch.context.database.read(review.of_matches))
