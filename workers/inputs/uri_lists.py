"""Lists of URIs: text, CSV, TSV or JSON Lines, with or without a header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from models.graph.vocabulary import PREFIXES
from workers.context import Context
from workers.errors import InputError
from workers.inputs.records import parse_json
from workers.inputs.text import MAX_LINE_LENGTH, name_of, read_lines
from workers.inputs.uris import to_submission
from workers.queue.job import Submission

SAMPLE_LINES = 200
USUAL_NAMES = ("uri", "iri", "@id", "entity", "id", "item", "subject", "s", "resource", "url")
_URI = re.compile(rf"\s*<?(?:[a-z][a-z0-9+.-]*://|(?:urn|tag|info|doi|ark|{'|'.join(PREFIXES)}):\S)", re.IGNORECASE)
_ATTEMPTED_URI = re.compile(r"\S*[./:]\S*/\S*")
_JSON_RECORD = re.compile(r'\s*[{\[]\s*(?:["{\]}]|$)')

Entry = tuple[int, str | ValueError]
"""A line number, and the text that should be a URI or the reason that there is none."""


def read_uri_list(context: Context, path: Path, column: str | None = None) -> Iterator[Submission]:
    """Yield the URIs of a file. Bad lines go to the listener, and the rest go through."""
    lines = read_lines(path, context.settings.encoding)
    sample = list(islice(lines, SAMPLE_LINES))
    suffix = path.suffix.lower()
    try:
        if suffix in (".jsonl", ".ndjson") or any(map(_JSON_RECORD.match, sample)):
            entries = _json_entries(chain(sample, lines), column)
        else:
            entries = _Table(sample, suffix in (".csv", ".tsv"), column).entries(lines)
        yield from to_submissions(context, f"{name_of(path)}: line", entries)
    except (csv.Error, ValueError) as error:
        raise InputError(f"{name_of(path)}: {error}") from error


def to_submissions(context: Context, place: str, entries: Iterable[Entry]) -> Iterator[Submission]:
    """Yield the entries that are URIs, and refuse the others as `place` and their number."""
    for number, text in entries:
        try:
            if isinstance(text, ValueError):
                raise text
            yield to_submission(text)
        except ValueError as error:
            context.refuse(f"{place} {number}: {error}")


def _json_entries(lines: Iterable[str], column: str | None) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.lstrip().startswith(("#", "//")):
            try:
                yield number, uri_in_json(line, column)
            except ValueError as error:
                yield number, error


def uri_in_json(line: str, column: str | None) -> str:
    """Return the URI in one line of JSON, or raise ValueError."""
    record = parse_json(line)
    if isinstance(record, str):
        return record
    if not isinstance(record, dict):
        raise ValueError("JSON Lines has one object or text on each line")
    names, cells = list(record), [value if isinstance(value, str) else "" for value in record.values()]
    return cells[_choose_column(names, [place for place, cell in enumerate(cells) if _URI.match(cell)], column)]


def _choose_column(header: list[str], with_uris: list[int], asked: str | None) -> int:
    names = [name.strip().lstrip("?").lower() for name in header]
    if asked:
        if asked.lower() in names:
            return names.index(asked.lower())
        if asked.isdecimal() and int(asked) - 1 in with_uris:
            return int(asked) - 1
        raise ValueError(f"there is no column {asked!r} with URIs")
    for name in USUAL_NAMES:
        if name in names and (name in USUAL_NAMES[:2] or names.index(name) in with_uris):
            return names.index(name)
    if len(with_uris) > 1:
        raise ValueError("several columns hold URIs; call the right one 'uri', or pick it with --column")
    if not with_uris:
        raise ValueError("no field holds a URI")
    return with_uris[0]


class _Table:
    """The layout of a list, found from its first lines.

    Plain text is a table of one column. URIs may hold commas and semicolons, so those alone prove nothing.
    """

    def __init__(self, sample: list[str], is_spreadsheet: bool, column: str | None) -> None:
        csv.field_size_limit(MAX_LINE_LENGTH)
        self._sample = sample
        self._delimiter = max(
            (delimiter for delimiter in "\t;|," if _divides(sample, delimiter, is_spreadsheet)),
            key=lambda delimiter: sum(delimiter in line for line in sample),
            default=None,
        )
        rows = list(_rows(sample, self._delimiter))
        first = next((place for place, (_, row) in enumerate(rows) if any(map(_URI.match, row))), 0)
        self._header = rows[first - 1][1] if first else []
        self._headings = rows[:first]
        # In a plain list, other text ahead of the URIs is a mistake unless it looks like a heading.
        is_titled = bool(first) and (
            len(" ".join(self._header).split()) == 1 or rows[first][0] > rows[first - 1][0] + 1
        )
        if not (is_spreadsheet or self._delimiter or is_titled):
            self._headings = []
        self._headings = [
            (number, row) for number, row in self._headings if not any(map(_ATTEMPTED_URI.fullmatch, row))
        ]
        if len(rows) == 1 and _looks_like_header(rows[0][1][0]):
            self._headings = rows  # an export with no rows
        with_uris = Counter(place for _, row in rows for place, cell in enumerate(row) if _URI.match(cell))
        self._column = _choose_column(self._header, sorted(with_uris), column) if self._delimiter else 0

    def entries(self, rest: Iterable[str]) -> Iterator[Entry]:
        for number, row in _rows(chain(self._sample, rest), self._delimiter):
            if (number, row) in self._headings or (self._headings and row == self._header):
                continue
            if self._column >= len(row) or not row[self._column].strip():
                yield number, ValueError("the URI column is empty")
            elif len(self._header) > 1 and any(cell.strip() for cell in row[len(self._header) :]):
                yield (
                    number,
                    ValueError(f"more cells than the header has; quote a cell that holds {self._delimiter!r}"),
                )
            else:
                yield number, row[self._column]


def _looks_like_header(cell: str) -> bool:
    return ":" not in cell and not set(USUAL_NAMES).isdisjoint(re.split(r'[\s,;|"]+', cell.lower()))


def _rows(lines: Iterable[str], delimiter: str | None) -> Iterator[tuple[int, list[str]]]:
    """Rows that are neither empty nor comments, each with the number of its last line."""
    if delimiter is None:
        for number, line in enumerate(lines, 1):
            text = line.strip()
            if text.strip(',;"') and text[0] != "#":
                yield number, [text[1:-1].replace('""', '"') if text[0] == text[-1] == '"' else text]
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        # Wikipedia's "Plano,_Texas" is one name, whether or not it was quoted.
        for place in range(len(row) - 1, 0, -1):
            if delimiter == "," and row[place][:1] == "_" and any(map(_URI.match, row[:place])):
                row[place - 1 : place + 1] = [f"{row[place - 1]},{row[place]}"]
        if any(cell.strip() for cell in row) and not (row[0].startswith("# ") or row[0].startswith("sep=")):
            yield reader.line_num, row


def _divides(sample: list[str], delimiter: str, is_spreadsheet: bool) -> bool:
    """Whether `delimiter` parts the sample into columns, one of which holds the URIs."""
    rows = [row for _, row in _rows(sample, delimiter)]
    data = [row for row in rows if any(map(_URI.match, row))]
    wide = [row for row in data if len(row) > 1]
    if not wide:
        return False
    first = rows.index(data[0])
    header = rows[first - 1] if first else []
    if (delimiter == "\t" or len(header) > 1) and 2 * len(wide) >= len(data):
        return True
    if len(wide) < len(data):
        return False
    if len(header) == 1 and header[0].strip().lower() in USUAL_NAMES:
        return not any(cell for row in wide for cell in row[1:])
    unlike_one_uri = (
        not _URI.match(row[0]) or any(" " in cell or _URI.match(cell) for cell in row[1:]) for row in wide
    )
    return is_spreadsheet or any(unlike_one_uri) or any(f'"{delimiter}' in line for line in sample)
