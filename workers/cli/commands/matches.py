"""The commands that work on whole graphs."""

from collections import Counter
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from models.communities import Method as GroupingMethod
from models.matching import Method as MatchMethod
from workers.cli.framework import Invocation, command
from workers.cli.options import CONTEXTS, PIPELINE, SHRINKING, STRICT, WAITING, Format, FormatOption, NoWait

if TYPE_CHECKING:
    from workers.context import Context


class MappingFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    JSONL = "jsonl"
    TURTLE = "turtle"
    SSSOM = "sssom"
    OAEI = "oaei"


MappingOption = Annotated[MappingFormat, Option("--format", case_sensitive=False, help="How to print the pairs.")]
First = Annotated[str, Argument(metavar="A", show_default=False)]
Second = Annotated[str, Argument(metavar="B", show_default=False)]
Method = Annotated[MatchMethod, Option(help="topics is Sleeman et al.'s way.")]
_SEE_CANDIDATES = "`kgbrief export report_match_candidates` lists the nearest"


def _print_pairs(call: Invocation, context: "Context", key: int, form: MappingFormat, advice_if_none: str) -> None:
    """Wait for a job, and print the pairs that it found."""
    from workers.cli import outcomes, output
    from workers.exports import mappings
    from workers.matching import pairs
    from workers.queue.waiting import wait_for

    outcomes.set_exit_status(call, context, wait_for(context, [key]))
    found = pairs.accepted_pairs(context, key)
    if not found:
        context.listener.note(f"no pairs were found; {advice_if_none}")
    if form in mappings.WRITERS:
        print(mappings.WRITERS[form](found))
    elif form is MappingFormat.TABLE:
        output.print_records(found, ("label", "match_label", "confidence", "uri", "match"), Format.TABLE)
    else:
        output.print_records(found, pairs.COLUMNS, Format(form))


@command(STRICT, CONTEXTS, SHRINKING, WAITING)
def match(
    call: Invocation,
    first: First,
    second: Annotated[str | None, Argument(metavar="[B]", show_default=False)] = None,
    class_a: Annotated[str | None, Option(metavar="IRI", help="Only these entities of A.")] = None,
    class_b: Annotated[str | None, Option(metavar="IRI", help="Only these entities of B.")] = None,
    many: Annotated[bool, Option("--many", help="Let an entity keep several partners.")] = False,
    method: Method = "propagation",
    no_wait: NoWait = False,
    form: MappingOption = MappingFormat.TABLE,
) -> None:
    """Find the same entities in two graphs or tables, or the duplicates in one.

    \b
    kgbrief match ours.ttl theirs.nt.gz --format turtle > links.ttl
    kgbrief match customers.csv
    """
    from workers.inputs.uris import require_uri
    from workers.matching import pairs

    inputs = [pairs.locate_input(name) for name in (first, second) if name is not None]
    first_class, second_class = (require_uri(name).uri if name else None for name in (class_a, class_b))
    context = call.open(create=True)
    key = pairs.submit_match(context, inputs, method, (first_class, second_class), many)
    if no_wait:
        return
    advice = f"{_SEE_CANDIDATES}, and `kgbrief align` pairs classes" if second else "no two entities are alike enough"
    if first_class or second_class:
        advice = f"check that there are entities of {' and of '.join(filter(None, (first_class, second_class)))}"
    _print_pairs(call, context, key, form, advice)


@command(STRICT, CONTEXTS, SHRINKING, WAITING)
def align(
    call: Invocation,
    first: First,
    second: Second,
    method: Method = "propagation",
    no_wait: NoWait = False,
    form: MappingOption = MappingFormat.TABLE,
) -> None:
    """Find the same classes, properties and concepts in two ontologies or thesauri.

    \b
    kgbrief align ours.owl theirs.owl --format sssom
    """
    from models.text.wordnet import open_wordnet
    from workers.matching import pairs

    inputs = pairs.locate_input(first), pairs.locate_input(second)
    if call.settings.wordnet:
        open_wordnet(call.settings.wordnet)
    context = call.open(create=True)
    key = pairs.submit_alignment(context, inputs, method)
    if not no_wait:
        _print_pairs(call, context, key, form, _SEE_CANDIDATES)


@command(PIPELINE, WAITING)
def communities(
    call: Invocation,
    count: Annotated[
        int | None, Option(min=1, max=10_000, metavar="N", help="How many. Default: as fits best.")
    ] = None,
    method: Annotated[GroupingMethod, Option(help="topics is Sleeman et al.'s way.")] = "smoothed",
    shared_topics: Annotated[
        int, Option(min=1, max=8, metavar="N", help="For --method topics, how many topics a group has in common.")
    ] = 1,
    no_wait: NoWait = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Group entities by their links and text.

    A table lists the groups; the other formats list every entity.

    \b
    kgbrief communities --source graph.ttl
    """
    from workers.cli import outcomes, output
    from workers.matching import communities as grouping
    from workers.queue.waiting import wait_for

    context = call.open_and_load(create=bool(call.settings.source))
    key = grouping.submit(context, count, method, shared_topics)
    if no_wait:
        return
    outcomes.set_exit_status(call, context, wait_for(context, [key]))
    members = grouping.members(context, key)
    if form is Format.TABLE:
        sizes = Counter((member["community"], member["name"]) for member in members)
        rows = [(number, size, name) for (number, name), size in sizes.items()]
        output.print_table([("community", "entities", "typical words"), *rows])
    else:
        output.print_records(members, ("uri", "community", "name", "method"), form)
