"""Reading a whole stored graph into memory."""

from models.graph.description import Links, merge
from models.graph.network import Network
from models.graph.profile import GraphProfile
from workers.store import sources, tombstones, triples
from workers.store.database import Database
from workers.store.packing import unpack


def input_graph(location: str) -> str:
    """The name of a graph that is neither source nor reference."""
    return f"input {location}"


def read_network(database: Database, profile: GraphProfile, graph: str) -> Network:
    outgoing: dict[str, Links] = {}
    for iri, packed in database.read(triples.all_outgoing, graph):
        outgoing[iri] = merge([outgoing[iri], unpack(packed)]) if iri in outgoing else unpack(packed)
    if graph == sources.SOURCE_GRAPH and (gone := set(database.read(tombstones.iris))):
        outgoing = {
            iri: {name: kept for name, terms in links.items() if (kept := [term for term in terms if term not in gone])}
            for iri, links in outgoing.items()
            if iri not in gone
        }
    return Network(profile, outgoing)
