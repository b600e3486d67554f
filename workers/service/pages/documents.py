"""The list of documents, pasting one, reading it with its links, renaming and deleting it."""

from collections.abc import Iterator

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel

from workers.errors import InputError
from workers.linking import documents, library, marking
from workers.paging import slice_of
from workers.queue import reports
from workers.service.dependencies import ContextParam, Count, FormFields, Name, Record
from workers.service.pages.forms import go_to, once_done
from workers.service.rendering import CHARACTERS_ON_A_PAGE, address, render

DOCUMENTS_ON_A_PAGE = 20
router = APIRouter()


class PasteForm(BaseModel):
    text: str = ""
    name: Name = ""


class DocumentForm(BaseModel):
    name: Name
    new_name: Name = ""


@router.get("/documents")
def list_documents(context: ContextParam, q: Name = "", skip: Count = 0, deleted: Name = "") -> HTMLResponse:
    found = library.list_documents(context, q, skip, DOCUMENTS_ON_A_PAGE)
    return render("documents.html", words=q.strip(), documents=found, size=DOCUMENTS_ON_A_PAGE, deleted=deleted)


@router.get("/link")
def paste() -> HTMLResponse:
    return render("paste.html", form=PasteForm(), problem=None)


@router.post("/link")
def submit_text(context: ContextParam, fields: FormFields) -> Response:
    form = PasteForm.model_validate(fields)
    try:
        added = library.add(context, form.text.replace("\r\n", "\n"), form.name)  # line ends that the browser made
    except InputError as error:
        return render("paste.html", 400, form=form, problem=str(error))
    return once_done(context, added, address("/document", name=next(iter(added.values()))))


@router.get("/document")
def document(
    context: ContextParam, name: Name, start: Count = 0, saved: Count | None = None, repeats: bool = False
) -> HTMLResponse:
    """A long document is shown a stretch at a time. `saved` is where the correction that was just made begins."""
    marked = marking.read_marked(context, name)
    links = [link for link in marked.links if start <= link["start_offset"] < start + CHARACTERS_ON_A_PAGE]
    return render(
        "document.html",
        name=marked.name,
        job=reports.job_status(context, documents.LINK, marked.name),
        links=links,
        pieces=_pieces(marked.text, start, links),
        characters=slice_of(range(len(marked.text)), start, CHARACTERS_ON_A_PAGE),
        saved=next((link for link in marked.links if link["start_offset"] == saved), None),
        repeats=repeats,
    )


def _pieces(text: str, start: int, links: list[Record]) -> Iterator[tuple[str, Record | None]]:
    """Cut a page of the text into the words before each link, with that link, and then the rest."""
    reached = start
    for link in links:
        if reached <= link["start_offset"]:  # given mentions may overlap, and marks cannot
            yield text[reached : link["start_offset"]], link
            reached = link["end_offset"]
    yield text[reached : start + CHARACTERS_ON_A_PAGE], None


@router.post("/document/rename")
def rename(context: ContextParam, fields: FormFields) -> Response:
    form = DocumentForm.model_validate(fields)
    renamed = library.rename(context, form.name, form.new_name)
    return once_done(context, renamed, address("/document", name=next(iter(renamed.values()))))


@router.post("/document/delete")
def delete(context: ContextParam, fields: FormFields) -> Response:
    form = DocumentForm.model_validate(fields)
    library.delete(context, form.name)
    return go_to(address("/documents", deleted=form.name))
