"""The caches that browsing keeps between requests."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from workers.browsing.census import CensusCache
from workers.config.store import read_recipe
from workers.context import Context
from workers.db.views import Record
from workers.enrichment.inference import Enricher, EnricherCache
from workers.graph.cache import GraphCache
from workers.graph.reading import Graph
from workers.graph.store.sources import SOURCE_GRAPH
from workers.topics.exploration import describe_topics


class Explorer:
    """Lends the graphs and the models to one thread at a time. It reads nothing until it is asked."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.census = CensusCache(context.database)
        self._lock = threading.RLock()
        self._graphs: dict[str, GraphCache] = {}
        self._enrichers = EnricherCache(context)
        self._topics: list[Record] = []
        self._topics_as_of: tuple[int, int] | None = None

    @contextmanager
    def graph(self, name: str = SOURCE_GRAPH) -> Iterator[Graph]:
        """Lend one of the stored graphs."""
        with self._lock:
            yield self._refreshed(name).graph

    @contextmanager
    def enricher(self) -> Iterator[Enricher | None]:
        """Lend the newest models, or None while there are none for the stored settings."""
        with self._lock:
            yield self._enrichers.current(self._refreshed(SOURCE_GRAPH))

    def topics(self) -> list[Record]:
        """Return the topics that are some entity's main one, the largest first. Until they are learned, none."""
        if not self.context.database.read(read_recipe).topic_count:  # which spares the home page loading the models
            return []
        with self.enricher() as enricher:
            if enricher is None or not len(enricher.models.vectors.keys):
                return []
            as_of = enricher.version.id, self._graphs[SOURCE_GRAPH].revision
            if as_of != self._topics_as_of:
                self._topics = [topic for topic in describe_topics(enricher) if topic["entities"]]
                self._topics_as_of = as_of
            return self._topics

    def _refreshed(self, name: str) -> GraphCache:
        if name in self._graphs:
            self._graphs[name].refresh()
        else:
            self._graphs[name] = GraphCache(self.context, lambda _: name)
        return self._graphs[name]
