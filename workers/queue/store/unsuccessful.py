"""The jobs that failed, wait for a retry, or found nothing."""

from typing import Literal

from sqlalchemy import select

from workers.db import views
from workers.db.expressions import among, count_rows
from workers.db.tables import jobs
from workers.db.transaction import Transaction
from workers.db.views import Record
from workers.paging import Slice
from workers.queue.job import JobState
from workers.queue.transitions import in_state

UnsuccessfulState = Literal["failed", "waiting", "not_found"]


def page(
    transaction: Transaction, state: UnsuccessfulState, cause: str | None, host: str | None, skip: int, limit: int
) -> Slice[Record]:
    """Return rows of `report_jobs` in this state, the newest first. They are found through the state's own index."""
    wanted = select(jobs.c.id).where(in_state(JobState(state)))
    for column, value in ((jobs.c.cause, cause), (jobs.c.host, host)):
        if value:
            wanted = wanted.where(column == value)
    # Adding 0 keeps the planner from walking all jobs in order of id.
    ids = transaction.column(wanted.order_by((jobs.c.id + 0).desc()).offset(skip).limit(limit))
    rows = views.jobs.select().where(among(views.jobs.c.id, ids)).order_by(views.jobs.c.id.desc())
    return Slice(views.records(transaction, rows), skip, int(transaction.value(count_rows(wanted))))
