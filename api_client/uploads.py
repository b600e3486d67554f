"""The caller's data as files to send: paths, rdflib graphs, data frames and lists of records."""

import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from api_client.connection import Body, Refused

BLOCK_BYTES = 1 << 20
Record = Mapping[Any, Any]


class Serializable(Protocol):
    """An rdflib graph or dataset."""

    def serialize(self, *, format: str, encoding: str) -> Any: ...


class DataFrame(Protocol):
    """A data frame of pandas or Polars."""

    @property
    def columns(self) -> Any: ...


FilePath = str | os.PathLike[str]
Data = FilePath | Serializable | DataFrame | Iterable[Record]
"""A graph or a table: a file, an rdflib graph, a data frame, or records, which are JSON-LD if they have a context."""
Documents = FilePath | Mapping[str, str] | DataFrame | Iterable[str | Record]
"""Texts: a file, texts by id, a list of texts, or a table with the columns `id` and `text`."""


@dataclass(frozen=True)
class Upload:
    """A file's content, and its name, whose extension tells its format."""

    name: str
    body: Body


def graph_upload(data: Data, name: str | None) -> Upload:
    """Turn a graph or a table into a file. `name` has no extension, and only a path can do without one."""
    if isinstance(data, str | os.PathLike):
        return _file_upload(Path(data), name)
    if not name:
        raise Refused('give the data a name, as in name="companies"; loading that name again replaces it')
    if hasattr(data, "serialize") and not hasattr(data, "columns"):
        syntax = "nquads" if getattr(data, "context_aware", False) else "nt"
        return _upload(f"{name}.nq", data.serialize(format=syntax, encoding="utf-8"))
    records = _records(data)
    if any("@context" in record for record in records):
        return _upload(f"{name}.jsonld", json.dumps(records, default=str).encode())
    return _upload(f"{name}.csv", _as_csv(records))


def documents_upload(documents: Documents) -> Upload:
    """Turn documents into a file of JSON Lines, unless they are a file."""
    if isinstance(documents, str | os.PathLike):
        return _file_upload(Path(documents), None)
    if isinstance(documents, Mapping):
        documents = [{"id": name, "text": text} for name, text in documents.items()]
    elif not hasattr(documents, "columns"):
        documents = [{"text": document} if isinstance(document, str) else document for document in documents]
    present = ({str(key): row[key] for key in row if not _is_missing(row[key])} for row in _records(documents))
    return _upload("documents.jsonl", "\n".join(json.dumps(record, default=str) for record in present).encode())


def _upload(name: str, content: bytes) -> Upload:
    return Upload(name, lambda: [content])


def _file_upload(path: Path, name: str | None) -> Upload:
    path = path.expanduser()
    if not path.is_file():
        raise Refused(f"{path} is not a file on this machine; only files and data can be sent to a service")

    def blocks() -> Iterator[bytes]:
        with path.open("rb") as stream:
            yield from iter(partial(stream.read, BLOCK_BYTES), b"")

    return Upload(name + "".join(path.suffixes[-2:]) if name else path.name, blocks)


def _records(table: Any) -> list[Record]:
    if hasattr(table, "to_dicts"):  # Polars
        records = table.to_dicts()
    elif hasattr(table, "columns"):  # pandas, where an index that has a name is a column too
        has_index = any(name is not None and name not in table.columns for name in table.index.names)
        records = (table.reset_index() if has_index else table).to_dict("records")
    else:
        records = [table] if isinstance(table, Mapping) else list(table)
    if not all(isinstance(record, Mapping) for record in records):
        raise Refused("a table is a data frame, or a list of dictionaries with one for each row")
    return list(records)


def _as_csv(records: list[Record]) -> bytes:
    """Write a table. A list in a cell becomes several columns of one name, which are one predicate."""
    rows = [{column: _cells(value) for column, value in record.items()} for record in records]
    widths: dict[Any, int] = {}
    for row in rows:
        for column, cells in row.items():
            widths[column] = max(widths.get(column, 1), len(cells))
    text = io.StringIO("sep=,\n")
    text.seek(0, io.SEEK_END)
    writer = csv.writer(text)
    writer.writerow(column for column, width in widths.items() for _ in range(width))
    for row in rows:
        padded = ([*row.get(column, ()), *[""] * width][:width] for column, width in widths.items())
        writer.writerow(cell for cells in padded for cell in cells)
    return text.getvalue().encode(errors="surrogatepass")


def _cells(value: Any) -> list[str]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return [cell for member in value for cell in _cells(member)]
    if _is_missing(value):
        return []
    if isinstance(value, float) and value.is_integer():  # pandas makes floats of whole numbers beside a gap
        return [str(int(value))]
    if isinstance(value, datetime):
        return [value.date().isoformat() if value.time() == time() else value.isoformat()]
    return [str(value)]


def _is_missing(value: Any) -> bool:
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "NaT", "<NA>"))
