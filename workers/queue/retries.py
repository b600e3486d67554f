"""The retry policy: what becomes of a job whose fetch did not work. It reads no clock and no database."""

import random
from dataclasses import dataclass
from typing import NamedTuple

from api_client.errors import FetchError, HostUnavailable, NotFound, TryLater
from models.graph.wording import printable
from workers.queue.job import Job, JobState, RetryDecision

LONGEST_WAIT_IN_BACKOFFS = 256
LONGEST_LAG_WAIT_SECONDS = 60.0
GIVE_UP_ON_HOST_SECONDS = 7 * 86_400
MAX_ERROR_LENGTH = 2000
# Few enough that jobs come back in batches, and enough that they do not all come back at once.
_JITTERS = (1.0, 1.125, 1.25, 1.375, 1.5)


class HostPause(NamedTuple):
    """A host that is being left alone, or has not answered since it was."""

    host: str
    seconds_left: float
    down_for: float
    cause: str
    error: str


@dataclass(frozen=True)
class RetryPolicy:
    """Exponential back-off with jitter, in which an outage of the whole host costs a job no attempts."""

    backoff_seconds: float
    max_attempts: int
    lag_seconds: float

    def decide(self, job: Job, error: FetchError, now: float, pause: HostPause | None = None) -> RetryDecision:
        """Decide what follows `error`. `pause` is that of the error's host, if it has one."""
        message = printable(str(error))[:MAX_ERROR_LENGTH]
        if isinstance(error, HostUnavailable):
            return self._wait_for_host(error, message, pause)
        if isinstance(error, NotFound):
            if self.may_lag(job, now):
                return self.wait_for_source(job, error.host, "the source does not serve it yet")
            return RetryDecision(JobState.NOT_FOUND, error.cause, error.host, message)
        if isinstance(error, TryLater) and job.attempts + 1 < self.max_attempts:
            return RetryDecision(JobState.WAITING, error.cause, error.host, message, self._delay(job))
        return RetryDecision(JobState.FAILED, error.cause, error.host, message)

    def may_lag(self, job: Job, now: float) -> bool:
        """Whether the source may still be catching up with the feed that announced this job."""
        return job.heard_at is not None and now < job.heard_at + self.lag_seconds

    def wait_for_source(self, job: Job, host: str, reason: str) -> RetryDecision:
        """Decide on a short wait for a source that lags behind its feed."""
        delay = min(self._delay(job), LONGEST_LAG_WAIT_SECONDS)
        return RetryDecision(JobState.WAITING, "source_lags", host, reason, delay)

    def _wait_for_host(self, error: HostUnavailable, message: str, pause: HostPause | None) -> RetryDecision:
        host = error.host
        if pause is None:
            return RetryDecision(JobState.WAITING, error.cause, host, message, self.backoff_seconds, uses_attempt=False)
        if pause.down_for > GIVE_UP_ON_HOST_SECONDS:
            return RetryDecision(JobState.FAILED, pause.cause, host, f"{message}, and so it has been for a week")
        was_answered = error.cause == "throttled" or (error.cause != "paused" and error.retry_after is not None)
        delay = max(pause.seconds_left, 0)
        return RetryDecision(JobState.WAITING, pause.cause, host, message, delay, uses_attempt=was_answered)

    def _delay(self, job: Job) -> float:
        backoffs = min(1 << min(job.attempts, 30), LONGEST_WAIT_IN_BACKOFFS)
        return self.backoff_seconds * backoffs * random.choice(_JITTERS)
