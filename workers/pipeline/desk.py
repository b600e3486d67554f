"""What one process keeps between batches, for as long as the database says that it still holds."""

from api_client.addresses import AddressGuard
from api_client.entities import RemoteSource
from models.linking.ranked import RankedLinker
from models.linking.ranked import shipped as shipped_linker
from models.summaries import weights
from models.summaries.ranker import Blend
from workers.context import Context
from workers.pipeline.indexing import NameIndex
from workers.pipeline.inference import Enricher
from workers.pipeline.learned import Learned
from workers.pipeline.type_rows import bagger
from workers.sources.gate import HostGate
from workers.sources.graph import Graph
from workers.sources.remote import allow_named, open_source, open_web
from workers.store import feeds, leases, state, trained, versions
from workers.store.sources import LINKED_DATA, Source
from workers.store.transaction import Transaction

SMALL_BATCH = 150


class Desk:
    def __init__(self, context: Context) -> None:
        self.context = context
        guard = AddressGuard(context.settings.allow_host)
        self.gate = HostGate(context, guard)
        self._web = open_web(context.settings, guard, self.gate)
        self._clients: dict[Source, RemoteSource] = {}
        self.index = NameIndex(context)
        self._loaded: tuple[int, Learned] | None = None
        self.state, self._version = context.database.read(_look)
        self._open_graph()

    def close(self) -> None:
        self._web.close()

    def batch_size(self) -> int:
        """Large batches cost least, but news must not wait behind one, nor a slow host sit on many jobs."""
        is_small = LINKED_DATA.id in self.remotes or self.context.database.read(leases.live, leases.FOLLOWER)
        return min(self.context.settings.batch_size, SMALL_BATCH) if is_small else self.context.settings.batch_size

    def refresh(self) -> None:
        before = self.state
        self.state, self._version = self.context.database.read(_look)
        has_changed = (before.epoch, before.recipe_json) != (self.state.epoch, self.state.recipe_json)
        if has_changed or self.graph.is_worn_out():
            self._open_graph()

    def _open_graph(self) -> None:
        self.recipe = self.state.recipe()
        self.graph = Graph(self.context.database, self.recipe.profile(), self.context.settings.neighbour_seconds)
        taught = self.context.database.read(trained.read)
        self._blend: Blend = ()
        if "summarizer" in taught:
            examples, stored = taught["summarizer"]
            self._blend = weights.blend_with(weights.from_bytes(stored), examples)
        self.linker = RankedLinker.from_bytes(taught["linker"][1]) if "linker" in taught else shipped_linker()
        allow_named(self._web.guard, self.context.database.read(feeds.names))
        self._clients = {
            source: self._clients.get(source) or open_source(self._web, source) for source in self.graph.remotes
        }
        self.remotes = {source.id: client for source, client in self._clients.items()}

    def enricher(self) -> Enricher | None:
        """None while there is no model for the current recipe."""
        version = self._version
        if version is None or version.fingerprint != self.recipe.fingerprint():
            return None
        if self._loaded is None or self._loaded[0] != version.id:
            chunks = self.context.database.read(versions.chunks, version.id)
            if not chunks:
                return None
            self._loaded = version.id, Learned.from_chunks(chunks)
        return Enricher(
            self.graph,
            self.recipe,
            version,
            self._loaded[1],
            self._blend,
            bagger(self.graph, self.recipe, self.context.settings.wordnet),
        )


def _look(transaction: Transaction) -> tuple[state.State, versions.Version | None]:
    return state.read(transaction), versions.newest(transaction)
