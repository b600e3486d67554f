"""The routes of the JSON API that do what the web page does. Their docstrings are their OpenAPI descriptions."""

from fastapi import APIRouter

from api_client.records import Problem
from workers.service.workbench import browsing, curation, documents, queue

router = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}, 503: {"model": Problem}})
for _module in (browsing, documents, curation, queue):
    router.include_router(_module.router)
