"""Commands that explore the graph."""

from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Call, command
from workers.cli.options import PIPELINE, Format, FormatOption


@command(PIPELINE)
def topics(call: Call, form: FormatOption = Format.TABLE) -> None:
    """List the graph's topics by their words and typical entities.

    \b
    kgbrief topics --source graph.ttl --topics 20
    """
    from workers.cli.output import print_records
    from workers.operations import exploring

    found = exploring.topics(call.open_pipeline(create=bool(call.settings.source)))
    print_records(found, ("topic", "share", "words", "entities"), form)


@command(PIPELINE)
def similar(
    call: Call,
    uri: Annotated[str, Argument(metavar="URI", show_default=False)],
    count: Annotated[int, Option(min=1, metavar="N", help="How many to list.")] = 10,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the entities whose topics are nearest to this one's.

    \b
    kgbrief similar dbr:Marie_Curie --db kgbrief-demo.db
    """
    from workers.cli.output import print_records
    from workers.operations import exploring

    found = exploring.similar(call.open_pipeline(create=bool(call.settings.source)), uri, count)
    print_records(found, ("uri", "label", "similarity"), form)
