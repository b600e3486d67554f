"""The queue of jobs, the jobs that did not succeed, and retrying them."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel

from workers.enrichment import submitting
from workers.monitoring.status import read_status
from workers.paging import slice_of
from workers.queue import reports
from workers.queue.reports import UnsuccessfulState
from workers.service.dependencies import ContextParam, Count, FormFields, Name, Number
from workers.service.pages.forms import go_to
from workers.service.rendering import address, render

CHARTED_MINUTES = 30
ROWS_ON_A_PAGE = 20
router = APIRouter()


class GroupForm(BaseModel):
    cause: Name | None = None
    host: Name | None = None


class JobForm(GroupForm):
    """The job to retry, and the list that it was in."""

    job: Number
    state: UnsuccessfulState
    skip: Count = 0


@router.get("/queue")
def queue(context: ContextParam, skip: Count = 0, requeued: Count | None = None) -> HTMLResponse:
    status, minutes = read_status(context), reports.finished_by_minute(context, CHARTED_MINUTES)
    failures = slice_of(status["failures"], skip, ROWS_ON_A_PAGE)
    return render(
        "queue.html", status=status, minutes=minutes, failures=failures, size=ROWS_ON_A_PAGE, requeued=requeued
    )


@router.post("/queue")
def retry_group(context: ContextParam, fields: FormFields) -> Response:
    form = GroupForm.model_validate(fields)
    return go_to(f"/queue?requeued={len(submitting.retry(context, host=form.host, cause=form.cause))}")


@router.get("/jobs")
def jobs(
    context: ContextParam,
    state: UnsuccessfulState = "failed",
    cause: Name = "",
    host: Name = "",
    skip: Count = 0,
    requeued: Count | None = None,
) -> HTMLResponse:
    found = reports.list_unsuccessful(context, state, cause, host, skip, ROWS_ON_A_PAGE)
    query = {"state": state, "cause": cause, "host": host}
    return render("jobs.html", jobs=found, query=query, size=ROWS_ON_A_PAGE, requeued=requeued)


@router.post("/jobs")
def retry_job(context: ContextParam, fields: FormFields) -> Response:
    form = JobForm.model_validate(fields)
    requeued = submitting.retry(context, ids=[form.job])
    return go_to(address("/jobs", **form.model_dump(exclude={"job"}), requeued=str(len(requeued))))
