"""Printing data on standard output. Whatever a graph says stays text in a terminal and in a spreadsheet."""

import csv
import functools
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson
from rich.cells import cell_len

from models.graph.wording import printable
from workers.cli.options import Format

Record = Mapping[str, Any]
MAX_TABLE_ROWS = 1000
_FORMULA = re.compile(r"\s*[=+@＝＋－＠]|\s*-(?!\d[\d.,]*$)|[\t\r]")
_TERMINAL_CODES = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _plain(value: Any) -> Any:
    """PostgreSQL's times, as SQLite's views write them."""
    return value.astimezone(UTC).isoformat(" ", "milliseconds")[:-6] if isinstance(value, datetime) else value


def _escaped(text: str) -> str:
    """Both JSON and N-Triples read this escape back as the character."""
    return text if text.isprintable() else _TERMINAL_CODES.sub(lambda code: f"\\u{ord(code[0]):04X}", text)


def to_json(value: Any, indent: bool = False) -> str:
    option = orjson.OPT_PASSTHROUGH_DATETIME | (orjson.OPT_INDENT_2 if indent else 0)
    return _escaped(orjson.dumps(value, default=_plain, option=option).decode())


@functools.lru_cache(maxsize=4096)  # rows repeat their URIs and labels
def _text_cell(text: str) -> str:
    return "'" + _escaped(text) if _FORMULA.match(text) else _escaped(text)


def _other_cell(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else _plain(value)


def _table_cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}".rstrip("0").rstrip(".")
    return "" if value is None else f"{value:,}" if isinstance(value, int) else printable(str(_plain(value)))


def print_table(rows: Iterable[Sequence[Any]], indent: str = "") -> None:
    """Print rows in aligned columns."""
    cells = [list(map(_table_cell, row)) for row in rows]
    widths = [min(max(map(cell_len, column)), 70) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        print(indent + "  ".join(padded).rstrip())


def print_records(records: Iterable[Record], columns: Sequence[str], form: Format) -> None:
    """Print records as they come, in any format."""
    if form is Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        for record in records:
            values = map(record.__getitem__, columns)
            writer.writerow([_text_cell(value) if isinstance(value, str) else _other_cell(value) for value in values])
    elif form is Format.JSONL:
        sys.stdout.writelines(to_json(record) + "\n" for record in records)
    elif form is Format.JSON:
        sys.stdout.write("[")
        sys.stdout.writelines(("," if place else "") + "\n" + to_json(record) for place, record in enumerate(records))
        print("\n]")
    else:
        page: list[Sequence[Any]] = [columns]
        for record in records:
            if len(page) > MAX_TABLE_ROWS:
                print_table(page)
                page = [columns]
            page.append([record[name] for name in columns])
        print_table(page)


def print_object(value: Record, form: Format) -> None:
    """Print nested data as JSON, or as CSV with one name and value a row."""
    if form is Format.CSV:
        print_records(({"name": name, "value": leaf} for name, leaf in _flattened(value, "")), ("name", "value"), form)
    else:
        print(to_json(value, indent=form is Format.JSON))


def _flattened(value: Any, path: str) -> Iterable[tuple[str, Any]]:
    if not isinstance(value, Mapping | list):
        return [(path[1:], value)]
    members = value.items() if isinstance(value, Mapping) else enumerate(value, 1)
    return [pair for name, member in members for pair in _flattened(member, f"{path}.{name}")]
