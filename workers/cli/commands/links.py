"""The commands that link text to the knowledge base."""

from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Invocation, command
from workers.cli.options import (
    LINKING,
    PIPELINE,
    TEXT_LANGUAGE,
    WAITING,
    Concurrency,
    Format,
    FormatOption,
    Names,
    NoWait,
)
from workers.errors import UsageError


@command(LINKING, PIPELINE, TEXT_LANGUAGE, WAITING)
def link(
    call: Invocation,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", show_default=False)] = None,
    files: Annotated[
        list[Path] | None,
        Option("--input", "-i", metavar="FILE", help="JSON, CSV, HTML or plain text; - is standard input."),
    ] = None,
    names: Names = None,
    expansion: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A setting of query-expansion, such as candidates=q+l.")
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Also show the expanded query and the scores.")] = False,
    no_wait: NoWait = False,
    concurrency: Concurrency = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Link the names in documents to the knowledge base.

    That is the reference graph, or else the source graph.

    \b
    kgbrief link "Curie left Warsaw for Paris." --db kgbrief-demo.db
    kgbrief link -i articles.jsonl --reference places.nt.gz
    """
    from workers.cli import cards, outcomes, output
    from workers.inputs.documents import read_documents, typed_document
    from workers.linking import documents, explanations, priors
    from workers.linking.index import open_base
    from workers.queue.waiting import wait_for

    if not (texts or files):
        raise UsageError("give a text, or -i FILE (- is standard input)")
    call.settings, language = call.settings.split_language()
    paper_settings = documents.parse_expansion(expansion) if expansion else None
    typed = list(map(typed_document, texts or ()))
    context = call.open_and_load(create=bool(call.settings.source or call.settings.reference))
    if names:
        priors.set_names(context, names)
    open_base(context)
    given = chain(typed, *(read_documents(context, path) for path in files or ()))
    submitted = documents.submit(context, given, paper_settings, language)
    if no_wait:
        call.terminal.note(f"{len(submitted):,} submitted")
        return
    outcomes.set_exit_status(call, context, wait_for(context, submitted, concurrency))
    if explain:
        links = explanations.explained_links(context, submitted)
    else:
        links = ({name: link[name] for name in documents.COLUMNS} for link in documents.links_of(context, submitted))
    if form is not Format.TABLE:
        output.print_records(links, documents.COLUMNS, form)
    elif explain:
        cards.print_explained_links(links)
    else:
        output.print_records((link | {"uri": link["uri"] or "NIL"} for link in links), documents.COLUMNS, form)


@command(WAITING)
def correct(
    call: Invocation,
    document: Annotated[str, Argument(metavar="DOCUMENT")],
    start: Annotated[int, Argument(metavar="START")],
    end: Annotated[int, Argument(metavar="END")],
    uri: Annotated[str, Argument(metavar="URI|NIL")],
    no_wait: NoWait = False,
) -> None:
    """Set what a span of a document links to. Reruns keep it.

    \b
    kgbrief correct article-7 120 125 http://dbpedia.org/resource/Paris,_Texas
    """
    from workers.cli import outcomes
    from workers.linking import corrections
    from workers.queue.waiting import wait_for

    context = call.open()
    keys = corrections.correct(context, document, (start, end), None if uri.upper() == "NIL" else uri)
    if not no_wait:
        outcomes.set_exit_status(call, context, wait_for(context, keys))
