"""JSON Lines files of records."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from workers.context import Context
from workers.inputs.text import check_encoding, name_of, read_lines

T = TypeVar("T")


def parse_json(line: str) -> Any:
    """Parse one line of JSON, or raise ValueError."""
    check_encoding(line)
    try:
        return json.loads(line)  # which, unlike orjson, reads the NaN that pandas and Python write
    except json.JSONDecodeError as error:
        raise ValueError(f"not one JSON value on one line: {error.msg}") from error
    except RecursionError as error:
        raise ValueError("the JSON is nested too deeply") from error


def read_records(
    context: Context, path: Path, convert: Callable[[dict[str, Any], int], T], lines: Iterable[str] | None = None
) -> Iterator[T]:
    """Yield what `convert` makes of each line's fields, named in lower case, and of the line's number.

    A line for which `convert` raises ValueError is refused.
    """
    for number, line in enumerate(lines or read_lines(path, context.settings.encoding), 1):
        if line.strip():
            try:
                record = parse_json(line)
                if not isinstance(record, dict):
                    raise ValueError("JSON Lines has one object on each line")
                yield convert({name.strip().lower(): value for name, value in record.items()}, number)
            except ValueError as error:
                context.refuse(f"{name_of(path)}: line {number}: {error}")
