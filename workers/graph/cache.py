"""A graph and the recipe that a long-lived process keeps between batches or requests."""

from collections.abc import Callable

from workers.config.recipe import StoredRecipe
from workers.config.store import read_recipe
from workers.context import Context
from workers.db.transaction import Transaction
from workers.graph.invalidation import JOURNAL
from workers.graph.reading import Graph
from workers.graph.store.sources import SOURCE_GRAPH


class GraphCache:
    """Holds `graph` and `recipe` as of a `revision` of the journal, until `refresh` brings them up to date."""

    graph: Graph
    recipe: StoredRecipe

    def __init__(self, context: Context, choose: Callable[[Transaction], str] = lambda _: SOURCE_GRAPH) -> None:
        """`choose` gives the name of the graph, which may change with its sources."""
        self._context = context
        self._choose = choose
        self.revision = context.database.read(JOURNAL.revision)
        self._open()

    def refresh(self) -> None:
        """Drop what has changed since the last call."""
        database, known = self._context.database, self.revision
        # The revision is read first, so that a change made meanwhile is seen again next time.
        self.revision = database.read(JOURNAL.revision)
        if self.graph.is_worn_out():
            self._open()
        elif self.revision != known:
            changed = database.read(JOURNAL.changed_since, known)
            if changed is None or database.read(self._choose) != self.graph.name:
                self._open()
            else:
                self.recipe = database.read(read_recipe)
                self.graph.evict(changed)

    def _open(self) -> None:
        database = self._context.database
        self.recipe = database.read(read_recipe)
        self.graph = Graph(self._context, self.recipe.profile(), database.read(self._choose))
