"""Health checks, and metrics for Prometheus. All come from the database, so every replica reports the same."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from workers.monitoring.status import database_answers, read_status
from workers.service.dependencies import ContextParam, Record

router = APIRouter()


@router.get("/health", responses={503: {"description": "The database does not answer."}})
def health(context: ContextParam, response: Response) -> dict[str, str]:
    """Whether the database answers. It needs no token, and so tells no more."""
    if not database_answers(context):
        response.status_code = 503
        return {"status": "unavailable"}
    return {"status": "ok"}


@router.get("/health/live")
async def liveness() -> dict[str, str]:
    """Whether the process answers, whatever the database does."""
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics(context: ContextParam) -> Response:
    return Response(generate_latest(_Snapshot(read_status(context))), media_type=CONTENT_TYPE_LATEST)


@dataclass
class _Snapshot:
    """The status as a Prometheus collector."""

    status: Record

    def collect(self) -> Iterator[Metric]:
        status, model = self.status, self.status["model"]
        for name, meaning, value in (
            (
                "queue_depth",
                "Unfinished jobs.",
                sum(status["jobs"][state] for state in ("queued", "running", "waiting")),
            ),
            ("lag_seconds", "How long the oldest queued job has been due.", status["lag_seconds"]),
            ("entities", "Entities with results.", status["entities"]),
            ("workers", "Live workers.", status["workers"]),
            ("paused_hosts", "Hosts that are being left alone.", len(status["paused_hosts"])),
            ("model_version", "The newest model version, or 0.", model["version"] or 0),
            ("model_entities", "Entities that it learned from.", model["entities"]),
            ("model_changes", "Changes that it has yet to learn.", model["changes_to_learn"]),
        ):
            yield GaugeMetricFamily(f"kgbrief_{name}", meaning, value)

        jobs = GaugeMetricFamily("kgbrief_jobs", "Stored jobs.", labels=["state"])
        for name, count in status["jobs"].items():
            jobs.add_metric([name], count)
        rates = GaugeMetricFamily("kgbrief_jobs_per_second", "Over the last minute.", labels=["outcome"])
        for outcome, count in status["last_minute"].items():
            rates.add_metric([outcome], count / 60)
        failures = GaugeMetricFamily("kgbrief_failures", "Failed and waiting jobs.", labels=["state", "cause"])
        by_cause: Counter[tuple[str, str]] = Counter()  # hosts are without number, and would make too many series
        for group in status["failures"]:
            by_cause[group["state"], group["cause"]] += group["jobs"]
        for labels, count in by_cause.items():
            failures.add_metric(labels, count)
        events = CounterMetricFamily("kgbrief_feed_events", "Events read.", labels=["feed"])
        for feed in status["feeds"]:
            events.add_metric([feed["feed"]], feed["events"])
        yield from (jobs, rates, failures, events)
