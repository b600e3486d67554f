"""The commands that only read results. They create no database."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Invocation, command
from workers.cli.options import Format, FormatOption
from workers.errors import InputError, UsageError


class ExportFormat(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"
    JSON = "json"
    TABLE = "table"
    TURTLE = "turtle"
    RDF = "rdf"
    PARQUET = "parquet"
    SSSOM = "sssom"
    OAEI = "oaei"
    ANNOTATIONS = "annotations"


@command()
def show(
    call: Invocation,
    uri: Annotated[str, Argument(metavar="URI|LABEL", show_default=False)],
    explain: Annotated[bool, Option("--explain", help="Also show what the models make of it.")] = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Print an entity's types and summary.

    \b
    kgbrief show https://en.wikipedia.org/wiki/Marie_Curie --explain --db kgbrief-demo.db
    """
    from workers.cli import cards, output
    from workers.enrichment.cards import read_card, uri_for

    context = call.open()
    try:
        iri = uri_for(context, uri)
    except InputError:
        from workers.linking.search import uri_named  # only now, since it loads the linker

        iri = uri_named(context, uri)
    card = read_card(context, iri)
    if explain:
        from workers.enrichment import explanations

        card = explanations.explain(context, card)
    if form is Format.TABLE:
        cards.print_card(card)
        if explain:
            cards.print_explanation(card)
    elif form is Format.CSV and not explain:
        output.print_records(
            card["summary"], ("uri", "rank", "predicate_label", "value_label", "triple", "score", "other_values"), form
        )
    else:
        output.print_object(card, form)


@command()
def export(
    call: Invocation,
    view: Annotated[str, Argument(metavar="VIEW", help="Such as report_summaries, or just summaries.")],
    form: Annotated[ExportFormat, Option("--format", case_sensitive=False, help="How to print it.")] = ExportFormat.CSV,
    assert_predictions: Annotated[
        bool, Option("--assert-predictions", help="In Turtle, write predicted types as plain rdf:type.")
    ] = False,
) -> None:
    """Print a whole view.

    The format turtle has the plain triples. The format rdf adds each result's rank, method and provenance.

    \b
    kgbrief export summaries --format turtle > summaries.ttl
    kgbrief export summaries --format parquet > summaries.parquet
    kgbrief export links --format annotations > links.jsonld
    """
    from workers.cli.output import print_records
    from workers.exports import annotations, views

    view = views.view_named(view)
    if form is ExportFormat.PARQUET and sys.stdout.isatty():
        raise UsageError(f"Parquet is not text; send it to a file, as in > {view}.parquet")
    context = call.open()
    with views.open_view(context, view) as records:
        if form is ExportFormat.ANNOTATIONS:
            annotations.write_web_annotations(context, view, records, sys.stdout.buffer)
        elif form is ExportFormat.TURTLE and view == annotations.LINKS_VIEW:
            annotations.write_nif(context, records, sys.stdout.buffer)
        elif form is ExportFormat.TURTLE:
            views.write_turtle(view, records, sys.stdout.buffer, assert_predictions)
        elif form is ExportFormat.RDF:
            views.write_with_provenance(view, records, sys.stdout.buffer)
        elif form is ExportFormat.PARQUET:
            from workers.exports.parquet import write_parquet

            write_parquet(views.columns_of(view), records, sys.stdout.buffer)
        elif form in (ExportFormat.SSSOM, ExportFormat.OAEI):
            print(views.as_mappings(view, records, form))
        else:
            print_records(records, views.columns_of(view), Format(form))
