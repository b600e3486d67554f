"""One batch of entity jobs: claim, fetch, store descriptions, infer, store results."""

from collections.abc import Sequence
from functools import partial

from api_client.errors import FetchError, HostUnavailable
from models.graph.terms import key_of
from models.graph.vocabulary import revision_of
from workers.inputs.uris import to_iri
from workers.pipeline import fetching
from workers.pipeline.desk import Desk
from workers.pipeline.neighbours import fetch_neighbours
from workers.pipeline.setbacks import RetryPolicy
from workers.sources.graph import Stored
from workers.store import claims, hosts, jobs, results, state, tasks, tombstones, triples, versions
from workers.store.claims import Job, Setback
from workers.store.jobs import Lane
from workers.store.results import Result
from workers.store.sources import LINKED_DATA
from workers.store.transaction import Transaction


class Batch:
    """A job that ends up in neither `found` nor `failed` was not reached, and goes back to the queue."""

    def __init__(self, desk: Desk, holder: str, claimed: Sequence[Job]) -> None:
        self._desk = desk
        self._database = desk.context.database
        self._holder = holder
        self._jobs = {job.id: job for job in claimed}
        self._harvest = fetching.Harvest(desk.graph, desk.remotes)
        settings = desk.context.settings
        self._policy = RetryPolicy(settings.backoff_seconds, settings.max_attempts, settings.lag_seconds)
        self._found: dict[int, Stored] = {}
        self._failed: dict[int, FetchError] = {}

    def run(self) -> None:
        self._fetch()
        enricher = self._desk.enricher()
        found = self._found
        if not (enricher and self._was_only_read()):
            found = self._database.write(self._store_fetched, self._pauses(), enricher is not None)
            self._desk.graph.unsaved.clear()
        if enricher and found:
            entities = list({each.key: each for each in found.values()}.values())
            earlier = self._database.read(results.digests, [each.key for each in entities])
            self._database.write(self._store_results, found, enricher.enrich(entities, earlier))

    def _fetch(self) -> None:
        graph, remotes = self._desk.graph, self._desk.remotes
        to_fetch: dict[int, str] = {}
        to_read: dict[int, str] = {}
        for job in self._jobs.values():
            if remotes and not job.refetch:
                to_read[job.id] = job.uri
            else:  # from the start, since a redirect may lead elsewhere by now
                asked = job.uri if job.submitted == job.uri else to_iri(job.submitted)
                (to_fetch if remotes else to_read)[job.id] = asked
        outcomes = fetching.resolve(graph, to_read, partial(fetching.read_stored, graph))
        # A graph may use a page's address as an IRI, where it would otherwise stand for another.
        missed = (self._jobs[number] for number, each in outcomes.items() if not isinstance(each, Stored))
        as_typed = {job.id: job.submitted for job in missed if job.submitted != to_read[job.id]}
        retried = fetching.resolve(graph, as_typed, partial(fetching.read_stored, graph))
        outcomes |= {number: each for number, each in retried.items() if isinstance(each, Stored)}
        if remotes and LINKED_DATA.id not in remotes:  # what is not stored may well be at a named source
            to_fetch |= {number: to_read[number] for number, each in outcomes.items() if not isinstance(each, Stored)}
            outcomes = {number: each for number, each in outcomes.items() if number not in to_fetch}
        outcomes |= fetching.resolve(graph, to_fetch, self._harvest.read)
        unlabelled = fetch_neighbours(graph, remotes, list(self._harvest.fetched.values())) if to_fetch else {}
        for number, outcome in outcomes.items():
            if not isinstance(outcome, Stored):
                self._failed[number] = outcome
            elif outcome.description.iri in unlabelled:
                self._failed[number] = unlabelled[outcome.description.iri]
            else:
                self._found[number] = outcome

    def _pauses(self) -> dict[str, hosts.Pause]:
        """Pause the hosts that turned out to be down, and return all that are paused."""
        if not self._failed:
            return {}
        pauses = {pause.host: pause for pause in self._database.read(hosts.pauses)}
        for error in set(self._failed.values()):
            is_new = error.host not in pauses or pauses[error.host].seconds_left <= 0
            if isinstance(error, HostUnavailable) and error.cause != "paused" and is_new:
                pauses[error.host] = self._desk.gate.pause(error)
        return pauses

    def _store_fetched(
        self, transaction: Transaction, pauses: dict[str, hosts.Pause], can_infer: bool
    ) -> dict[int, Stored]:
        """End the jobs that cannot go on, store what was fetched, and return the jobs that go on."""
        held = claims.still_held(transaction, self._holder)
        setbacks: dict[Setback, list[int]] = {}
        for number in held & self._failed.keys():
            error = self._failed[number]
            setback = self._policy.decide(self._jobs[number], error, transaction.now, pauses.get(error.host))
            setbacks.setdefault(setback, []).append(number)
        found = {}
        for number, stored in self._found.items():
            job = self._jobs[number]
            if number not in held:
                continue
            if job.revision and self._is_behind(job, stored) and self._policy.may_lag(job, transaction.now):
                setback = self._policy.wait_for_source(job, "", "the source still serves an older revision")
                setbacks.setdefault(setback, []).append(number)
            else:
                found[number] = stored
        for setback, numbers in setbacks.items():
            claims.set_back(transaction, numbers, setback)

        renamed = self._renamed(found)
        claims.rename(transaction, renamed)
        vanished = {key_of(self._jobs[n].uri) for n in renamed} - {each.key for each in found.values()}
        for setback, numbers in setbacks.items():
            if setback.state == "not_found":
                vanished.update(key_of(self._jobs[number].uri) for number in numbers)
        self._store_descriptions(transaction, found, vanished)
        if not can_infer:
            claims.hold(transaction, found)
        return found

    def _renamed(self, found: dict[int, Stored]) -> dict[int, str]:
        return {n: each.description.iri for n, each in found.items() if each.description.iri != self._jobs[n].uri}

    def _was_only_read(self) -> bool:
        """As is usual with files. There is then nothing to store before the results, and no lock to wait for."""
        awaits_revisions = any(job.revision for job in self._jobs.values())
        return not (self._desk.remotes or self._failed or awaits_revisions or self._renamed(self._found))

    def _is_behind(self, job: Job, stored: Stored) -> bool:
        served = revision_of(stored.description.outgoing)
        return served is not None and served < (job.revision or 0)

    def _store_descriptions(self, transaction: Transaction, found: dict[int, Stored], vanished: set[int]) -> None:
        keys = {each.key for each in found.values()}
        fetched = {place: each for place, each in self._harvest.fetched.items() if place[0] in keys}
        changed = set()
        if fetched:
            changed = triples.store_descriptions(transaction, fetched, min(each.fetched_at for each in found.values()))
        for source_id, missing in self._harvest.missing.items():
            changed.update(triples.drop_descriptions(transaction, keys.intersection(missing), source_id))
        if vanished:
            changed.update(triples.drop_descriptions(transaction, vanished))
            results.remove(transaction, vanished)
        triples.store_neighbours(transaction, self._desk.graph.unsaved)
        versions.note_changes(transaction, changed)

    def _store_results(self, transaction: Transaction, found: dict[int, Stored], enriched: list[Result]) -> None:
        epoch = state.read(transaction, "FOR SHARE").epoch
        held = claims.still_held(transaction, self._holder) & found.keys()
        fetched_at = {found[number].key: found[number].fetched_at for number in held}
        fresh = [result for result in enriched if fetched_at.pop(result.entity.key, None) is not None]
        results.store(transaction, fresh)
        job_of = {found[number].key: number for number in held}
        matches = [(job_of[each.entity.key], each.entity.uri, *each.match) for each in fresh if each.match]
        tasks.replace_entity_matches(transaction, [each.entity.uri for each in fresh], matches)
        results.confirm(transaction, fetched_at)
        claims.finish(transaction, held)
        if epoch != self._desk.state.epoch:  # something on these cards may have been deleted meanwhile
            gone = tombstones.since(transaction, self._desk.state.epoch)
            jobs.requeue(transaction, results.cards_showing(transaction, gone), Lane.FRESH)
