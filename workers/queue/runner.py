"""The runner: it claims a batch of jobs, gives it to the handler of its kind, and deals with a handler that raises."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from api_client.iris import without_credentials
from models.text.wordnet import WordNetMissing
from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import DataRejected, StoreError
from workers.queue.job import Job, JobState, RetryDecision
from workers.queue.leases import lease_owner
from workers.queue.retries import MAX_ERROR_LENGTH
from workers.queue.store import claims

log = logging.getLogger("kgbrief")


@dataclass(frozen=True)
class Batch:
    """Claimed jobs of one kind. Those that their handler does not end go back to the queue."""

    context: Context
    owner: str
    """The name under which their leases are held."""
    jobs: Sequence[Job]

    @property
    def kind(self) -> str:
        return self.jobs[0].kind


class Handlers(Protocol):
    """What the features do for one worker process. `workers.features` implements it."""

    def batch_size(self) -> int:
        """Return how many jobs to claim at once."""

    def handle(self, batch: Batch) -> None:
        """Do these jobs, and end each in the transaction that stores its results."""

    def learn(self) -> bool:
        """Make the next model version if one is due, and return whether that was done."""

    def has_model(self) -> bool:
        """Whether held jobs could go on now."""

    def queue_refreshes(self) -> None:
        """Queue some of the entities that are due to be fetched again."""

    def use_idle_time(self) -> None:
        """Do work that would otherwise delay a later job."""

    def close(self) -> None: ...


def run_batch(context: Context, handlers: Handlers) -> int:
    """Claim and run one batch. Returns how many jobs it had."""
    with lease_owner(context) as owner:
        jobs = context.database.write(claims.claim, owner, handlers.batch_size(), context.settings.lease_seconds)
        if not jobs:
            return 0
        batch = Batch(context, owner, jobs)
        try:
            handlers.handle(batch)
        except DataRejected as error:
            context.database.write(_blame, batch, "rejected_by_database", str(error))
        except StoreError:
            raise  # no job is at fault, so all go back as they were
        except WordNetMissing as error:
            context.database.write(_blame, batch, "no_wordnet", str(error))
        except Exception as error:
            log.exception("%s raised an error", claims.name_jobs(job.id for job in jobs))
            context.database.write(_blame, batch, "error", without_credentials(ascii(error)))
    return len(jobs)


def _blame(transaction: Transaction, batch: Batch, cause: str, error: str) -> None:
    """Fail the job if it ran alone. Otherwise halve the batch, so that one bad job does not fail the rest."""
    ids = claims.confirm_owned(transaction, batch.owner)
    if len(batch.jobs) > 1:
        claims.bisect(transaction, ids)
    else:
        claims.end_attempt(transaction, ids, RetryDecision(JobState.FAILED, cause, "", error[:MAX_ERROR_LENGTH]))
