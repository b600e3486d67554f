"""Commands that link text to the knowledge base."""

from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Call, command
from workers.cli.options import LINKING, PIPELINE, WAITING, Concurrency, Format, FormatOption, Names, NoWait
from workers.errors import UsageError


@command(LINKING, PIPELINE, WAITING)
def link(
    call: Call,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", show_default=False)] = None,
    files: Annotated[
        list[Path] | None,
        Option("--input", "-i", metavar="FILE", help="JSON Lines, CSV or plain text; - is standard input."),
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
    from workers.cli import cards, output
    from workers.inputs.documents import read_documents, typed_document
    from workers.operations import linking, teaching_links

    if not (texts or files):
        raise UsageError("give a text, or -i FILE (- is standard input)")
    how = linking.to_expansion(expansion or ()) if expansion else None
    typed = list(map(typed_document, texts or ()))
    context = call.open_pipeline(create=bool(call.settings.source or call.settings.reference))
    if names:
        teaching_links.set_names(context, names)
    linking.open_base(context)
    submitted = linking.submit(context, chain(typed, *(read_documents(context, path) for path in files or ())), how)
    if no_wait:
        call.terminal.note(f"{len(submitted):,} submitted")
        return
    cards.settle(call, context, linking.finish(context, submitted, concurrency))
    records = linking.links_of(context, submitted, explain)
    if not explain:
        records = ({name: each[name] for name in linking.COLUMNS} for each in records)
    if form is not Format.TABLE:
        output.print_records(records, linking.COLUMNS, form)
    elif explain:
        cards.print_explained_links(records)
    else:
        output.print_records((each | {"uri": each["uri"] or "NIL"} for each in records), linking.COLUMNS, form)


@command(WAITING)
def correct(
    call: Call,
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
    from workers.cli import cards
    from workers.operations import linking

    context = call.open()
    keys = linking.correct(context, document, (start, end), None if uri.upper() == "NIL" else uri)
    if not no_wait:
        cards.settle(call, context, linking.finish(context, keys))
