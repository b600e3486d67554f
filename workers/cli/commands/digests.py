"""The command that summarizes documents."""

from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from models import digests
from workers.cli.framework import Invocation, command
from workers.cli.options import STRICT, TEXT_LANGUAGE, WAITING, Format, FormatOption, NoWait
from workers.errors import UsageError


@command(TEXT_LANGUAGE, STRICT, WAITING)
def digest(
    call: Invocation,
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", show_default=False)] = None,
    sets: Annotated[
        list[Path] | None,
        Option("--input", "-i", metavar="FILE", help='JSON Lines: {"id": ..., "documents": [{"text": ...}]}.'),
    ] = None,
    entity: Annotated[
        list[str] | None, Option(metavar="URI", help="Its abstracts, and passages that link to it.")
    ] = None,
    words: Annotated[int | None, Option(min=1, metavar="N", help="At most this many words. Default: 100.")] = None,
    sentences: Annotated[int | None, Option(min=1, metavar="N", help="At most this many sentences.")] = None,
    method: Annotated[digests.Method, Option(help="pca is Vikas et al.'s way, and needs WordNet.")] = "coverage",
    no_wait: NoWait = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Summarize documents, or all that is written about an entity.

    The FILEs together give one digest.

    \b
    kgbrief digest report-1.txt report-2.txt --words 80
    kgbrief digest --entity dbr:Marie_Curie --db kgbrief-demo.db
    """
    from workers.cli import cards, outcomes, output
    from workers.digests import requests
    from workers.queue.waiting import wait_for

    if not (files or sets or entity):
        raise UsageError("give files, -i FILE or --entity URI")
    call.settings, language = call.settings.split_language()
    requests.check_method(call.settings, method)
    context = call.open(create=not entity)
    subjects = [requests.of_files(context, files)] if files else []
    subjects += [requests.of_entity(context, uri) for uri in entity or ()]
    listed = (requests.read_sets(context, path) for path in sets or ())
    submitted = requests.submit(context, chain(subjects, *listed), words, sentences, method, language)
    if no_wait:
        return
    outcomes.set_exit_status(call, context, wait_for(context, submitted))
    rows = requests.sentences_of(context, submitted)
    if form is Format.TABLE:
        cards.print_digests(rows)
    else:
        output.print_records(rows, requests.COLUMNS, form)
