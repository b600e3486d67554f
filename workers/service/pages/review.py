"""The queues of predictions, one prediction at a time, and the verdicts on them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, Field

from workers.browsing import listings, nodes
from workers.curation import precision, queues
from workers.curation.queues import KINDS, Queue
from workers.review import decisions
from workers.service.dependencies import ContextParam, Count, ExplorerParam, FormFields, Name
from workers.service.pages.forms import go_to, once_done
from workers.service.rendering import address, render

EXAMPLES = 5
router = APIRouter()


class Place(BaseModel):
    """Where in a queue somebody is, and the verdict that they have just given."""

    skip: Count = 0
    sample: bool = False
    uri: Name = ""
    other: Name = ""
    decision: Literal["accept", "reject", "undo", "leave out"] | None = None


class EntityVerdict(BaseModel):
    """A verdict from the page of `uri`."""

    uri: Name
    match: Name | None = None
    type: Name | None = None
    decision: Literal["accept", "reject", "undo"]


class SampleForm(BaseModel):
    size: int = Field(precision.SAMPLE_SIZE, ge=1, le=precision.MAX_SAMPLE_SIZE)


_ACCEPTED = {"accept": True, "reject": False, "undo": None}


@router.get("/review")
def list_queues(context: ContextParam) -> HTMLResponse:
    return render("queues.html", queues=queues.summarize(context))


@router.get("/review/{queue}")
def review(explorer: ExplorerParam, queue: Queue, place: Annotated[Place, Query()]) -> HTMLResponse:
    context = explorer.context
    found = queues.undecided(context, queue, place.skip, 1, of_sample=place.sample)
    has_class, sides = KINDS[queue] == "type", {}
    for one in found.items:
        sides["left"] = nodes.describe(explorer, one.uri, one.graph, explained=queue == "types")
        # All members of a class lead to it.
        sides["right"] = nodes.describe(explorer, one.other, one.other_graph, with_incoming=not has_class)
    return render(
        "review.html",
        queue=queue,
        place=place,
        found=found,
        sides=sides,
        agreed=nodes.shared_values(*sides.values()) if sides and not has_class else (),
        members=listings.of_class(explorer, found.items[0].other, 0, EXAMPLES) if sides and has_class else None,
        likelier=next(
            (nodes.describe(explorer, one.likelier, with_incoming=False) for one in found.items if one.likelier), None
        ),
        last=nodes.describe(explorer, place.uri, with_incoming=False) if place.uri else None,
        precision=precision.estimate(context, queue),
    )


@router.post("/review/{queue}")
def judge(context: ContextParam, queue: Queue, fields: FormFields) -> Response:
    place = Place.model_validate(fields)
    here = address(f"/review/{queue}", skip=place.skip, sample=place.sample)
    if place.decision is None or place.decision == "leave out":
        precision.leave_out(context, queue, place.uri, place.other)
        return go_to(here)
    match, of_type = (place.other, None) if KINDS[queue] == "match" else (None, place.other)
    keys = decisions.decide(
        context, [decisions.to_decision(context, place.uri, match, of_type, _ACCEPTED[place.decision])]
    )
    if place.decision == "undo":  # the prediction is back once its job has run again
        return once_done(context, keys, here)
    return go_to(address(f"/review/{queue}", **place.model_dump()))


@router.post("/review/{queue}/sample")
def draw_sample(context: ContextParam, queue: Queue, fields: FormFields) -> Response:
    precision.draw_sample(context, queue, SampleForm.model_validate(fields).size)
    return go_to(address(f"/review/{queue}", sample=True))


@router.post("/decision")
def judge_on_card(context: ContextParam, fields: FormFields) -> Response:
    form = EntityVerdict.model_validate(fields)
    decision = decisions.to_decision(context, form.uri, form.match, form.type, _ACCEPTED[form.decision])
    return once_done(context, decisions.decide(context, [decision]), address("/entity", uri=form.uri))
