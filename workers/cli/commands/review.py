"""The commands that accept and reject matches and types."""

from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Option

from workers.cli.framework import Invocation, command
from workers.cli.options import WAITING, NoWait
from workers.errors import UsageError

Uri = Annotated[str | None, Argument(metavar="[URI]", show_default=False)]
Match = Annotated[str | None, Option(metavar="URI", help="The entity or term that it is matched with.")]
Type = Annotated[str | None, Option("--type", metavar="IRI", help="The class.")]
Input = Annotated[
    Path | None, Option("--input", "-i", metavar="FILE", help="A CSV table with the column uri, and match or type.")
]
Undo = Annotated[bool, Option("--undo", help="Take an earlier decision back.")]


class _Named(NamedTuple):
    """What a decision is about: one pair, or those of a table."""

    uri: str | None
    match: str | None
    of_type: str | None
    table: Path | None


@command(WAITING)
def accept(
    call: Invocation,
    uri: Uri = None,
    match: Match = None,
    of_type: Type = None,
    table: Input = None,
    undo: Undo = False,
    no_wait: NoWait = False,
) -> None:
    """Say that a match or a type is right. Reruns keep it.

    \b
    kgbrief accept https://example.org/angola --match https://example.com/c/17
    """
    _decide(call, _Named(uri, match, of_type, table), accepted=None if undo else True, waits=not no_wait)


@command(WAITING)
def reject(
    call: Invocation,
    uri: Uri = None,
    match: Match = None,
    of_type: Type = None,
    table: Input = None,
    undo: Undo = False,
    no_wait: NoWait = False,
) -> None:
    """Say that a match or a type is wrong. Reruns keep it out.

    \b
    kgbrief reject dbr:Denmark --type dbo:Person
    kgbrief reject --input wrong-matches.csv
    """
    _decide(call, _Named(uri, match, of_type, table), accepted=None if undo else False, waits=not no_wait)


def _decide(call: Invocation, named: _Named, *, accepted: bool | None, waits: bool) -> None:
    from workers.cli import outcomes
    from workers.queue.waiting import wait_for
    from workers.review import decisions

    uri, match, of_type, table = named
    is_one_pair = uri and bool(match) != bool(of_type)
    if any((uri, match, of_type)) if table else not is_one_pair:
        raise UsageError("give a URI with either --match or --type, or else --input FILE")
    context = call.open()
    if table:
        made = decisions.read_decisions(context, table, accepted)
    else:
        made = [decisions.to_decision(context, uri or "", match, of_type, accepted)]
    keys = decisions.decide(context, made)
    verdict = {True: "accepted", False: "rejected", None: "took back"}[accepted]
    call.terminal.note(f"{verdict} {len(made):,}" if table else f"{verdict} {made[0].other} for {made[0].uri}")
    if waits:
        outcomes.set_exit_status(call, context, wait_for(context, keys))
