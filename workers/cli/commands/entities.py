"""The commands that load graphs, and submit and enrich entities."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from workers.cli.framework import Invocation, command
from workers.cli.options import (
    FETCHING,
    PIPELINE,
    RECIPE,
    WAITING,
    Column,
    Concurrency,
    Format,
    FormatOption,
    InputFiles,
    NoWait,
    Uris,
)
from workers.errors import UsageError

if TYPE_CHECKING:
    from workers.context import Context
    from workers.queue.job import Submission


def _submissions(context: "Context", uris: list[str], files: list[Path], column: str | None) -> Iterator["Submission"]:
    from workers.inputs.uri_lists import read_uri_list, to_submissions

    if "-" in uris:
        files = [*files, Path("-")]
    typed = to_submissions(context, "argument", ((place, uri) for place, uri in enumerate(uris, 1) if uri != "-"))
    return chain(typed, *(read_uri_list(context, path, column) for path in files))


@command(PIPELINE, WAITING)
def run(
    call: Invocation,
    uris: Uris = None,
    files: InputFiles = None,
    column: Column = None,
    concurrency: Concurrency = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Load, submit, work until nothing is left, and report.

    With no URIs: every entity of the source files, and whatever is queued. Edited files are loaded again.

    \b
    kgbrief run --source graph.ttl
    kgbrief run http://dbpedia.org/resource/Marie_Curie --source dbpedia -k 10
    """
    from workers.cli.outcomes import report
    from workers.enrichment import running

    if not (uris or files or call.settings.source or "://" in call.settings.db or Path(call.settings.db).exists()):
        raise UsageError("nothing to do: give URIs, -i FILE or --source FILE, or try `kgbrief demo`")
    context = call.open_for_loading()
    submissions = _submissions(context, uris or [], files or [], column) if uris or files else None
    counts = running.run(context, submissions, concurrency)
    if submissions is None and not counts.keys:
        call.terminal.note("nothing to do: no jobs are queued, and no source file describes an entity; give URIs")
    report(call, context, counts, form)


@command(PIPELINE)
def load(
    call: Invocation,
    drop: Annotated[
        list[str] | None, Option(metavar="S", help="Remove a source, or an input of match or align.")
    ] = None,
) -> None:
    """Only load files or register endpoints, so that workers can read them.

    \b
    kgbrief load --source dump.nt.gz --source ontology.ttl
    """
    from workers.graph import loading
    from workers.queue.reports import count_open_jobs

    if not (drop or call.settings.source or call.settings.reference):
        raise UsageError("name what to load with --source, or what to remove with --drop")
    context = call.open_and_load(create=not drop)
    for name in drop or ():
        loading.drop(context, name)
    if not call.settings.broker and (queued := count_open_jobs(context)):
        call.terminal.note(f"{queued:,} jobs are queued; `kgbrief run` works through them")


@command(PIPELINE)
def submit(
    call: Invocation,
    uris: Uris = None,
    files: InputFiles = None,
    column: Column = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Queue entities for workers, or for a later `run`.

    \b
    kgbrief submit -i uris.csv --db postgresql://localhost/kg --broker redis://localhost
    """
    from workers.cli.output import print_object
    from workers.enrichment import submitting

    if not (uris or files):
        raise UsageError("give URIs, or -i FILE (- is standard input)")
    context = call.open_and_load()
    count = len(submitting.submit(context, _submissions(context, uris or [], files or [], column)))
    if form is Format.TABLE:
        print(f"{count:,} submitted")
    else:
        print_object({"submitted": count}, form)


@command(RECIPE, FETCHING, WAITING)
def recompute(
    call: Invocation,
    uris: Uris = None,
    refit: Annotated[bool, Option("--refit", help="First fit the model anew, from all descriptions.")] = False,
    no_wait: NoWait = False,
    concurrency: Concurrency = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Work out results again from the stored descriptions, with no fetch.

    This is the command that changes the stored settings.

    \b
    kgbrief recompute -k 10 --language de
    """
    from workers.cli.outcomes import report
    from workers.enrichment import running, settings

    context = call.open()
    settings.recompute(context, uris or (), refit)
    if not no_wait:
        report(call, context, running.finish(context, concurrency=concurrency), form, with_cards=False)
