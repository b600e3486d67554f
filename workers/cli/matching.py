"""Commands that work on whole graphs."""

from collections import Counter
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from models.communities import Method as GroupingMethod
from models.matching import Method as MatchMethod
from workers.cli.framework import Call, command
from workers.cli.options import PIPELINE, STRICT, WAITING, Format, FormatOption, NoWait

MappingFormat = StrEnum("MappingFormat", [*(each.name for each in Format), "TURTLE", "SSSOM", "OAEI"])  # type: ignore[misc]
MappingOption = Annotated[MappingFormat, Option("--format", case_sensitive=False, help="How to print the pairs.")]
First = Annotated[str, Argument(metavar="A", show_default=False)]
Second = Annotated[str, Argument(metavar="B", show_default=False)]
Method = Annotated[MatchMethod, Option(help="topics is Sleeman et al.'s way.")]
TABLE = MappingFormat("table")


def _advice(kind: str, options: dict[str, Any]) -> str:
    if classes := list(filter(None, options.get("classes", ()))):
        return f"check that there are entities of {' and of '.join(classes)}"
    if kind == "match":
        return "`kgbrief export report_match_candidates` lists the nearest, and `kgbrief align` pairs classes"
    return "`kgbrief export report_match_candidates` lists the nearest"


def _pair(call: Call, kind: str, graphs: tuple[str, str], no_wait: bool, form: MappingFormat, **options: Any) -> None:
    from workers.cli import cards, mappings, output
    from workers.operations import loading, matching, running

    for each in graphs:
        loading.locate(each)  # a mistyped name should not leave a database behind
    context = call.open(create=True)
    key = matching.submit_pair(context, kind, graphs, **options)
    if no_wait:
        return
    cards.settle(call, context, running.finish(context, [key]))
    found = matching.matches(context, key)
    if not found:
        context.listener.note(f"no pairs were found; {_advice(kind, options)}")
    if form == "turtle":
        print("\n".join(map(mappings.as_triple, found)))
    elif form in ("sssom", "oaei"):
        print((mappings.as_sssom if form == "sssom" else mappings.as_alignment)(found))
    else:
        output.print_records(found, ("uri", "match", "confidence", "kind", "method"), Format(form))


@command(STRICT, WAITING)
def match(
    call: Call,
    first: First,
    second: Second,
    class_a: Annotated[str | None, Option(metavar="IRI", help="Only these entities of A.")] = None,
    class_b: Annotated[str | None, Option(metavar="IRI", help="Only these entities of B.")] = None,
    many: Annotated[bool, Option("--many", help="Let an entity keep several partners.")] = False,
    method: Method = "propagation",
    no_wait: NoWait = False,
    form: MappingOption = TABLE,
) -> None:
    """Find the same entities in two graphs.

    \b
    kgbrief match ours.ttl theirs.nt.gz --format turtle > links.ttl
    """
    from workers.inputs.uris import named

    classes = [each and named(each).uri for each in (class_a, class_b)]
    _pair(call, "match", (first, second), no_wait, form, classes=classes, many=many, method=method)


@command(STRICT, WAITING)
def align(
    call: Call,
    first: First,
    second: Second,
    method: Method = "propagation",
    no_wait: NoWait = False,
    form: MappingOption = TABLE,
) -> None:
    """Find the same classes and properties in two ontologies.

    \b
    kgbrief align ours.owl theirs.owl --format sssom
    """
    from models.text.wordnet import open_wordnet

    if call.settings.wordnet:
        open_wordnet(call.settings.wordnet)
    _pair(call, "align", (first, second), no_wait, form, method=method)


@command(PIPELINE, WAITING)
def communities(
    call: Call,
    count: Annotated[
        int | None, Option(min=1, max=10_000, metavar="N", help="How many. Default: as fits best.")
    ] = None,
    method: Annotated[GroupingMethod, Option(help="topics is Sleeman et al.'s way.")] = "smoothed",
    no_wait: NoWait = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Group entities by their links and text.

    A table lists the groups; the other formats list every entity.

    \b
    kgbrief communities --source graph.ttl
    """
    from workers.cli import cards, output
    from workers.operations import matching, running

    context = call.open_pipeline(create=bool(call.settings.source))
    key = matching.submit_communities(context, count, method)
    if no_wait:
        return
    cards.settle(call, context, running.finish(context, [key]))
    found = matching.communities(context, key)
    if form is Format.TABLE:
        sizes = Counter((each["community"], each["name"]) for each in found)
        output.print_table(
            [
                ("community", "entities", "typical words"),
                *((group, size, name) for (group, name), size in sizes.items()),
            ]
        )
    else:
        output.print_records(found, ("uri", "community", "name", "method"), form)
