"""Where the features are plugged in: the handler of each kind of job, and each feature's part in invalidation.

Handlers are imported when their first job arrives, so that a command which only queues or reads starts quickly.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING

from workers.config.settings import Settings
from workers.context import Context, Features, Listener, open_context
from workers.curation.dependencies import drop_hidden_samples
from workers.digests.dependencies import requeue_digests
from workers.digests.store import DIGEST
from workers.enrichment import submitting
from workers.enrichment.dependencies import requeue_entities
from workers.enrichment.store.renewals import CHUNK_SIZE, RENEW_ALL
from workers.feeds.store import forget_dropped_folders
from workers.graph.cache import GraphCache
from workers.graph.store.sources import LINKED_DATA
from workers.linking.dependencies import RELINK, requeue_documents
from workers.linking.store import index
from workers.linking.store.documents import LINK
from workers.matching.dependencies import requeue_graph_tasks
from workers.matching.store import ALIGN, COMMUNITIES, MATCH
from workers.queue.job import ENTITY, Priority
from workers.queue.runner import Batch
from workers.queue.store import claims, leases
from workers.review.dependencies import drop_forgotten_decisions
from workers.training import schedule
from workers.training.dependencies import note_change
from workers.training.store import versions

if TYPE_CHECKING:
    from workers.enrichment.job import EntityHandler
    from workers.linking.index import IndexCache

SMALL_BATCH = 150


class WorkerState:
    """The handlers of one worker process, with the caches that they keep between batches."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._cleanup = ExitStack()
        self._graphs = GraphCache(context)
        self._handlers: dict[str, Callable[[Batch], None]] = {
            ENTITY: lambda batch: self._entity_handler(batch),
            RENEW_ALL: lambda _: submitting.finish_renewing_all(context, Priority.BACKGROUND),
            LINK: self._link,
            RELINK.name: self._relink,
            DIGEST.name: self._digest,
            MATCH.name: self._match,
            ALIGN.name: self._align,
            COMMUNITIES.name: self._group,
        }

    def batch_size(self) -> int:
        """Large batches cost least, but news must not wait behind one, nor a slow host sit on many jobs."""
        size, read = self._context.settings.batch_size, self._context.database.read
        may_ask_hosts = LINKED_DATA in self._graphs.graph.remotes and read(claims.next_kind) != LINK
        if may_ask_hosts or read(leases.live, leases.FOLLOWER):
            return min(size, SMALL_BATCH)
        return size

    def handle(self, batch: Batch) -> None:
        # After the claim, so that a change made before it is seen here, and one made later runs the jobs again.
        self._graphs.refresh()
        self._handlers[batch.kind](batch)

    def learn(self) -> bool:
        return schedule.learn_if_due(self._context, self._graphs)

    def has_model(self) -> bool:
        return self._context.database.read(versions.has_model)

    def queue_refreshes(self) -> None:
        submitting.queue_refreshes(self._context, CHUNK_SIZE)

    def use_idle_time(self) -> None:
        if self._context.database.read(index.stamp):
            from workers.linking.indexing import update_index

            update_index(self._context, is_needed=False)

    def close(self) -> None:
        self._cleanup.close()

    @cached_property
    def _entity_handler(self) -> "EntityHandler":
        from workers.enrichment.job import EntityHandler

        return self._cleanup.enter_context(closing(EntityHandler(self._context, self._graphs)))

    @cached_property
    def _indexes(self) -> "IndexCache":
        from workers.linking.index import IndexCache

        return IndexCache(self._context)

    def _link(self, batch: Batch) -> None:
        from workers.linking.job import link_documents

        link_documents(batch, self._indexes.current())

    def _relink(self, batch: Batch) -> None:
        from workers.linking.relinking import relink

        relink(batch)

    def _digest(self, batch: Batch) -> None:
        from workers.digests.job import make_digests

        make_digests(batch, self._graphs.graph)

    def _match(self, batch: Batch) -> None:
        from workers.matching.job import match

        match(batch, self._graphs.graph.profile)

    def _align(self, batch: Batch) -> None:
        from workers.matching.job import align

        align(batch, self._graphs.graph.profile)

    def _group(self, batch: Batch) -> None:
        from workers.matching.job import group

        group(batch, self._graphs.graph.profile)


FEATURES = Features(
    open_handlers=WorkerState,
    dependents=(
        note_change,
        requeue_entities,
        requeue_documents,
        requeue_digests,
        requeue_graph_tasks,
        forget_dropped_folders,
        drop_forgotten_decisions,
        drop_hidden_samples,
    ),
)


def connect(
    settings: Settings, listener: Listener | None = None, create: bool = True
) -> AbstractContextManager[Context]:
    """Open the database that `settings` names, with all features plugged in."""
    return open_context(settings, FEATURES, listener, create)
