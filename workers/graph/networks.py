"""Reading a whole stored graph into memory."""

from collections.abc import Set

from models.graph.description import Links, merge_by_node
from models.graph.memory import network_of_records
from models.graph.network import Network
from models.graph.profile import GraphProfile
from models.graph.vocabulary import Conventions
from workers.db.database import Database
from workers.graph.store import conventions, fetched, parts, tombstones
from workers.graph.store.sources import INPUT_PREFIX, SOURCE_GRAPH


def read_network(database: Database, profile: GraphProfile, graph: str, *, folds: bool = True) -> Network:
    """Read a graph, without what was forgotten and, in the source graph, without what was deleted.

    Unless `folds` is false, its entities are records, and helper nodes are no nodes of the network.
    """
    pieces = [(part.iri, part.outgoing) for part in database.read(parts.read_all_outgoing, graph)]
    if graph == SOURCE_GRAPH:
        pieces += database.read(fetched.read_all_outgoing)
    outgoing = merge_by_node(pieces)
    gone = {
        iri for iri, tombstone in database.read(tombstones.read).items() if tombstone.forgotten or graph == SOURCE_GRAPH
    }
    if gone:
        outgoing = {iri: _without(links, gone) for iri, links in outgoing.items() if iri not in gone}
    if not folds:
        return Network(profile.with_conventions(Conventions()), outgoing)
    if graph.startswith(INPUT_PREFIX):
        return network_of_records(outgoing, profile)
    found = database.read(conventions.read, graph).conventions
    return network_of_records(outgoing, profile.with_conventions(found), discovers=False)


def _without(links: Links, gone: Set[str]) -> Links:
    remaining = {predicate: [term for term in terms if term not in gone] for predicate, terms in links.items()}
    return {predicate: terms for predicate, terms in remaining.items() if terms}
