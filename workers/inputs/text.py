"""Text files and standard input, a line at a time."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from workers.errors import InputError

MAX_LINE_LENGTH = 16 << 20
UTF_8 = "utf-8"
ENCODING_ADVICE = "save it as UTF-8, or name its encoding, as in --encoding windows-1252 or --encoding utf-16"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


def name_of(path: Path) -> str:
    """Name a file in a message."""
    return "standard input" if str(path) == "-" else str(path)


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield the lines of a file, as `decode_lines` does."""
    is_stdin = str(path) == "-"
    try:
        refuse_workbook(path)
        with open(
            sys.stdin.fileno() if is_stdin else path,
            encoding=encoding,
            errors="surrogateescape",
            newline="",
            closefd=not is_stdin,
        ) as stream:
            yield from decode_lines(stream)
    except ValueError as error:
        raise InputError(f"{name_of(path)}: {error}") from error
    except OSError as error:
        raise InputError(f"{name_of(path)}: {error.strerror}") from error


def decode_lines(stream: IO[str]) -> Iterator[str]:
    """Yield lines with their ends, or raise ValueError. For bytes that do not decode, see `check_encoding`."""
    try:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_LENGTH), ""), 1):
            if len(line) == MAX_LINE_LENGTH:
                raise ValueError(f"line {number} is over {MAX_LINE_LENGTH:,} characters")
            if number == 1 and "\0" in line:
                raise ValueError(f"it is compressed, or not UTF-8 text; {ENCODING_ADVICE}")
            yield line.removeprefix("\N{BYTE ORDER MARK}") if number == 1 else line
    except UnicodeError as error:
        raise ValueError("it is not in the encoding that --encoding names") from error


def check_encoding(text: str) -> None:
    """Raise ValueError if `text` has the lone surrogates that stand for bytes which did not decode."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError(f"this is not UTF-8; {ENCODING_ADVICE}") from None


def refuse_workbook(path: PurePath) -> None:
    """Raise ValueError for a spreadsheet program's own file."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise ValueError("this is a workbook; save the sheet as CSV (UTF-8), and name that file")
