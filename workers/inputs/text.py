"""Text files and standard input, a line at a time."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from workers.errors import InputError

MAX_LINE_LENGTH = 16 << 20


def name_of(path: Path) -> str:
    """Name a file in a message."""
    return "standard input" if str(path) == "-" else str(path)


def read_lines(path: Path) -> Iterator[str]:
    """Yield lines with their ends. Bytes that are not UTF-8 become lone surrogates: see `check_encoding`."""
    is_stdin = str(path) == "-"
    try:
        with open(
            sys.stdin.fileno() if is_stdin else path,
            encoding="utf-8-sig",
            errors="surrogateescape",
            newline="",
            closefd=not is_stdin,
        ) as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_LENGTH), ""), 1):
                if len(line) == MAX_LINE_LENGTH:
                    raise InputError(f"{name_of(path)}: line {number} is over {MAX_LINE_LENGTH:,} characters")
                if "\0" in line and number == 1:
                    raise InputError(f"{name_of(path)} is not UTF-8 text; save it as UTF-8, uncompressed")
                yield line
    except OSError as error:
        raise InputError(f"{name_of(path)}: {error.strerror}") from error


def check_encoding(text: str) -> None:
    """Raise ValueError if `text` was read from bytes that are not UTF-8."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("this is not UTF-8; save the file as UTF-8") from None
