"""Reading a whole stored graph into memory."""

from collections.abc import Set

from models.graph.description import Links, merge
from models.graph.network import Network
from models.graph.profile import GraphProfile
from workers.db.database import Database
from workers.graph.store import fetched, parts, tombstones
from workers.graph.store.sources import SOURCE_GRAPH


def read_network(database: Database, profile: GraphProfile, graph: str) -> Network:
    """Read a graph, without what was forgotten and, in the source graph, without what was deleted."""
    pieces = [(part.iri, part.outgoing) for part in database.read(parts.read_all_outgoing, graph)]
    if graph == SOURCE_GRAPH:
        pieces += database.read(fetched.read_all_outgoing)
    outgoing: dict[str, Links] = {}
    for iri, links in pieces:
        outgoing[iri] = merge([outgoing[iri], links]) if iri in outgoing else links
    gone = {
        iri for iri, tombstone in database.read(tombstones.read).items() if tombstone.forgotten or graph == SOURCE_GRAPH
    }
    if gone:
        outgoing = {iri: _without(links, gone) for iri, links in outgoing.items() if iri not in gone}
    return Network(profile, outgoing)


def _without(links: Links, gone: Set[str]) -> Links:
    remaining = {predicate: [term for term in terms if term not in gone] for predicate, terms in links.items()}
    return {predicate: terms for predicate, terms in remaining.items() if terms}
