"""Each line of the table of transitions, and the constraints that keep a job's columns in step with its state."""

from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from workers.db.schema import open_database
from workers.db.tables import jobs
from workers.errors import DataRejected
from workers.queue.job import FINISHED_STATES, JobState
from workers.queue.transitions import TRANSITIONS, Event, transition

LEASE = {"lease_owner": "me", "lease_ends_at": 9.0}
MOVES = {
    Event.CLAIM: {"queued": "running"},
    Event.HOLD: {"running": "held"},
    Event.RELEASE: {"held": "queued"},
    Event.GIVE_BACK: {"running": "queued"},
    Event.RERUN: {"running": "queued"},
    Event.POSTPONE: {"running": "waiting"},
    Event.WAKE: {"waiting": "queued"},
    Event.SUCCEED: {"running": "done"},
    Event.MISS: {"running": "not_found"},
    Event.FAIL: {"running": "failed"},
    Event.REOPEN: {"done": "queued", "not_found": "queued", "failed": "queued"},
}


@pytest.fixture
def database(any_db):
    with closing(open_database(any_db)) as database:
        yield database


def add_job(transaction, key, state, /, **changes):
    row = {"key": key, "submitted": state, "uri": "a:b", "state": state, "priority": 2, "due_at": 0, "refetch": False}
    row |= LEASE if state == JobState.RUNNING else {"finished_at": 1} if state in FINISHED_STATES else {}
    transaction.execute(jobs.insert().values(row | changes))


@pytest.mark.parametrize("event", Event, ids=lambda event: event.name)
def test_an_event_moves_the_jobs_that_it_applies_to_and_no_others(db, event):
    def play(transaction):
        for key, state in enumerate(JobState):
            add_job(transaction, key, state.value)
        transaction.execute(transition(event, 5.0, **LEASE if event is Event.CLAIM else {}))
        return transaction.rows(select(jobs.c.submitted, jobs.c.state))

    with closing(open_database(db)) as database:
        assert {before: after for before, after in database.write(play) if before != after} == MOVES[event]


def test_the_schema_refuses_a_job_whose_columns_disagree(database):
    faults = [
        ("paused", {}),
        ("queued", LEASE),
        ("running", {"lease_owner": None}),
        ("done", {"finished_at": None}),
        ("waiting", {"finished_at": 1}),
        ("queued", {"rerun": True}),
        ("queued", {"priority": 0}),
        ("queued", {"uri": None}),
    ]
    for state, changes in faults:
        with pytest.raises(DataRejected):
            database.write(add_job, 1, state, **changes)
    database.write(add_job, 1, "queued")


def test_the_diagram_in_the_docs_has_every_transition():
    page = (Path(__file__).parents[3] / "docs/architecture.md").read_text(encoding="utf-8")
    arrows = [
        f"{source} --> {target}: {event.value}"
        for event, (sources, target) in TRANSITIONS.items()
        for source in sources
    ]
    assert [line.strip() for line in page.splitlines() if " --> " in line and "[*]" not in line] == arrows
