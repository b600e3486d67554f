"""The handler of entity jobs: resolve, store what was fetched, infer, and store the results."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from api_client.errors import HostUnavailable
from models.graph.description import Links
from models.graph.terms import key_of
from models.graph.vocabulary import label_holder, revision_of
from workers.context import Context
from workers.db.transaction import StartAgain, Transaction
from workers.enrichment.helpers import records_around
from workers.enrichment.inference import EnricherCache
from workers.enrichment.resolution import Resolution, Resolver
from workers.enrichment.store import renewals, results, usage
from workers.enrichment.store.results import Requester, Result
from workers.graph.cache import GraphCache
from workers.graph.changes import NodesChanged
from workers.graph.deletions import linked_iris
from workers.graph.invalidation import JOURNAL, invalidate
from workers.graph.reading import StoredNode
from workers.graph.remote.clients import RemoteClients
from workers.graph.store import fetched, hosts
from workers.graph.store.sources import LINKED_DATA, SOURCE_GRAPH
from workers.queue.job import JobState, Priority, RetryDecision
from workers.queue.retries import HostPause, RetryPolicy
from workers.queue.runner import Batch
from workers.queue.store import claims
from workers.review import store as review


class EntityHandler:
    """Runs batches of entity jobs, and keeps the clients and the models between them."""

    def __init__(self, context: Context, cache: GraphCache) -> None:
        self._cache = cache
        self._clients = RemoteClients(context)
        self._enrichers = EnricherCache(context)

    def __call__(self, batch: Batch) -> None:
        _EntityBatch(batch, self._cache, self._clients).run(self._enrichers)

    def close(self) -> None:
        self._clients.close()


@dataclass(frozen=True)
class _Inferred:
    """The new results of a batch, with what they rest on besides their own descriptions."""

    results: Sequence[Result]
    terms: set[str]
    """The classes and predicates that they use."""
    omitted: Mapping[str, Collection[str]]
    """For an entity, the deleted or forgotten nodes that it is linked to."""


class _EntityBatch:
    def __init__(self, batch: Batch, cache: GraphCache, clients: RemoteClients) -> None:
        self._batch = batch
        self._context = batch.context
        self._database = batch.context.database
        self._jobs = {job.id: job for job in batch.jobs}
        self._cache = cache
        self._graph = cache.graph
        self._clients = clients
        settings = batch.context.settings
        self._policy = RetryPolicy(settings.backoff_seconds, settings.max_attempts, settings.lag_seconds)
        self._own_revision: int | None = None
        self._now = 0.0  # only news from a feed needs the time

    def run(self, enrichers: EnricherCache) -> None:
        remotes = self._clients.for_batch(self._graph.remotes, self._batch.owner, self._graph.profile.language)
        if any(job.heard_at for job in self._jobs.values()):
            self._now = self._database.read(lambda transaction: transaction.now)
        lagging = {job.id for job in self._jobs.values() if self._policy.may_lag(job, self._now)}
        resolution = Resolver(self._batch, self._graph, remotes).run(lagging)
        enricher = enrichers.current(self._cache)
        found = resolution.found
        if enricher is None or not self._only_read_stored_data(resolution):
            decisions = self._decide(resolution, self._pause_hosts(resolution))
            found = self._database.write(self._store_fetched, resolution, decisions, can_infer=enricher is not None)
            self._graph.unsaved.clear()
        if enricher and found:
            wanted = (node for job_id, node in found.items() if not self._is_news_of_a_helper(job_id, node))
            entities = list({node.key: node for node in wanted}.values())
            earlier = self._database.read(results.provenance, [node.key for node in entities])
            decided = self._database.read(review.by_subject, [node.description.iri for node in entities])
            new_results = enricher.enrich(entities, earlier, decided)
            inferred = _Inferred(new_results, self._terms_of(new_results), self._omitted_by(entities))
            self._database.write(self._store_results, found, inferred)

    def _is_news_of_a_helper(self, job_id: int, node: StoredNode) -> bool:
        """Whether a feed has announced a helper node, which renews its records and gets no card of its own."""
        is_folded = self._graph.profile.vocabulary.is_folded
        return bool(self._jobs[job_id].heard_at) and is_folded(node.description.iri, node.description.outgoing)

    def _records_of_fetched_helpers(self, resolution: Resolution) -> set[str]:
        """Return the records that are stored with an older copy of the helper nodes that were just fetched."""
        is_folded = self._graph.profile.vocabulary.is_folded
        helpers = [
            node
            for job_id, node in resolution.found.items()
            if self._jobs[job_id].refetch and is_folded(node.description.iri, node.description.outgoing)
        ]
        return records_around(self._graph.profile.vocabulary, helpers) if self._graph.remotes else set()

    def _only_read_stored_data(self, resolution: Resolution) -> bool:
        """Whether the batch only read stored data, so that nothing must be written before its results."""
        awaits_revisions = any(job.revision for job in self._jobs.values())
        return not (self._graph.remotes or resolution.failed or resolution.new_uris or awaits_revisions)

    def _pause_hosts(self, resolution: Resolution) -> dict[str, HostPause]:
        """Pause the hosts that turned out to be down, and return all that are paused."""
        if not resolution.failed:
            return {}
        pauses = {pause.host: pause for pause in self._database.read(hosts.pauses)}
        for error in set(resolution.failed.values()):
            is_new = error.host not in pauses or pauses[error.host].seconds_left <= 0
            if isinstance(error, HostUnavailable) and error.cause != "paused" and is_new:
                pauses[error.host] = self._clients.gate.pause(error)
        return pauses

    def _decide(self, resolution: Resolution, pauses: Mapping[str, HostPause]) -> dict[int, RetryDecision]:
        """Decide what becomes of each job that cannot go on."""
        decisions = {
            job_id: self._policy.decide(self._jobs[job_id], error, self._now, pauses.get(error.host))
            for job_id, error in resolution.failed.items()
        }
        for job_id, node in resolution.found.items():
            job = self._jobs[job_id]
            if job.revision and self._policy.may_lag(job, self._now):
                served = revision_of(node.description.outgoing)
                if served is not None and served < job.revision:
                    decisions[job_id] = self._policy.wait_for_source(
                        job, "", "the source still serves an older revision"
                    )
        return decisions

    def _store_fetched(
        self, transaction: Transaction, resolution: Resolution, decisions: Mapping[int, RetryDecision], can_infer: bool
    ) -> dict[int, StoredNode]:
        """Store what was fetched, end the jobs that cannot go on, and return those that do."""
        owned = claims.owned(transaction, self._batch.owner)
        settled = {
            job_id for job_id in owned if job_id not in decisions or decisions[job_id].state is JobState.NOT_FOUND
        }
        found = {job_id: node for job_id, node in resolution.found.items() if job_id in settled}
        vanished = {iri for job_id, iri in resolution.vanished.items() if job_id in settled}
        vanished -= {node.description.iri for node in found.values()}
        # The descriptions are most of the work, so they are written before the lock is taken.
        change = self._store_triples(transaction, resolution, found.values(), vanished)
        if claims.confirm_owned(transaction, self._batch.owner) != owned:
            raise StartAgain
        self._own_revision = None
        if change.described or change.renamed or change.reclassed:
            invalidate(self._context, transaction, change)
            if change.renamed or change.reclassed:
                self._own_revision = JOURNAL.revision(transaction)
        results.remove(transaction, list(map(key_of, vanished)))
        claims.set_uris(transaction, {job_id: uri for job_id, uri in resolution.new_uris.items() if job_id in settled})
        groups: dict[RetryDecision, list[int]] = {}
        for job_id in owned & decisions.keys():
            groups.setdefault(decisions[job_id], []).append(job_id)
        for decision, job_ids in groups.items():
            claims.end_attempt(transaction, job_ids, decision)
        if records := self._records_of_fetched_helpers(resolution):
            renewals.refetch(transaction, records, Priority.FRESH, allow_shrink=self._context.settings.allow_shrink)
        if not can_infer:
            claims.hold(transaction, found)
        return found

    def _store_triples(
        self, transaction: Transaction, resolution: Resolution, found: Collection[StoredNode], vanished: set[str]
    ) -> NodesChanged:
        """Store descriptions and neighbours, and return what that has changed."""
        fetched_at = {node.key: node.fetched_at for node in found}
        answers = {place: answer for place, answer in resolution.buffer.fetched.items() if place[0] in fetched_at}
        described: set[str] = set()
        if answers:
            described = fetched.store_descriptions(transaction, answers, min(fetched_at[key] for key, _ in answers))
        for source_id, missing in resolution.buffer.missing.items():
            elsewhere = fetched_at.keys() & set(map(key_of, missing))
            described.update(fetched.drop_descriptions(transaction, elsewhere, source_id))
        described.update(fetched.drop_descriptions(transaction, list(map(key_of, vanished))))
        before = fetched.store_neighbours(transaction, self._graph.unsaved, self._clients.fetched_language())
        renamed, reclassed = self._compare_neighbours(before)
        # A new name can also bring a fact into a summary that has left it out, such as one that repeated the heading.
        with_new_names = (answer for answer in answers.values() if answer.iri in renamed)
        neighbours = linked_iris(*(side for answer in with_new_names for side in (answer.outgoing, answer.incoming)))
        return NodesChanged(SOURCE_GRAPH, Priority.NORMAL, described, renamed, reclassed, neighbours, self._batch.owner)

    def _compare_neighbours(self, before: Mapping[str, Links]) -> tuple[set[str], set[str]]:
        """Return the neighbours that look different now, and those among them whose superclasses changed."""
        graph = self._graph
        # An endpoint is asked for all of an entity's neighbours. Otherwise results may show one that was never fetched.
        may_be_shown = graph.unsaved if graph.has_files or LINKED_DATA in graph.remotes else before
        renamed, reclassed = set(), set()
        for iri in may_be_shown:
            if before.get(iri, {}) != graph.unsaved[iri]:
                old, new = graph.profile.node(iri, before.get(iri, {})), graph.profile.node(iri, graph.unsaved[iri])
                if old.checksum != new.checksum:
                    renamed.add(iri)
                if old.parents != new.parents:
                    reclassed.add(iri)
        return renamed, reclassed

    def _terms_of(self, new_results: Sequence[Result]) -> set[str]:
        lines = [line for result in new_results for line in result.summary]
        predicates = {line.predicate for line in lines}
        steps = (triple for line in lines if line.path for triple in line.path.split("\n"))
        predicates.update(triple.split(" ", 2)[1].strip("<>") for triple in steps)
        classes = {row.type for result in new_results for row in result.types}
        return {*map(label_holder, predicates), *self._graph.with_superclasses(classes)}

    def _omitted_by(self, entities: Sequence[StoredNode]) -> dict[str, set[str]]:
        if not self._graph.hidden:
            return {}
        records = self._graph.fold(entities)
        return {record.iri: linked_iris(record.outgoing, record.incoming) & self._graph.hidden for record in records}

    def _store_results(self, transaction: Transaction, found: Mapping[int, StoredNode], inferred: _Inferred) -> None:
        owned = claims.confirm_owned(transaction, self._batch.owner) & found.keys()
        overtaken = self._overtaken(transaction, inferred)
        if overtaken:
            transaction.lock_exclusive()
        requesters: dict[int, Requester] = {}
        for job_id in sorted(owned, key=lambda job_id: self._jobs[job_id].by_name):  # so that a named one wins
            requesters[found[job_id].key] = Requester(job_id, bool(self._jobs[job_id].by_name))
        new_results = [result for result in inferred.results if result.entity.key in requesters]
        unchanged = {found[job_id].key: found[job_id].fetched_at for job_id in owned}
        for result in new_results:
            del unchanged[result.entity.key]
        usage.add_terms(transaction, inferred.terms)
        usage.add_omissions(transaction, ((node, iri) for iri, nodes in inferred.omitted.items() for node in nodes))
        results.store(transaction, new_results, requesters)
        results.confirm(transaction, unchanged, requesters)
        claims.finish(transaction, owned)
        if overtaken:
            usage.outdate(transaction, overtaken)
            renewals.renew(transaction, overtaken, Priority.FRESH)

    def _overtaken(self, transaction: Transaction, inferred: _Inferred) -> list[str]:
        """Return the entities whose new results rest on something that changed while they were being made."""
        changed = JOURNAL.changed_since(transaction, self._cache.revision, ignoring=self._own_revision)
        if changed is None or not changed.isdisjoint(inferred.terms):
            return [result.entity.uri for result in inferred.results]
        if not changed:
            return []
        return [
            entity.uri
            for entity, summary, _, _ in inferred.results
            if not changed.isdisjoint(
                [entity.uri, *(line.value for line in summary), *inferred.omitted.get(entity.uri, ())]
            )
        ]
