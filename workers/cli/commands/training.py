"""The commands that steer and train the models."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Invocation, command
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
    call: Invocation,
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
    from workers.enrichment import running, settings

    context = call.open(create=bool(pin or exclude))
    preferences = settings.prefer(context, pin or (), exclude or (), reset or (), of_class)
    if (pin or exclude or reset) and not no_wait:
        call.failed = not running.finish(context).succeeded
    rows = [{"action": rule.action, "predicate": rule.predicate, "class": rule.of_class} for rule in preferences]
    print_records(rows, ("action", "predicate", "class"), form)


@command(PIPELINE, WAITING)
def train(
    call: Invocation,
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
    from workers.enrichment import running, summarizer_training
    from workers.enrichment.settings import TOPIC_SETTINGS
    from workers.linking import priors
    from workers.linking import training as linker_training
    from workers.topics import exploration

    learns_from_graph = step in (Step.TOPICS, Step.TYPES)
    if learns_from_graph and (gold or reset):
        raise UsageError(f"{step} are learned from the graph alone")
    if not learns_from_graph and bool(gold) == reset:
        raise UsageError("give either --gold FILE or --reset")
    context = call.open_and_load(may_change=TOPIC_SETTINGS)
    if names:
        priors.set_names(context, names)
    if learns_from_graph:
        fitted = exploration.refit_topics(context) if step is Step.TOPICS else exploration.refit_types(context)
        print_records([fitted], list(fitted), form)
    elif gold:
        fit = summarizer_training.train_summarizer if step is Step.SUMMARIZER else linker_training.train_linker
        evaluation = fit(context, gold)
        print_records([evaluation._asdict()], evaluation._fields, form)
        if evaluation.cross_validated < evaluation.current:
            call.terminal.note(f"this scores below the model before it; `kgbrief train {step} --reset` undoes it")
    elif step is Step.SUMMARIZER:
        summarizer_training.reset_summarizer(context)
    else:
        linker_training.reset_linker(context)
    if not no_wait:
        call.failed = not running.finish(context).succeeded
