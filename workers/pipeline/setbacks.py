"""What becomes of a job whose fetch did not work. Pure decisions: no clock, no database."""

import random
from dataclasses import dataclass

from api_client.errors import FetchError, HostUnavailable, NotFound, TryLater
from models.graph.wording import printable
from workers.store.claims import Job, Setback
from workers.store.hosts import Pause

LONGEST_WAIT_IN_BACKOFFS = 256
LONGEST_LAG_WAIT_SECONDS = 60.0
GIVE_UP_ON_HOST_SECONDS = 7 * 86_400
# Few enough that jobs come back in batches, and enough that they do not all come back at once.
_JITTERS = (1.0, 1.125, 1.25, 1.375, 1.5)


@dataclass(frozen=True)
class RetryPolicy:
    backoff_seconds: float
    max_attempts: int
    lag_seconds: float

    def decide(self, job: Job, error: FetchError, now: float, pause: Pause | None = None) -> Setback:
        """`pause` is that of the error's host, if it has one."""
        cause, host, message = error.cause, error.host, printable(str(error))[:2000]
        if isinstance(error, HostUnavailable):
            if pause is None:
                return Setback("waiting", cause, host, message, self.backoff_seconds, counts=False)
            if pause.down_for > GIVE_UP_ON_HOST_SECONDS:
                return Setback("failed", pause.cause, host, f"{message}, and so it has been for a week")
            was_answered = cause == "throttled" or (cause != "paused" and error.retry_after is not None)
            return Setback("waiting", pause.cause, host, message, max(pause.seconds_left, 0), was_answered)
        if isinstance(error, NotFound):
            if self.may_lag(job, now):
                return self.wait_for_source(job, host, "the source does not serve it yet")
            return Setback("not_found", cause, host, message)
        if isinstance(error, TryLater) and job.attempts + 1 < self.max_attempts:
            return Setback("waiting", cause, host, message, self._delay(job))
        return Setback("failed", cause, host, message)

    def may_lag(self, job: Job, now: float) -> bool:
        """Whether the source may still be catching up with the feed that announced this job."""
        return job.heard_at is not None and now < job.heard_at + self.lag_seconds

    def wait_for_source(self, job: Job, host: str, reason: str) -> Setback:
        return Setback("waiting", "source_lags", host, reason, min(self._delay(job), LONGEST_LAG_WAIT_SECONDS))

    def _delay(self, job: Job) -> float:
        doublings = min(1 << min(job.attempts, 30), LONGEST_WAIT_IN_BACKOFFS)
        return self.backoff_seconds * doublings * random.choice(_JITTERS)
