"""The models of one version, and their stored form: NumPy arrays and JSON, never pickle."""

import dataclasses
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson
import zstandard

from models.eslda.model import Model
from models.graph.frequencies import Frequencies
from models.matching.reference import Reference
from models.topics.lda import TopicModel
from models.topics.neighbours import TopicVectors
from models.types.model import Typer

CHUNK_BYTES = 4 << 20


@dataclass(frozen=True)
class Learned:
    """Dataclasses, down to arrays and JSON values. A member that a stored version lacks has its default."""

    eslda: Model = field(default_factory=Model)
    frequencies: Frequencies = field(default_factory=Frequencies)
    topics: TopicModel = field(default_factory=TopicModel)
    vectors: TopicVectors = field(default_factory=TopicVectors)
    typer: Typer = field(default_factory=Typer)
    reference: Reference = field(default_factory=Reference)

    def to_chunks(self) -> Iterator[tuple[str, int, bytes]]:
        for name, data in _encode(self, ""):
            packed = zstandard.compress(data, 1)
            for position, start in enumerate(range(0, len(packed), CHUNK_BYTES)):
                yield name, position, packed[start : start + CHUNK_BYTES]

    @classmethod
    def from_chunks(cls, chunks: Mapping[str, bytes]) -> "Learned":
        learned: Learned = _decode(cls(), "", chunks)
        return learned


def _encode(value: Any, path: str) -> Iterator[tuple[str, bytes]]:
    if dataclasses.is_dataclass(value):
        for member in dataclasses.fields(value):
            yield from _encode(getattr(value, member.name), f"{path}{member.name}.")
    elif isinstance(value, np.ndarray):
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        yield path + "npy", buffer.getvalue()
    else:
        yield path + "json", orjson.dumps(value)


def _decode(default: Any, path: str, chunks: Mapping[str, bytes]) -> Any:
    if dataclasses.is_dataclass(default):
        names = (member.name for member in dataclasses.fields(default))
        return default.__class__(**{name: _decode(getattr(default, name), f"{path}{name}.", chunks) for name in names})
    if data := chunks.get(path + "npy"):
        return np.load(io.BytesIO(zstandard.decompress(data)), allow_pickle=False)
    return orjson.loads(zstandard.decompress(data)) if (data := chunks.get(path + "json")) else default
