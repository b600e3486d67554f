"""The handlers of `match`, `align` and `communities` jobs. Each imports its method only when it runs."""

from models.graph.network import Network
from models.graph.profile import GraphProfile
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


def match(batch: Batch, profile: GraphProfile) -> None:
    """Match the instances of each job's two graphs."""
    from models.matching.instances import match_instances

    def compute(request: MatchRequest) -> list[MatchRow]:
        networks = _read_pair(batch, profile, request.graphs)
        found = match_instances(networks, request.classes, request.method, request.many)
        return [MatchRow(*pair, request.method) for pair in found]

    MATCH.handle(batch, compute, MATCHES.replace)


def align(batch: Batch, profile: GraphProfile) -> None:
    """Align the classes and properties of each job's two ontologies."""
    from models.matching.ontologies import align_ontologies

    def compute(request: AlignRequest) -> list[MatchRow]:
        networks = _read_pair(batch, profile, request.graphs)
        found = align_ontologies(networks, request.method, batch.context.settings.wordnet)
        return [MatchRow(*pair, request.method) for pair in found]

    ALIGN.handle(batch, compute, MATCHES.replace)


def group(batch: Batch, profile: GraphProfile) -> None:
    """Find the communities of the source graph."""
    from models.communities.grouping import find_communities

    def compute(request: CommunitiesRequest) -> list[MemberRow]:
        network = read_network(batch.context.database, profile, SOURCE_GRAPH)
        iris, groups, names = find_communities(network, request.count, request.method)
        return [MemberRow(iri, number, names[number], request.method) for iri, number in zip(iris, groups, strict=True)]

    COMMUNITIES.handle(batch, compute, MEMBERS.replace)


def _read_pair(batch: Batch, profile: GraphProfile, graphs: tuple[str, str]) -> tuple[Network, Network]:
    first, second = (read_network(batch.context.database, profile, graph) for graph in graphs)
    return first, second
