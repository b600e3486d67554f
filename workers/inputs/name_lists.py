"""The user's own list of names: a table of a name, an IRI and a weight, with or without a header."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from workers.context import Context
from workers.errors import InputError
from workers.inputs.tables import SAMPLE_LINES, Row, read_rows
from workers.inputs.text import check_encoding, name_of, read_lines
from workers.inputs.uris import is_uri, to_iri

NAME_HEADINGS = ("name", "alias", "label", "mention", "text")
WEIGHT_HEADINGS = ("weight", "count", "frequency", "prior", "probability")
_PERHAPS_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


class ListedName(NamedTuple):
    line: int
    name: str
    iri: str
    weight: float


class _Columns(NamedTuple):
    name: int
    iri: int
    weight: int | None
    has_commas: bool
    """Whether some weight has a comma, so that a point may divide thousands."""


def read_name_list(context: Context, path: Path) -> Iterator[ListedName]:
    """Yield the rows of a list. Bad ones go to the listener, and the rest go through."""
    try:
        rows = read_rows(read_lines(path, context.settings.encoding))
        sample = list(islice(rows, SAMPLE_LINES))
        first = next((place for place, row in enumerate(sample) if any(map(is_uri, row.cells))), len(sample))
        header = sample[first - 1].cells if first else []
        columns = _find_columns(header, sample[first:])
        for row in chain(sample[first:], rows):
            try:
                if row.cells != header:
                    yield _to_name(row, columns)
            except ValueError as error:
                context.refuse(f"{name_of(path)}: line {row.line}: {error}")
    except ValueError as error:
        raise InputError(f"{name_of(path)}: {error}") from error


def _find_columns(header: list[str], sample: list[Row]) -> _Columns:
    """Go by the header, and else by what the cells hold."""
    cells = [(place, cell) for row in sample for place, cell in enumerate(row.cells) if cell]
    iris = Counter(place for place, cell in cells if is_uri(cell))
    filled = Counter(place for place, _ in cells)
    numbers = Counter(place for place, cell in cells if not math.isnan(_to_number(cell)))
    if not iris or len(filled) < 2:
        raise ValueError("expected a table with a name, an IRI and perhaps a weight in each row")
    ((iri, _),) = iris.most_common(1)
    others = sorted(filled.keys() - {iri})
    headings = {place: heading.lower() for place, heading in enumerate(header) if place in others}
    names = [place for place in headings if headings[place] in NAME_HEADINGS]
    names += [place for place in others if numbers[place] < filled[place]]
    if not names:
        raise ValueError("no column holds names; if they are all numbers, call their column 'name'")
    name = names[0]
    weights = [place for place in headings if headings[place] in WEIGHT_HEADINGS]
    weights += [
        place for place in others if place > min(name, iri) and place != name and 2 * numbers[place] >= filled[place]
    ]
    weight = weights[0] if weights else None
    return _Columns(name, iri, weight, has_commas=any("," in cell for place, cell in cells if place == weight))


def _to_name(row: Row, columns: _Columns) -> ListedName:
    check_encoding("".join(row.cells))
    cells = dict(enumerate(row.cells))
    if not (cells.get(columns.name) and cells.get(columns.iri)):
        raise ValueError("it needs a name and an IRI")
    written = "1" if columns.weight is None else cells.get(columns.weight, "")
    if (grouped := _PERHAPS_THOUSANDS.fullmatch(written)) and (grouped[1] == "," or columns.has_commas):
        raise ValueError(f"the weight {written} may have decimals or thousands; write it with no thousands separator")
    weight = _to_number(written)
    if not 0 <= weight < math.inf:
        raise ValueError("its weight must be a number of 0 or more")
    return ListedName(row.line, cells[columns.name], to_iri(cells[columns.iri]), weight)


def _to_number(cell: str) -> float:
    try:
        return float("".join(cell.split()).replace(",", "."))
    except ValueError:
        return math.nan
