"""Files of records: JSON Lines, or one JSON array."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from workers.context import Context
from workers.errors import InputError
from workers.inputs.text import check_encoding, name_of, read_lines

T = TypeVar("T")
MAX_JSON_LENGTH = 256 << 20
_WHOLE_JSON = re.compile(r"\s*(?:\[(?!.*\][ \t\r]*\n\s*\{)|\{[ \t]*[\r\n])")
"""How an array opens, or one object that is spread over lines."""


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
    """Yield what `convert` makes of each record's fields, named in lower case, and of its line or place in the array.

    A record for which `convert` raises ValueError is refused.
    """
    lines = iter(lines or read_lines(path, context.settings.encoding))
    opening = list(islice(lines, 50))
    lines = chain(opening, lines)
    is_whole = _WHOLE_JSON.match("".join(opening)) is not None
    for number, item in enumerate(_read_array(path, lines) if is_whole else lines, 1):
        if is_whole or item.strip():
            try:
                record = item if is_whole else parse_json(item)
                if not isinstance(record, dict):
                    raise ValueError("expected an object" if is_whole else "JSON Lines has one object on each line")
                yield convert({name.strip().lower(): value for name, value in record.items()}, number)
            except ValueError as error:
                context.refuse(f"{name_of(path)}: {'item' if is_whole else 'line'} {number}: {error}")


def _read_array(path: Path, lines: Iterable[str]) -> list[Any]:
    """Parse a file that is one JSON value. A lone object is an array of one."""
    text = io.StringIO()
    for line in lines:
        text.write(line)
        if text.tell() > MAX_JSON_LENGTH:
            raise InputError(f"{name_of(path)} is over {MAX_JSON_LENGTH:,} characters; save it as JSON Lines")
    try:
        parsed = json.loads(text.getvalue())
    except json.JSONDecodeError as error:
        raise InputError(f"{name_of(path)}: line {error.lineno}: broken JSON: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name_of(path)}: the JSON is nested too deeply, or has too long a number") from error
    return parsed if isinstance(parsed, list) else [parsed]
