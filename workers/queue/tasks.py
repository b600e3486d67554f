"""Tasks: jobs that each turn one stored request, such as two graphs to match, into one result."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from models.graph.terms import key_of
from workers.db.transaction import Transaction
from workers.queue.job import Job, Priority, job_key
from workers.queue.runner import Batch
from workers.queue.store import claims, leases, submissions, tasks

Request = TypeVar("Request")
Result = TypeVar("Result")
REST_FACTOR = 4
"""While a feed is followed, a task is not renewed until it has rested this many times as long as it last ran."""


@dataclass(frozen=True)
class TaskKind(Generic[Request]):
    """A kind of task, with the dataclass of its requests. They are stored as JSON, so new fields need defaults."""

    name: str
    request_type: type[Request]
    subject_of: Callable[[Request], str | None] = lambda _: None
    """Gives the entity that a request is about, if there is one."""

    def key(self, name: str) -> int:
        return job_key(name, self.name)

    def store(self, transaction: Transaction, requests: Mapping[str, Request]) -> None:
        """Store requests by name, in place of earlier ones of those names."""
        rows = []
        for name, request in requests.items():
            subject = self.subject_of(request)
            subject_key = key_of(subject) if subject else None
            rows.append(tasks.TaskRow(self.key(name), self.name, name, msgspec.json.encode(request), subject_key))
        tasks.store(transaction, rows)

    def submit(self, transaction: Transaction, requests: Mapping[str, Request]) -> list[int]:
        """Store requests and queue their jobs. Returns the keys."""
        self.store(transaction, requests)
        return submissions.submit_named(transaction, self.name, requests)

    def requests(self, transaction: Transaction) -> dict[str, Request]:
        """Return all stored requests by name."""
        return {name: self._decode(stored) for name, stored in tasks.of_kind(transaction, self.name).items()}

    def renew(self, transaction: Transaction, names: Collection[str], priority: Priority) -> list[int]:
        """Queue these tasks again, because their results are out of date."""
        return submissions.renew_named(transaction, self.name, names, priority)

    def remove(self, transaction: Transaction, names: Collection[str]) -> None:
        """Delete these tasks' requests and jobs."""
        keys = [self.key(name) for name in names]
        submissions.cancel(transaction, keys)
        tasks.remove(transaction, keys)

    def handle(
        self, batch: Batch, compute: Callable[[Request], Result], store: Callable[[Transaction, Job, Result], None]
    ) -> None:
        """Run a batch of these tasks. `store` is called in the transaction that ends a job, if it is still ours."""
        database = batch.context.database

        def finish(transaction: Transaction, job: Job, result: Result, seconds: float) -> None:
            if job.id in claims.confirm_owned(transaction, batch.owner):
                store(transaction, job, result)
                tasks.rest(transaction, job.key, REST_FACTOR * seconds)
                claims.finish(transaction, [job.id])

        def postpone(transaction: Transaction, job: Job, seconds: float) -> None:
            claims.postpone(transaction, claims.confirm_owned(transaction, batch.owner) & {job.id}, seconds)

        for job in batch.jobs:
            stored = database.read(tasks.read, job.key)
            if stored is None:  # it was removed after the claim
                continue
            request, rest_seconds = stored
            if job.renewal and rest_seconds > 0 and database.read(leases.live, leases.FOLLOWER):
                database.write(postpone, job, rest_seconds)
                continue
            began = time.monotonic()
            result = compute(self._decode(request))
            database.write(finish, job, result, time.monotonic() - began)

    def _decode(self, stored: bytes) -> Request:
        return msgspec.json.decode(stored, type=self.request_type)
