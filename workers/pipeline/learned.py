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

CHUNK_BYTES = 4 << 20


@dataclass(frozen=True)
class Learned:
    """Each field is a dataclass of arrays and JSON values."""

    eslda: Model = field(default_factory=Model)
    frequencies: Frequencies = field(default_factory=Frequencies)

    def to_chunks(self) -> Iterator[tuple[str, int, bytes]]:
        for part in dataclasses.fields(self):
            model = getattr(self, part.name)
            for member in dataclasses.fields(model):
                extension, data = _encode(getattr(model, member.name))
                for position, start in enumerate(range(0, len(data), CHUNK_BYTES)):
                    yield (f"{part.name}.{member.name}.{extension}", position, data[start : start + CHUNK_BYTES])

    @classmethod
    def from_chunks(cls, chunks: Mapping[str, bytes]) -> "Learned":
        members: dict[str, dict[str, Any]] = {}
        for name, data in chunks.items():
            part, member, extension = name.split(".")
            plain = zstandard.decompress(data)
            value = np.load(io.BytesIO(plain), allow_pickle=False) if extension == "npy" else orjson.loads(plain)
            members.setdefault(part, {})[member] = value
        empty = cls()
        return cls(**{part: type(getattr(empty, part))(**values) for part, values in members.items()})


def _encode(value: Any) -> tuple[str, bytes]:
    if not isinstance(value, np.ndarray):
        return "json", zstandard.compress(orjson.dumps(value), 1)
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return "npy", zstandard.compress(buffer.getbuffer(), 1)
