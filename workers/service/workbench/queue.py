"""The chart of finished jobs, and retrying one job."""

from typing import Annotated

from fastapi import APIRouter, Query

from api_client.records import Requeued
from workers.enrichment import submitting
from workers.queue import reports
from workers.service.dependencies import ContextParam, Number

router = APIRouter()


@router.get("/throughput")
def read_throughput(context: ContextParam, minutes: Annotated[int, Query(ge=1, le=60)] = 30) -> list[dict[str, int]]:
    """The jobs that finished in each of the last minutes, by state, the latest minute first."""
    return reports.finished_by_minute(context, minutes)


@router.post("/jobs/{number}/retry")
def retry_job(context: ContextParam, number: Number) -> Requeued:
    """Requeue one job of any kind, if it failed, waits or found nothing."""
    return Requeued(len(submitting.retry(context, ids=[number])))
