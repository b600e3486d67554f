"""The commands about topics."""

from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Invocation, command
from workers.cli.options import PIPELINE, Format, FormatOption


@command(PIPELINE)
def topics(call: Invocation, form: FormatOption = Format.TABLE) -> None:
    """List the graph's topics by their words and typical entities.

    \b
    kgbrief topics --source graph.ttl --topics 20
    """
    from workers.cli.output import print_records
    from workers.enrichment.settings import TOPIC_SETTINGS
    from workers.topics import exploration

    context = call.open_and_load(create=bool(call.settings.source), may_change=TOPIC_SETTINGS)
    found = exploration.list_topics(context)
    print_records(found, ("topic", "share", "words", "entities"), form)


@command(PIPELINE)
def similar(
    call: Invocation,
    uri: Annotated[str, Argument(metavar="URI", show_default=False)],
    count: Annotated[int, Option(min=1, metavar="N", help="How many to list.")] = 10,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the entities whose topics are nearest to this one's.

    \b
    kgbrief similar dbr:Marie_Curie --db kgbrief-demo.db
    """
    from workers.cli.output import print_records
    from workers.enrichment.settings import TOPIC_SETTINGS
    from workers.topics import exploration

    context = call.open_and_load(create=bool(call.settings.source), may_change=TOPIC_SETTINGS)
    found = exploration.similar_entities(context, uri, count)
    print_records(found, ("uri", "label", "similarity"), form)
