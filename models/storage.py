"""The stored form of fitted models: named NumPy arrays and JSON values, never pickle.

A model is a dataclass of dataclasses, arrays and JSON values. Each array or value is stored under its path of
field names, such as `typer.scorer.bias`. Reading is strict, so a field that is added or renamed must be listed here.
"""

import dataclasses
import io
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import orjson
import zstandard

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Model = TypeVar("Model", bound="DataclassInstance")

FORMAT = 2
"""The format that is written. Format 1 did not record its number."""

ADDED_IN: dict[str, int] = {
    "typer.examples.checksums": 2,
    "typer.novelty": 2,
    "typer.confusion": 2,
    "typer.classes.overlapping": 2,
    "reference.labels": 2,
}
"""The format that introduced a path. In a model of an earlier format, that field has its default."""

RENAMED_IN: dict[str, tuple[int, str]] = {}
"""For a path, the format that gave it this name, and the path that it had before."""

_FORMAT_PATH = "format"


class UnreadableModel(Exception):
    """A stored model is damaged, or was written by a newer version."""


def encode(model: "DataclassInstance") -> Iterator[tuple[str, bytes]]:
    """Yield the name and the compressed content of each part of a model."""
    for path, value in [(_FORMAT_PATH, FORMAT), *_members(model)]:
        if isinstance(value, np.ndarray):
            buffer = io.BytesIO()
            np.save(buffer, value, allow_pickle=False)
            yield f"{path}.npy", zstandard.compress(buffer.getvalue(), 1)
        else:
            yield f"{path}.json", zstandard.compress(orjson.dumps(value), 1)


def decode(empty: Model, parts: Mapping[str, bytes]) -> Model:
    """Rebuild a model from its parts. `empty` is a model of the same class with every field at its default."""
    stored_format = _read(_FORMAT_PATH, parts) if f"{_FORMAT_PATH}.json" in parts else 1
    if stored_format > FORMAT:
        raise UnreadableModel(f"it has format {stored_format}, which only a newer kgbrief can read")

    def fill(default: Any, path: str, stored_path: str) -> Any:
        if stored_format < ADDED_IN.get(path, 1):
            return default
        if path in RENAMED_IN and stored_format < RENAMED_IN[path][0]:
            stored_path = RENAMED_IN[path][1]
        if not dataclasses.is_dataclass(default):
            return _read(stored_path, parts)
        names = [field.name for field in dataclasses.fields(default)]
        members = {name: fill(getattr(default, name), _join(path, name), _join(stored_path, name)) for name in names}
        return default.__class__(**members)

    model: Model = fill(empty, "", "")
    return model


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _members(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield from _members(getattr(value, field.name), _join(path, field.name))
    else:
        yield path, value


def _read(path: str, parts: Mapping[str, bytes]) -> Any:
    try:
        if array := parts.get(f"{path}.npy"):
            return np.load(io.BytesIO(zstandard.decompress(array)), allow_pickle=False)
        if value := parts.get(f"{path}.json"):
            return orjson.loads(zstandard.decompress(value))
    except (zstandard.ZstdError, ValueError) as error:
        raise UnreadableModel(f"its part {path} is damaged") from error
    raise UnreadableModel(f"its part {path} is missing")
