"""CSV and TSV files as spreadsheets save them and people type them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from workers.inputs.text import MAX_LINE_LENGTH, check_encoding

SUFFIXES = (".csv", ".tsv", ".tab")
DELIMITERS = "\t;|,"
SAMPLE_LINES = 500
MAX_COLUMNS = 16_384
_UNIT = re.compile(r"[(\[].*[)\]]|[-%]")
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?", re.IGNORECASE)


class Row(NamedTuple):
    """The cells of a row, stripped, with the number of its first line."""

    line: int
    cells: list[str]


class Table(NamedTuple):
    """A header, and rows that are as wide as it."""

    header: list[str]
    rows: Iterator[Row]


def read_rows(lines: Iterable[str]) -> Iterator[Row]:
    """Yield the rows that are not empty, whatever their delimiter. Raises ValueError, with the line."""
    csv.field_size_limit(MAX_LINE_LENGTH)
    lines = iter(lines)
    sample = list(islice(lines, SAMPLE_LINES))
    if sample and sample[0].lower().startswith("sep="):  # Excel's own hint
        delimiter, sample[0] = sample[0][4:5] or ",", "\n"
    else:
        delimiter = max(DELIMITERS, key=lambda candidate: _regularity(sample, candidate))
    reader = csv.reader(
        chain(sample, lines),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_NONE if delimiter == "\t" and has_plain_quotes(sample) else csv.QUOTE_MINIMAL,
    )
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.replace("\N{NO-BREAK SPACE}", " ").strip() for cell in row]) and not cells[
                0
            ].startswith("```"):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f'line {line}: a quoted cell is not closed; write a quote inside a cell as ""') from error


def read_table(lines: Iterable[str], on_bad_row: Callable[[str], None]) -> Table:
    """Find the header, under any title. A row that is too wide goes to `on_bad_row`; other faults raise ValueError."""
    rows = read_rows(lines)
    sample = list(islice(rows, SAMPLE_LINES))
    if not sample:
        return Table([], iter(()))
    place = _header_place(sample)
    line, header = sample[place]
    if len(header) > MAX_COLUMNS:
        raise ValueError(f"line {line}: it has more than {MAX_COLUMNS:,} columns")
    try:
        check_encoding("".join(header))
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from error
    below = sample[place + 1 :]
    if below and all(_UNIT.fullmatch(cell) for cell in below[0].cells if cell):
        del below[0]
    return Table(header, _data_rows(header, chain(below, rows), on_bad_row))


def _regularity(sample: list[str], delimiter: str) -> tuple[int, bool]:
    """Score a delimiter by how many rows it gives the same number of cells. A lone column is read as CSV."""
    widths = Counter(len(row) for row in csv.reader(sample, delimiter=delimiter, skipinitialspace=True) if any(row))
    regular = max((count for width, count in widths.items() if width > 1), default=0)
    if 2 * (widths.total() - widths[1]) <= widths.total():
        return 0, delimiter == ","
    return regular, False


def has_plain_quotes(sample: list[str]) -> bool:
    """Whether a TSV file has a cell that starts with a quote and goes on after the next, as in `"Doc" Hale`."""
    try:
        list(csv.reader(sample, delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" in str(error)
    return False


def _header_place(sample: list[Row]) -> int:
    """Return the place of the first row that names most of the columns in use. Those above it are a title."""
    later = [row.cells for row in sample[len(sample) // 2 :]]
    used = sum(map(any, zip_longest(*later)))
    usual_width = Counter(map(len, later)).most_common(1)[0][0]
    for place, (_, cells) in enumerate(sample):
        filled = sum(map(bool, cells))
        is_index_unnamed = used == 2 and not cells[0]  # as pandas writes it
        if len(cells) >= min(usual_width, used) and (2 * filled > used or is_index_unnamed):
            return place
    return 0


def _is_total(cells: list[str]) -> bool:
    """Whether a row is the word "Total" with nothing but numbers beside it, unlike that of a firm called Total."""
    first, *rest = filter(None, cells)
    return bool(_TOTAL.fullmatch(first) and rest) and not any(map(str.isalpha, "".join(rest)))


def _data_rows(header: list[str], rows: Iterable[Row], on_bad_row: Callable[[str], None]) -> Iterator[Row]:
    width = len(header)
    for line, cells in rows:
        if cells == header or _is_total(cells):  # files that were joined repeat the header
            continue
        try:
            check_encoding("".join(cells))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from error
        if any(cells[width:]):
            on_bad_row(f"line {line}: more cells than the header has; quote a cell that holds the delimiter")
        else:
            yield Row(line, cells[:width] + [""] * (width - len(cells)))
