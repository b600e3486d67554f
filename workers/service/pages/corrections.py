"""Saying what a span of a document means, and undoing that."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel

from workers.errors import InputError
from workers.linking import corrections, editing, marking
from workers.linking.excerpts import a_word_away, excerpt
from workers.service.dependencies import ContextParam, Count, ExclusiveCatalogue, FormFields, Name
from workers.service.pages.forms import go_to, once_done
from workers.service.rendering import place_in_document, render

NOT_IN_THE_GRAPH = "NIL"
router = APIRouter()


class SpanForm(BaseModel):
    name: Name
    start: Count
    end: Count
    repeats: bool = False


class CorrectionForm(SpanForm):
    choice: Name


@router.get("/correction")
def choose(
    context: ContextParam,
    catalogue: ExclusiveCatalogue,
    name: Name,
    start: Count = 0,
    end: Count = 0,
    words: Name | None = None,
    q: Name = "",
) -> HTMLResponse:
    """The span is given by its offsets, or by its `words`. `q` looks for other entities than the linker's."""
    document = marking.read_marked(context, name)
    span = (start, end) if words is None else document.find(words)
    if not span[0] < span[1] <= len(document.text):
        raise InputError(f"{document.name!r} has no such place; its text may have been replaced")
    q = q.strip()
    return render(
        "correction.html",
        name=document.name,
        start=span[0],
        end=span[1],
        sentence=excerpt(document.text, span),
        links=document.overlapping(span),
        other_spans={other: document.text[slice(*other)] for other in a_word_away(document.text, span)},
        repeats=len(document.repeats(span)),
        typed=q,
        choices=marking.choices_for_name(catalogue, q) if q else marking.choices_for_span(catalogue, document, span),
        not_in_the_graph=NOT_IN_THE_GRAPH,
    )


@router.post("/correction")
def correct(context: ContextParam, fields: FormFields) -> Response:
    """The document's page shows a correction before its job has run, so there is nothing to wait for."""
    form = CorrectionForm.model_validate(fields)
    apply = editing.correct_with_repeats if form.repeats else corrections.correct
    apply(context, form.name, (form.start, form.end), None if form.choice == NOT_IN_THE_GRAPH else form.choice)
    return go_to(place_in_document(form.name, form.start, saved=str(form.start), repeats=form.repeats))


@router.post("/correction/undo")
def undo(context: ContextParam, fields: FormFields) -> Response:
    form = SpanForm.model_validate(fields)
    keys = editing.undo(context, form.name, (form.start, form.end), with_repeats=form.repeats)
    return once_done(context, keys, place_in_document(form.name, form.start))
