"""Finding, reading, renaming and deleting documents, and what corrections need."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from api_client.records import Receipt
from workers.browsing import nodes
from workers.linking import editing, library, marking
from workers.paging import Slice
from workers.service.api import Body, Limit, receipt_for
from workers.service.dependencies import ContextParam, Count, ExclusiveCatalogue, ExplorerParam, Name

router = APIRouter()


class DocumentId(Body):
    id: Name


class Renaming(DocumentId):
    new_id: Name


class Undoing(Body):
    document: Name
    start: int
    end: int
    repeats: bool = Field(False, description="Also undo the corrections of the same words to the same entity.")


@router.get("/documents/search")
def search_documents(
    context: ContextParam, q: Name = "", skip: Count = 0, limit: Limit = 20
) -> Slice[library.ListedDocument]:
    """Documents in the order of their ids: all, or those whose id or text has every word of `q`."""
    return library.list_documents(context, q, skip, limit)


@router.get("/document/text")
def read_text(context: ContextParam, name: Annotated[Name, Query(alias="id")]) -> marking.MarkedDocument:
    """A document's text and links. Corrections are applied, even if its job has yet to run."""
    return marking.read_marked(context, name)


@router.post("/document/rename", status_code=202)
def rename_document(context: ContextParam, body: Renaming) -> Receipt:
    """Give a document another id. It keeps its corrections."""
    return receipt_for(context, library.rename(context, body.id, body.new_id))


@router.post("/document/delete", status_code=202)
def delete_document(context: ContextParam, body: DocumentId) -> Receipt:
    """Delete a document with its links and corrections. The jobs renew the digests that quoted it."""
    return receipt_for(context, library.delete(context, body.id))


@router.get("/mentions")
def list_mentions(
    explorer: ExplorerParam, uri: Name, skip: Count = 0, limit: Limit = 20
) -> Slice[library.MentioningDocument]:
    """The documents that link to an entity, each with the words around its first mention."""
    return library.mentioning(explorer.context, nodes.describe(explorer, uri).uri, skip, limit)


@router.get("/choices")
def list_choices(catalogue: ExclusiveCatalogue, q: Name) -> Slice[marking.Choice]:
    """The entities that a mention can be corrected to, by a URI, a name or a part of one."""
    return marking.choices_for_name(catalogue, q)


@router.post("/corrections/undo", status_code=202)
def undo_correction(context: ContextParam, body: Undoing) -> Receipt:
    """Take a correction back, so that the linker decides again."""
    return receipt_for(context, editing.undo(context, body.document, (body.start, body.end), with_repeats=body.repeats))
