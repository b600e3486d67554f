"""What the database holds, lists of cards, and all that is known of one node."""

from typing import Annotated

from fastapi import APIRouter, Query

from api_client.records import Entity
from workers.browsing import listings, nodes
from workers.browsing.census import ClassCount
from workers.errors import InputError
from workers.paging import Slice, slice_of
from workers.service.api import Limit
from workers.service.dependencies import Count, ExplorerParam, Name, Record, SharedCatalogue

router = APIRouter()


@router.get("/overview")
def read_overview(explorer: ExplorerParam) -> listings.Overview:
    """The sources, the numbers of entities and documents, the largest classes, and well-known entities."""
    return listings.overview(explorer)


@router.get("/classes")
def list_classes(explorer: ExplorerParam, skip: Count = 0, limit: Limit = 100) -> Slice[ClassCount]:
    """The classes that entities have, the largest first."""
    return listings.list_classes(explorer, skip, limit)


@router.get("/topics")
def list_topics(explorer: ExplorerParam, skip: Count = 0, limit: Limit = 100) -> Slice[Record]:
    """The topics that have been learned, the largest first. This does not start learning them."""
    return slice_of(explorer.topics(), skip, limit)


@router.get("/browse", response_model=Slice[Entity])
def browse(
    explorer: ExplorerParam,
    catalogue: SharedCatalogue,
    q: Name = "",
    of_class: Annotated[Name, Query(alias="type")] = "",
    topic: Count = 0,
    showing: Name = "",
    skip: Count = 0,
    limit: Limit = 20,
) -> Record:
    """Cards with their count: all, or those of one search, class or topic, or those that show a node."""
    if sum(map(bool, (q, of_class, topic, showing))) > 1:
        raise InputError("give at most one of q, type, topic and showing")
    if q:
        cards = listings.search(explorer.context, catalogue, q, skip, limit)
    elif of_class:
        cards = listings.of_class(explorer, of_class, skip, limit)
    elif topic:
        _, cards = listings.of_topic(explorer, topic, skip, limit)
    elif showing:
        cards = listings.showing(explorer, showing, skip, limit)
    else:
        cards = listings.all_cards(explorer, skip, limit)
    return vars(cards)  # as a dict, its records are turned into the response model


@router.get("/node")
def read_node(explorer: ExplorerParam, uri: Name, graph: Name | None = None) -> nodes.NodeDetails:
    """All facts of a node of any stored graph. If it has a card, the reasons for that and the similar entities too."""
    return nodes.describe(explorer, uri, graph, explained=True)
