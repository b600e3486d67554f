"""Reading a whole view, and writing its rows as RDF."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from api_client.provenance import described_rows, type_as_ntriples
from api_client.rdf import literal
from models.graph.terms import to_ntriples
from models.graph.vocabulary import expand
from workers.context import Context
from workers.db import views
from workers.db.views import VIEWS, Record
from workers.errors import UsageError
from workers.exports import mappings

_AS_TRIPLE: dict[str, Callable[[Record], str]] = {
    "report_summaries": lambda row: row["path"],
    "report_types": lambda row: type_as_ntriples(row["uri"], row["type"], row["confidence"], row["origin"]),
    "report_entities": lambda row: to_ntriples(row["uri"], expand("rdfs:label"), literal(row["label"])),
    "report_matches": mappings.as_triple,
}


def view_named(name: str) -> str:
    """Return the full name of a view, which may be given without `report_`."""
    view = "report_" + name.lower().removeprefix("report_")
    if view not in VIEWS:
        raise UsageError(f"there is no view {name!r}; choose one of {', '.join(VIEWS)}")
    return view


def columns_of(view: str) -> list[str]:
    return VIEWS[view].view.c.keys()


@contextmanager
def open_view(context: Context, view: str) -> Iterator[Iterator[Record]]:
    """Yield the rows of a view, which are read as they are used."""
    with context.database.streaming() as transaction:
        yield views.stream(transaction, view)


def write_turtle(view: str, records: Iterable[Record], output: IO[bytes], states_predictions: bool = False) -> None:
    """Write a triple a line, in full, because some parsers rewrite the short forms of numbers.

    With `states_predictions`, predicted types are written as if they were asserted.
    """
    if view not in _AS_TRIPLE:
        raise UsageError(f"{view} holds no triples; Turtle is for {', '.join(_AS_TRIPLE)} and report_links")
    if states_predictions:
        records = (record | {"origin": "asserted"} for record in records)
    output.writelines(f"{_AS_TRIPLE[view](record)}\n".encode() for record in records)


def write_with_provenance(view: str, records: Iterable[Record], output: IO[bytes]) -> None:
    """Write N-Triples in which each result is also a statement with its rank, method and provenance."""
    try:
        lines = described_rows(view, records)
    except ValueError as error:
        raise UsageError(str(error)) from error
    output.writelines(f"{line}\n".encode() for line in lines)


def as_mappings(view: str, records: Iterable[Record], form: str) -> str:
    """Write the accepted matches in one of the formats of `mappings.WRITERS`."""
    if view != "report_matches":
        raise UsageError(f"{form} is a format for report_matches only")
    return mappings.WRITERS[form](list(records))
