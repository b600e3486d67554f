"""The queues of predictions, their samples, and preferences for cards. `POST /api/decisions` gives the verdicts."""

from fastapi import APIRouter
from pydantic import Field

from api_client.records import Receipt
from workers.config.recipe import Preference
from workers.curation import pins, precision, queues
from workers.curation.queues import Queue
from workers.paging import Slice
from workers.service.api import Body, Limit, receipt_for
from workers.service.dependencies import ContextParam, Count, ExplorerParam, Name

router = APIRouter()


class Sample(Body):
    size: int = Field(precision.SAMPLE_SIZE, ge=1, le=precision.MAX_SAMPLE_SIZE)


class Sampled(Body):
    uri: Name
    other: Name


class PreferenceChange(Body):
    uri: Name
    label: Name = Field(description="The label of some of this entity's facts, as `/api/node` gives it.")
    action: pins.Action
    of_class: Name | None = Field(None, description="One of the entity's classes. Default: all cards.")


@router.get("/review")
def list_queues(context: ContextParam) -> list[queues.QueueSummary]:
    """For each queue, how many predictions await a verdict, and the precision of its sample."""
    return queues.summarize(context)


@router.get("/review/{queue}")
def list_predictions(
    context: ContextParam, queue: Queue, sample: bool = False, skip: Count = 0, limit: Limit = 20
) -> Slice[queues.Prediction]:
    """The predictions that await a verdict: all, the least sure first, or those of the sample, as drawn."""
    return queues.undecided(context, queue, skip, limit, of_sample=sample)


@router.post("/review/{queue}/sample")
def draw_sample(context: ContextParam, queue: Queue, body: Sample) -> precision.Precision:
    """Draw a new random sample of the predictions that await a verdict."""
    precision.draw_sample(context, queue, body.size)
    return precision.estimate(context, queue)


@router.post("/review/{queue}/leave-out")
def leave_out(context: ContextParam, queue: Queue, body: Sampled) -> precision.Precision:
    """Take a prediction that cannot be judged out of the sample."""
    precision.leave_out(context, queue, body.uri, body.other)
    return precision.estimate(context, queue)


@router.get("/preferences")
def list_preferences(context: ContextParam) -> list[Preference]:
    """The predicates and paths that are pinned to cards or excluded from them."""
    return pins.list_preferences(context)


@router.post("/preferences", status_code=202)
def set_preference(explorer: ExplorerParam, body: PreferenceChange) -> Receipt:
    """Pin or exclude facts like these of one entity, or reset that. All cards follow; the job is this entity's."""
    return receipt_for(
        explorer.context, pins.set_preference(explorer, body.uri, body.label, body.action, body.of_class)
    )
