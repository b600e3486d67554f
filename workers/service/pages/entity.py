"""An entity's page, its long lists, and its buttons."""

from itertools import chain, zip_longest
from typing import NamedTuple

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel

from workers.browsing import nodes
from workers.browsing.nodes import NodeDetails, Value
from workers.curation import pins, queues
from workers.digests import requests as digests
from workers.enrichment import submitting
from workers.inputs.uris import require_uri
from workers.linking import library
from workers.paging import Slice, slice_of
from workers.queue import reports
from workers.queue.job import ENTITY
from workers.service.dependencies import ContextParam, Count, ExplorerParam, FormFields, Name
from workers.service.pages.forms import once_done
from workers.service.rendering import address, render

MENTIONS_ON_THE_PAGE = 5
MATCHES_ON_THE_PAGE = 10
NEIGHBOURS_IN_THE_PICTURE = 12
ROWS_ON_A_PAGE = 50
router = APIRouter()


class Neighbour(NamedTuple):
    relation: str
    incoming: bool
    value: Value


class PreferenceForm(BaseModel):
    """One of the last three is the button that was pressed, and has the label of the facts."""

    uri: Name
    of_class: Name | None = None
    pin: Name = ""
    exclude: Name = ""
    reset: Name = ""


def _neighbourhood(node: NodeDetails) -> Slice[Neighbour]:
    """Choose the neighbours to draw: those on the card, and then one from each kind of fact in turn."""
    by_group = [
        [Neighbour(group.label, group.incoming, value) for value in group.values if value.uri not in (None, node.uri)]
        for group in node.facts
        if not group.is_heading
    ]
    on_card = {fact["value"] for fact in node.card["summary"]} if node.card else set()
    distinct: dict[str | None, Neighbour] = {}
    for neighbour in filter(None, chain.from_iterable(zip_longest(*by_group))):
        distinct.setdefault(neighbour.value.uri, neighbour)
    chosen = sorted(distinct.values(), key=lambda neighbour: neighbour.value.uri not in on_card)
    drawn = sorted(chosen[:NEIGHBOURS_IN_THE_PICTURE], key=lambda neighbour: (neighbour.incoming, neighbour.relation))
    return Slice(drawn, 0, len(distinct))


@router.get("/entity")
def entity_page(explorer: ExplorerParam, uri: Name, graph: Name | None = None) -> HTMLResponse:
    context, node = explorer.context, nodes.describe(explorer, uri, graph, explained=True)
    job = reports.job_status(context, ENTITY, node.uri)
    return render(
        "entity.html",
        200 if node.is_known or node.card or job else 404,
        node=node,
        card=node.card,
        job=job,
        is_class=not node.card and node.uri in explorer.census.current().classes,
        is_shown=not node.card and nodes.is_on_a_card(context, node.uri),
        digest_job=reports.job_status(context, digests.KIND, node.uri),
        neighbourhood=_neighbourhood(node),
        preferences=pins.preferences_for(explorer, node),
        decisions=queues.decisions_about(explorer, node.uri),
        pairs=slice_of(nodes.pairs_with_others(context, node.uri), 0, MATCHES_ON_THE_PAGE),
        mentions=library.mentioning(context, node.uri, 0, MENTIONS_ON_THE_PAGE),
    )


@router.get("/facts")
def facts(explorer: ExplorerParam, uri: Name, label: Name, graph: Name | None = None, skip: Count = 0) -> HTMLResponse:
    node = nodes.describe(explorer, uri, graph)
    group = nodes.facts_under(node, label)
    values = slice_of(group.values, skip, ROWS_ON_A_PAGE)
    return render("facts.html", node=node, group=group, values=values, size=ROWS_ON_A_PAGE)


@router.get("/mentions")
def mentions(explorer: ExplorerParam, uri: Name, skip: Count = 0) -> HTMLResponse:
    node = nodes.describe(explorer, uri)
    found = library.mentioning(explorer.context, node.uri, skip, ROWS_ON_A_PAGE)
    return render("mentions.html", node=node, mentions=found, size=ROWS_ON_A_PAGE)


@router.get("/matches")
def matches(explorer: ExplorerParam, uri: Name, skip: Count = 0) -> HTMLResponse:
    node = nodes.describe(explorer, uri)
    found = slice_of(nodes.pairs_with_others(explorer.context, node.uri), skip, ROWS_ON_A_PAGE)
    return render(
        "matches.html",
        node=node,
        pairs=found,
        decisions=queues.decisions_about(explorer, node.uri),
        size=ROWS_ON_A_PAGE,
    )


@router.post("/entity")
def submit(context: ContextParam, fields: FormFields) -> Response:
    submission = require_uri(fields.get("uri", ""))
    return once_done(context, submitting.submit(context, [submission]), address("/entity", uri=submission.submitted))


@router.post("/digest")
def digest(context: ContextParam, fields: FormFields) -> Response:
    subject = digests.of_entity(context, fields.get("uri", ""))
    return once_done(context, digests.submit(context, [subject]), address("/entity", uri=subject.name) + "#digest")


@router.post("/preference")
def prefer(explorer: ExplorerParam, fields: FormFields) -> Response:
    form = PreferenceForm.model_validate(fields)
    action: pins.Action = "pin" if form.pin else "exclude" if form.exclude else "reset"
    keys = pins.set_preference(explorer, form.uri, getattr(form, action), action, form.of_class)
    return once_done(explorer.context, keys, address("/entity", uri=form.uri))
