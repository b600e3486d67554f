"""Documents: JSON, tables, web pages or plain text. Markup apart, a text is kept exactly, so that offsets hold."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from models.graph.terms import key_of
from models.graph.wording import printable
from models.text.html import is_html, visible_text
from workers.context import Context
from workers.errors import InputError
from workers.inputs import tables
from workers.inputs.records import read_records
from workers.inputs.text import MAX_LINE_LENGTH, check_encoding, name_of, read_lines

MAX_TEXT_LENGTH = 10_000_000
MAX_OVERLAP = 20
MAX_TITLE_LINES = 8
TEXT_NAMES = ("text", "body", "content", "document")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_JSON_OPENING = re.compile(r"\s*(?:\{|\[\s*\{)")
ID_NAMES = ("id", "doc_id", "document_id", "name")


class Document(NamedTuple):
    """A text to link or to summarize."""

    name: str
    text: str
    mentions: Sequence[tuple[int, int]] | None = None
    """None has them spotted."""


def name_for(text: str) -> str:
    """Make a name for a document that came without one. The same text again then replaces it."""
    return f"text-{key_of(text) % 16**12:012x}"


def to_document(record: dict[str, Any], default_name: str) -> Document:
    """Make a document from the fields of a line or row, or raise ValueError."""
    text = next((record[name] for name in TEXT_NAMES if name in record), None)
    if not isinstance(text, str):
        raise ValueError("it has no field 'text'")
    check_encoding(text)
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"a document may have at most {MAX_TEXT_LENGTH:,} characters")
    name = next((str(record[field]).strip() for field in ID_NAMES if record.get(field) not in (None, "")), default_name)
    check_encoding(name)
    mentions = record.get("mentions", [record] if "start" in record and "end" in record else None)
    if mentions is not None and not isinstance(mentions, list):
        raise ValueError("'mentions' must be a list of objects with 'start' and 'end'")
    spans = mentions and [_span(mention, len(text)) for mention in mentions]
    if spans and sum(end - start for start, end in set(spans)) > MAX_OVERLAP * len(text):
        raise ValueError(f"its mentions may cover the text at most {MAX_OVERLAP} times")
    return Document(printable(name), text, spans)


def typed_document(text: str) -> Document:
    """Make a document from a text that was typed or pasted."""
    try:
        return to_document({"text": text}, name_for(text))
    except ValueError as error:
        raise InputError(str(error)) from error


def _span(mention: Any, length: int) -> tuple[int, int]:
    try:
        fields = {name.strip().lower(): value for name, value in mention.items()}
        start, end = (int(str(fields[name]).removesuffix(".0")) for name in ("start", "end"))
    except (AttributeError, KeyError, ValueError):
        raise ValueError("each mention needs whole numbers 'start' and 'end'") from None
    if not 0 <= start < end <= length:
        raise ValueError(f"the mention {start}-{end} is not within the text's {length} characters")
    return start, end


def without_markup(document: Document) -> Document:
    """Return a web page as its visible text, unless mentions are marked in it, and any other document as it is."""
    if document.mentions is None and is_html(document.text):
        return document._replace(text=visible_text(document.text))
    return document


def read_documents(context: Context, path: Path) -> Iterator[Document]:
    """Yield the documents of a file. A plain text or a web page is one document, named after the file."""
    return map(without_markup, _read_file(context, path))


def _read_file(context: Context, path: Path) -> Iterator[Document]:
    lines, name, suffix = read_lines(path, context.settings.encoding), name_of(path), path.suffix.lower()
    sample = list(islice(lines, 50))
    lines = chain(sample, lines)
    if suffix in _JSON_SUFFIXES or (suffix != ".txt" and _JSON_OPENING.match("".join(sample))):
        yield from read_records(context, path, lambda record, number: to_document(record, f"{name}:{number}"), lines)
    elif suffix in tables.SUFFIXES or _has_tabbed_header(sample):
        yield from _read_table(context, name, sample, lines)
    else:
        text = "".join(lines)
        try:
            check_encoding(text)
            yield to_document({"text": visible_text(text) if suffix in _HTML_SUFFIXES else text}, name)
        except ValueError as error:
            raise InputError(f"{name}: {error}") from error


def _has_tabbed_header(sample: list[str]) -> bool:
    """Whether this is a spreadsheet that was saved as text: its first row of several cells names the text's column."""
    rows = ([cell.strip(' "\r\n').lower() for cell in line.split("\t")] for line in sample[:MAX_TITLE_LINES])
    return not set(TEXT_NAMES).isdisjoint(next((row for row in rows if sum(map(bool, row)) > 1), ()))


def _find_header(name: str, sample: list[str]) -> tuple[int, str, list[str]]:
    """Return how many lines come before the header, its delimiter, and its cells."""
    for skipped, line in enumerate(sample):
        for delimiter in tables.DELIMITERS:
            cells = [cell.strip().lower() for cell in next(csv.reader([line], delimiter=delimiter), [])]
            if not set(TEXT_NAMES).isdisjoint(cells):
                return skipped, delimiter, cells
    raise InputError(f"{name}: no header row has a column called 'text'")


def _read_table(context: Context, name: str, sample: list[str], lines: Iterator[str]) -> Iterator[Document]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    skipped, delimiter, header = _find_header(name, sample)
    reader = csv.reader(
        islice(lines, skipped + 1, None),
        delimiter=delimiter,
        skipinitialspace=f"{delimiter} " in sample[skipped],
        strict=True,
        quoting=csv.QUOTE_NONE if delimiter == "\t" and tables.has_plain_quotes(sample) else csv.QUOTE_MINIMAL,
    )
    try:
        for row in reader:
            number = skipped + 1 + reader.line_num
            try:
                if any(cell.strip() for cell in row[len(header) :]):
                    raise ValueError(f"more cells than the header has; quote a text that holds {delimiter!r}")
                if any(cell.strip() for cell in row) and [cell.strip().lower() for cell in row] != header:
                    yield to_document(dict(zip(header, row, strict=False)), f"{name}:{number}")
            except ValueError as error:
                context.refuse(f"{name}: line {number}: {error}")
    except csv.Error as error:
        raise InputError(f"{name}: line {skipped + 1 + reader.line_num}: {error}; check its quotes") from error
