"""Commands that correct and teach."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Call, command
from workers.cli.options import FETCHING, PIPELINE, WAITING, Format, FormatOption, Names, NoWait
from workers.errors import UsageError


class Step(StrEnum):
    SUMMARIZER = "summarizer"
    LINKER = "linker"
    TOPICS = "topics"
    TYPES = "types"


def _predicates(explanation: str) -> object:
    return Option(metavar="PREDICATE", help=f"{explanation} Repeatable.")


@command(FETCHING, WAITING)
def prefer(
    call: Call,
    pin: Annotated[list[str] | None, _predicates("Put this predicate first.")] = None,
    exclude: Annotated[list[str] | None, _predicates("Leave this predicate out.")] = None,
    reset: Annotated[list[str] | None, _predicates("Undo either.")] = None,
    of_class: Annotated[
        str | None, Option("--class", metavar="IRI", help="Only for this class and those below.")
    ] = None,
    no_wait: NoWait = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Pin or exclude a predicate in summaries, and list the preferences.

    \b
    kgbrief prefer --pin dbo:birthDate --class dbo:Person --exclude dbo:abstract
    """
    from workers.cli.output import print_records
    from workers.operations import reshaping, running

    context = call.open(create=bool(pin or exclude))
    preferences = reshaping.prefer(context, pin or (), exclude or (), reset or (), of_class)
    if (pin or exclude or reset) and not no_wait:
        call.failed = not running.finish(context).succeeded
    columns = ("action", "predicate", "class")
    print_records((dict(zip(columns, vars(each).values(), strict=True)) for each in preferences), columns, form)


@command(PIPELINE, WAITING)
def train(
    call: Call,
    step: Annotated[Step, Argument(metavar="|".join(Step), show_default=False)],
    gold: Annotated[Path | None, Option(metavar="FILE", help="Your examples, as JSON Lines.")] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the shipped weights.")] = False,
    names: Names = None,
    no_wait: NoWait = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Fit a step now, and report how it scores.

    Topics and types learn from the graph; the summarizer and the linker from your examples.

    Each line for the summarizer is {"uri": ..., "summaries": [["N-Triples line", ...], ...]}.
    For the linker it is {"id": ..., "text": ..., "mentions": [{"start": ..., "end": ..., "uri": ...}]}.

    \b
    kgbrief train summarizer --gold picks.jsonl
    """
    from workers.cli.output import print_records
    from workers.operations import exploring, reshaping, running, teaching_links, teaching_summaries

    from_graph = step in (Step.TOPICS, Step.TYPES)
    if reset + bool(gold) != (not from_graph):
        raise UsageError(
            f"{step} are learned from the graph alone" if from_graph else "give either --gold FILE or --reset"
        )
    context = call.open_pipeline()
    if names:
        teaching_links.set_names(context, names)
    if from_graph:
        fitted = exploring.refit(context, step is Step.TOPICS)
        print_records([fitted], list(fitted), form)
    elif gold:
        teach = teaching_summaries.train_summarizer if step is Step.SUMMARIZER else teaching_links.train_linker
        trial = teach(context, gold)
        print_records([trial._asdict()], trial._fields, form)
        if trial.cross_validated < trial.current:
            call.terminal.note(f"this scores below the model before it; `kgbrief train {step} --reset` undoes it")
    else:
        context.database.write(reshaping.set_trained, step.value, None)
    if not no_wait:
        call.failed = not running.finish(context).succeeded
