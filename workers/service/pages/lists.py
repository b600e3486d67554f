"""The home page, search, and the lists of classes, topics and cards."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse, Response

from workers.browsing import listings, nodes
from workers.inputs.uris import is_uri
from workers.paging import slice_of
from workers.service.dependencies import ContextParam, Count, ExplorerParam, FormFields, Name, SharedCatalogue
from workers.service.pages.forms import go_to
from workers.service.rendering import address, render
from workers.topics import exploration

CARDS_ON_A_PAGE = 12
ROWS_ON_A_PAGE = 50
TOPICS_AT_HOME = 5
router = APIRouter()


@router.get("/")
def home_or_search(explorer: ExplorerParam, catalogue: SharedCatalogue, q: Name = "", skip: Count = 0) -> HTMLResponse:
    if not (q := q.strip()):
        topics = slice_of(explorer.topics(), 0, TOPICS_AT_HOME)
        return render("home.html", overview=listings.overview(explorer), topics=topics)
    found = listings.search(explorer.context, catalogue, q, skip, CARDS_ON_A_PAGE)
    node = nodes.describe(explorer, q) if is_uri(q) and not found.total else None
    return render("search.html", q=q, cards=found, size=CARDS_ON_A_PAGE, node=node)


@router.get("/browse")
def browse(
    explorer: ExplorerParam,
    of_class: Annotated[Name, Query(alias="type")] = "",
    topic: Count = 0,
    showing: Name = "",
    skip: Count = 0,
) -> HTMLResponse:
    size, about = CARDS_ON_A_PAGE, None
    if of_class:
        heading, cards = listings.class_label(explorer, of_class), listings.of_class(explorer, of_class, skip, size)
        about = of_class if nodes.is_stored(explorer.context, of_class) else None
    elif topic:
        described, cards = listings.of_topic(explorer, topic, skip, size)
        heading = f"Topic {topic}: {described['words']}"
    elif showing:
        node = nodes.describe(explorer, showing)
        heading, cards = f"Cards that show {node.label}", listings.showing(explorer, node.uri, skip, size)
    else:
        heading, cards = "All entities", listings.all_cards(explorer, skip, size)
    query = {"type": of_class, "topic": topic, "showing": showing}
    return render("browse.html", heading=heading, cards=cards, size=size, query=query, about=about)


@router.get("/classes")
def classes(explorer: ExplorerParam, skip: Count = 0) -> HTMLResponse:
    return render("classes.html", classes=listings.list_classes(explorer, skip, ROWS_ON_A_PAGE), size=ROWS_ON_A_PAGE)


@router.get("/topics")
def topics(explorer: ExplorerParam, skip: Count = 0) -> HTMLResponse:
    return render("topics.html", topics=slice_of(explorer.topics(), skip, ROWS_ON_A_PAGE), size=ROWS_ON_A_PAGE)


@router.post("/topics")
def learn_topics(context: ContextParam, fields: FormFields) -> Response:
    exploration.list_topics(context)
    return go_to(address("/entity", uri=fields["uri"]) + "#similar" if "uri" in fields else "/topics")
