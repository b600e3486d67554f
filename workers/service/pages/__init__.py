"""The routes of the web page. Each form posts, and is sent on to the page that shows the outcome."""

from fastapi import APIRouter

from workers.service.pages import corrections, documents, entity, lists, queue, review

router = APIRouter(include_in_schema=False)
for _module in (lists, entity, documents, corrections, review, queue):
    router.include_router(_module.router)
