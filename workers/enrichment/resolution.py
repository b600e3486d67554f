"""Resolving a batch of entity jobs: what each one's URI leads to now, read from the database or fetched."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial

from api_client.entities import RemoteSource
from api_client.errors import FetchError, NotFound
from workers.enrichment.fetching import FetchBuffer, Outcome, Reader, read_stored, resolve
from workers.enrichment.losses import doubt_losses
from workers.enrichment.neighbours import translate_neighbours
from workers.enrichment.store import results
from workers.graph.reading import Graph, StoredNode
from workers.graph.store.sources import LINKED_DATA
from workers.inputs.uris import to_iri
from workers.queue.job import Job
from workers.queue.runner import Batch


@dataclass
class Resolution:
    """What became of each job, by id. A job that is neither found nor failed was not reached."""

    buffer: FetchBuffer
    found: dict[int, StoredNode] = field(default_factory=dict)
    failed: dict[int, FetchError] = field(default_factory=dict)
    new_uris: dict[int, str] = field(default_factory=dict)
    """For the jobs that now stand for another entity than they did."""
    vanished: dict[int, str] = field(default_factory=dict)
    """For some of the jobs that are not found or have a new URI, the entity that is no more."""


class Resolver:
    """Resolves one batch."""

    def __init__(self, batch: Batch, graph: Graph, remotes: Mapping[int, RemoteSource]) -> None:
        self._context = batch.context
        self._jobs = {job.id: job for job in batch.jobs}
        self._graph = graph
        self._remotes = remotes
        self._buffer = FetchBuffer(graph, remotes)
        self._read_stored: Reader = partial(read_stored, graph)
        # A renewal reads what its job found before. A fetch starts over, since a redirect may lead elsewhere by now.
        self._asked = {job.id: job.uri if remotes and not job.refetch else _first_iri(job) for job in batch.jobs}

    def run(self, lagging: Collection[int]) -> Resolution:
        """Resolve all jobs. Those in `lagging` will wait if they are not found, and so lose nothing yet."""
        outcomes = self._read_or_fetch()
        outcomes |= self._undescribed(outcomes)
        earlier = self._earlier_entities(outcomes)
        outcomes |= self._doubted_losses([job_id for job_id in outcomes if job_id not in lagging])
        resolution = Resolution(self._buffer)
        for job_id, outcome in outcomes.items():
            self._record(resolution, self._jobs[job_id], outcome, earlier.get(job_id))
        if self._remotes:
            self._graph.remember({iri: {} for job_id, iri in resolution.vanished.items() if job_id not in lagging})
        return resolution

    def _read_or_fetch(self) -> dict[int, Outcome]:
        is_fetched = {job.id for job in self._jobs.values() if self._remotes and job.refetch}
        to_read = {job_id: iri for job_id, iri in self._asked.items() if job_id not in is_fetched}
        outcomes = resolve(self._graph, to_read, self._read_stored)
        # A graph may use a page's address as an IRI, where it would otherwise stand for another.
        missed = (self._jobs[job_id] for job_id, outcome in outcomes.items() if isinstance(outcome, FetchError))
        as_typed = {job.id: job.submitted for job in missed if job.submitted != to_read[job.id]}
        for job_id, outcome in resolve(self._graph, as_typed, self._read_stored).items():
            if isinstance(outcome, StoredNode):
                outcomes[job_id] = outcome
        if self._remotes and LINKED_DATA.id not in self._remotes:  # what is not stored may be at a named source
            is_fetched |= {job_id for job_id, outcome in outcomes.items() if isinstance(outcome, FetchError)}
        read = {job_id: outcome for job_id, outcome in outcomes.items() if job_id not in is_fetched}
        to_fetch = {job_id: iri for job_id, iri in self._asked.items() if job_id in is_fetched}
        return read | self._untranslated(read) | resolve(self._graph, to_fetch, self._buffer.read)

    def _untranslated(self, read: Mapping[int, Outcome]) -> dict[int, Outcome]:
        """Fetch the labels that stored entities lack since the language changed. Returns the jobs that must wait."""
        found = {job_id: outcome for job_id, outcome in read.items() if isinstance(outcome, StoredNode)}
        try:
            if found and self._remotes and LINKED_DATA.id not in self._remotes:
                translate_neighbours(self._graph, self._remotes, list(found.values()))
        except FetchError as error:
            return dict.fromkeys(found, error)
        return {}

    def _undescribed(self, outcomes: Mapping[int, Outcome]) -> dict[int, Outcome]:
        """Drop the entities that were only there because a file described them, and that it describes no more."""
        is_entity = self._graph.profile.vocabulary.is_entity
        doubtful = {
            job_id: outcome.description.iri
            for job_id, outcome in outcomes.items()
            if isinstance(outcome, StoredNode)
            and not self._jobs[job_id].by_name
            and not is_entity(outcome.description.iri, outcome.description.outgoing)
        }
        wanted = set(self._context.database.read(results.asked_for_by_name, doubtful.values())) if doubtful else set()
        gone = NotFound("the source no longer describes it")
        return {job_id: gone for job_id, iri in doubtful.items() if iri not in wanted}

    def _earlier_entities(self, outcomes: Mapping[int, Outcome]) -> dict[int, Outcome | None]:
        """For jobs that once led through a redirect and now lead elsewhere, read what they led to."""
        led_to = {
            job_id: self._jobs[job_id].uri
            for job_id, outcome in outcomes.items()
            if self._jobs[job_id].uri != self._asked[job_id] and _has_left(self._jobs[job_id], outcome)
        }
        found = resolve(self._graph, led_to, self._buffer.read if self._remotes else self._read_stored)
        return {job_id: found.get(job_id) for job_id in led_to}

    def _doubted_losses(self, job_ids: Collection[int]) -> dict[int, Outcome]:
        if self._context.settings.allow_shrink or not self._buffer.missing:
            return {}
        guarded = [self._jobs[job_id] for job_id in job_ids if not self._jobs[job_id].allow_shrink]
        doubts: dict[str, FetchError] = {}
        for source_id, missing in self._buffer.missing.items():
            lost = missing.intersection(job.uri for job in guarded)
            doubts |= doubt_losses(self._context.database, source_id, self._remotes[source_id], lost)
        return {job.id: doubts[job.uri] for job in guarded if job.uri in doubts}

    def _record(self, resolution: Resolution, job: Job, outcome: Outcome, earlier: Outcome | None) -> None:
        if isinstance(outcome, StoredNode):
            resolution.found[job.id] = outcome
        else:
            resolution.failed[job.id] = outcome
        if not _has_left(job, outcome):
            return
        is_gone = job.uri == self._asked[job.id] or (earlier is not None and _has_left(job, earlier))
        if is_gone:
            resolution.vanished[job.id] = job.uri
        if isinstance(outcome, StoredNode):
            resolution.new_uris[job.id] = outcome.description.iri
        elif not is_gone:
            resolution.new_uris[job.id] = self._asked[job.id]


def _first_iri(job: Job) -> str:
    return job.uri if job.submitted == job.uri else to_iri(job.submitted)


def _has_left(job: Job, outcome: Outcome) -> bool:
    """Whether `outcome` shows that there is no entity at the job's URI, as against not telling."""
    if isinstance(outcome, StoredNode):
        return outcome.description.iri != job.uri
    return isinstance(outcome, NotFound)
