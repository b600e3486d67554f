"""The ways in which a job's state may change. Every statement that changes one is built here."""

from enum import Enum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Update, literal_column, or_

from workers.db.tables import jobs
from workers.queue.job import FINISHED_STATES, JobState


class Event(Enum):
    CLAIM = "a worker claims it"
    HOLD = "it is fetched, and there is no model yet"
    RELEASE = "a model is published, or it is submitted again"
    GIVE_BACK = "its worker stops, dies or does not reach it"
    RERUN = "it ends, but was asked for again meanwhile"
    POSTPONE = "it should be tried later"
    WAKE = "its wait is over"
    SUCCEED = "its results are stored"
    MISS = "the source has no such entity"
    FAIL = "it cannot work, or has no attempts left"
    REOPEN = "it is submitted, retried or outdated"


class Transition(NamedTuple):
    sources: tuple[JobState, ...]
    target: JobState


TRANSITIONS = {
    Event.CLAIM: Transition((JobState.QUEUED,), JobState.RUNNING),
    Event.HOLD: Transition((JobState.RUNNING,), JobState.HELD),
    Event.RELEASE: Transition((JobState.HELD,), JobState.QUEUED),
    Event.GIVE_BACK: Transition((JobState.RUNNING,), JobState.QUEUED),
    Event.RERUN: Transition((JobState.RUNNING,), JobState.QUEUED),
    Event.POSTPONE: Transition((JobState.RUNNING,), JobState.WAITING),
    Event.WAKE: Transition((JobState.WAITING,), JobState.QUEUED),
    Event.SUCCEED: Transition((JobState.RUNNING,), JobState.DONE),
    Event.MISS: Transition((JobState.RUNNING,), JobState.NOT_FOUND),
    Event.FAIL: Transition((JobState.RUNNING,), JobState.FAILED),
    Event.REOPEN: Transition(FINISHED_STATES, JobState.QUEUED),
}


def in_state(*states: JobState) -> ColumnElement[bool]:
    """The condition that a job is in one of `states`. They are written out, so that partial indexes apply."""
    return or_(*(jobs.c.state == literal_column(f"'{state}'") for state in states))


def transition(event: Event, now: float, *conditions: ColumnElement[bool], **values: Any) -> Update:
    """Build the UPDATE that applies `event` to those jobs that meet `conditions` and are in a state that allows it."""
    sources, target = TRANSITIONS[event]
    implied: dict[str, Any] = {"state": target.value, "finished_at": now if target in FINISHED_STATES else None}
    if JobState.RUNNING in sources:
        implied |= {"lease_owner": None, "lease_ends_at": None, "rerun": False}
    if target in FINISHED_STATES:
        implied["batch_limit"] = None
    if event is Event.REOPEN:
        implied |= {"due_at": now, "crashes": 0}
    return jobs.update().where(in_state(*sources), *conditions).values(implied | values)
