"""Lists of records that turn into a data frame or an rdflib graph, and show themselves in a notebook."""

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar, cast

from api_client import notebook
from api_client.records import Entity, Link

if TYPE_CHECKING:
    import pandas
    import rdflib

T = TypeVar("T")
_CARD_COLUMNS = ["uri", "label", "type", "type_origin", "description", "summary"]


class Results(list[T]):
    """A list of records of one `kind`."""

    def __init__(self, kind: type[T], records: Iterable[T]) -> None:
        super().__init__(records)
        self.kind = kind

    @property
    def columns(self) -> list[str]:
        """The columns of its data frame, which it has even with no rows."""
        names = _CARD_COLUMNS if self.kind is Entity else [field.name for field in fields(cast(Any, self.kind))]
        return [name for name in names if name != "candidates"]

    def to_pandas(self) -> "pandas.DataFrame":
        """Return a data frame with a row for each record."""
        import pandas

        return pandas.DataFrame(map(_as_row, self), columns=self.columns)

    def to_rdflib(self) -> "rdflib.Graph":
        """Return cards, matches or links as a graph."""
        from api_client.graphs import to_graph

        return to_graph(self)

    def _repr_html_(self) -> str:
        if self and isinstance(self[0], Entity):
            return notebook.cards(self)  # type: ignore[arg-type]
        return notebook.table(list(map(_as_row, self[: notebook.MOST_ROWS])), len(self))


class LinkedText(Results[Link]):
    """The links of one text, together with that text."""

    def __init__(self, text: str, links: Iterable[Link]) -> None:
        super().__init__(Link, links)
        self.text = text

    def _repr_html_(self) -> str:
        return notebook.linked_text(self.text, self)


class View(Results[dict[str, Any]]):
    """The rows of a SQL view."""

    def __init__(self, name: str, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
        super().__init__(dict, rows)
        self.name = name
        self._columns = columns

    @property
    def columns(self) -> list[str]:
        return self._columns

    def to_rdflib(self) -> "rdflib.Graph":
        """Return the rows as a graph that keeps their rank, method and provenance."""
        from api_client.graphs import parse_ntriples
        from api_client.provenance import described_rows

        return parse_ntriples(described_rows(self.name, self))


def _as_row(record: Any) -> dict[str, Any]:
    """Flatten a record. A card's facts become one text, and the view `summaries` has a row for each."""
    if isinstance(record, dict):
        return record
    if not isinstance(record, Entity):
        return {name: value for name, value in vars(record).items() if name != "candidates"}
    return {
        "uri": record.uri,
        "label": record.label,
        "type": record.types[0].type_label if record.types else None,
        "type_origin": record.types[0].origin if record.types else None,
        "description": record.description,
        "summary": "; ".join(f"{fact.predicate_label}: {fact.value_label}" for fact in record.summary),
    }
