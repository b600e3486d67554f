"""What a job is: its states, its priority, and the values that go into the queue and come out of it."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

from models.graph.terms import key_of

ENTITY = "entity"
"""The kind of job that enriches one entity. Its request is in the job's own row; other kinds store theirs apart."""


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    HELD = "held"
    """Fetched, and set aside until there is a model. Reports show it as queued."""
    WAITING = "waiting"
    """To be queued again at a set time."""
    DONE = "done"
    NOT_FOUND = "not_found"
    FAILED = "failed"


OPEN_STATES = (JobState.QUEUED, JobState.RUNNING, JobState.HELD, JobState.WAITING)
FINISHED_STATES = (JobState.DONE, JobState.NOT_FOUND, JobState.FAILED)


class Priority(IntEnum):
    """Lower numbers are served first."""

    FRESH = 1
    """News from a feed, and jobs that somebody waits for."""
    NORMAL = 2
    BACKGROUND = 3


def job_key(submitted: str, kind: str = ENTITY) -> int:
    """Return the key of a job. There is one job for each kind and submitted name, however often it is asked for."""
    return key_of(f"{kind} {submitted}")


class Submission(NamedTuple):
    """A request to enrich one entity."""

    submitted: str
    """The URI as it was given."""
    uri: str
    by_name: bool = True
    """False if it is only asked for because a file describes it. Its results then go when that file stops to."""
    revision: int | None = None
    """The source must serve this revision or a later one."""
    published_at: float | None = None
    heard_at: float | None = None
    """Set for news from a feed, which the source may be slow to reflect."""


class Job(NamedTuple):
    """A claimed job. The fields are columns of the `jobs` table, where they are explained."""

    id: int
    key: int
    kind: str
    submitted: str
    uri: str
    attempts: int = 0
    refetch: bool = False
    renewal: bool = False
    by_name: bool = False
    allow_shrink: bool = False
    revision: int | None = None
    heard_at: float | None = None


class RetryDecision(NamedTuple):
    """What becomes of a job that did not succeed."""

    state: JobState
    cause: str | None
    host: str | None
    error: str | None
    delay: float = 0.0
    uses_attempt: bool = True
