"""The command that streams entities as they are published."""

from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Invocation, command
from workers.cli.options import PIPELINE, WAITING, Concurrency, Format, FormatOption


@command(PIPELINE, WAITING)
def follow(
    call: Invocation,
    feed: Annotated[str, Argument(metavar="URL|FOLDER|-", show_default=False)],
    kind: Annotated[str | None, Option(metavar="K", help="What a URL is: wikimedia, sse, ldes or sparql.")] = None,
    prefix: Annotated[list[str] | None, Option(metavar="IRI", help="Only IRIs that start so. Repeatable.")] = None,
    new_only: Annotated[
        bool, Option("--new-only", help="Only new entities, and edits to those in the database.")
    ] = False,
    known_only: Annotated[bool, Option("--known-only", help="Only entities that are in the database.")] = False,
    wiki: Annotated[list[str] | None, Option(metavar="NAME", help="wikimedia: such as enwiki. Repeatable.")] = None,
    namespace: Annotated[list[int] | None, Option(metavar="N", help="wikimedia: default 0. Repeatable.")] = None,
    uri_field: Annotated[str | None, Option(metavar="NAME", help="sse: the field with the URI. Default: uri.")] = None,
    modified: Annotated[
        list[str] | None,
        Option(metavar="PREDICATE", help="sparql: the modification time. Default: dct:modified, schema:dateModified."),
    ] = None,
    poll: Annotated[float | None, Option(min=0.01, metavar="SECONDS", help="How often to look for news.")] = None,
    once: Annotated[bool, Option("--once", help="Take in what is there, finish the work, and exit.")] = False,
    concurrency: Concurrency = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Submit entities as they are published.

    With no broker, also do the work. A restart goes on where the last run stopped.

    \b
    kgbrief follow wikimedia --source wikidata --new-only
    kgbrief follow ./incoming
    """
    from workers.cli.outcomes import report
    from workers.feeds import following
    from workers.feeds.intake import Filters
    from workers.feeds.kinds import FeedOptions, identify
    from workers.graph.remote.presets import require_contact

    options = FeedOptions(feed, kind, wiki or (), namespace or (), uri_field, modified or (), poll)
    _, location = identify(options)  # a feed that cannot be followed should not leave a database behind
    require_contact([location], call.settings)
    call.settings = call.settings.with_credentials_of([feed])
    context = call.open_and_load()
    if counts := following.follow(context, options, Filters(prefix or (), new_only, known_only), once, concurrency):
        report(call, context, counts, form, with_cards=False)
