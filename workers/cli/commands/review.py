"""The commands that accept and reject matches and types."""

from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Invocation, command
from workers.cli.options import WAITING, NoWait
from workers.errors import UsageError

Uri = Annotated[str, Argument(metavar="URI", show_default=False)]
Match = Annotated[str | None, Option(metavar="URI", help="The entity or term that it is matched with.")]
Type = Annotated[str | None, Option("--type", metavar="IRI", help="The class.")]
Undo = Annotated[bool, Option("--undo", help="Take an earlier decision back.")]


@command(WAITING)
def accept(
    call: Invocation, uri: Uri, match: Match = None, of_type: Type = None, undo: Undo = False, no_wait: NoWait = False
) -> None:
    """Say that a match or a type is right. Reruns keep it.

    \b
    kgbrief accept https://example.org/angola --match https://example.com/c/17
    """
    _decide(call, uri, match, of_type, accepted=None if undo else True, waits=not no_wait)


@command(WAITING)
def reject(
    call: Invocation, uri: Uri, match: Match = None, of_type: Type = None, undo: Undo = False, no_wait: NoWait = False
) -> None:
    """Say that a match or a type is wrong. Reruns keep it out.

    \b
    kgbrief reject dbr:Denmark --type dbo:Person
    """
    _decide(call, uri, match, of_type, accepted=None if undo else False, waits=not no_wait)


def _decide(
    call: Invocation, uri: str, match: str | None, of_type: str | None, *, accepted: bool | None, waits: bool
) -> None:
    from workers.cli import outcomes
    from workers.queue.waiting import wait_for
    from workers.review import decisions

    if bool(match) == bool(of_type):
        raise UsageError("give either --match URI or --type IRI")
    context = call.open()
    decision = decisions.to_decision(context, uri, match, of_type, accepted)
    keys = decisions.decide(context, [decision])
    verdict = {True: "accepted", False: "rejected", None: "undecided"}[accepted]
    call.terminal.note(f"{verdict}: {decision.other} as a {decision.kind} of {decision.uri}")
    if waits:
        outcomes.set_exit_status(call, context, wait_for(context, keys))
