"""JSON as one stored value, compressed with Zstandard when that pays."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import orjson
import zstandard

from models.graph.description import Links

_WORTH_COMPRESSING_BYTES = 600
_JSON_OPENERS = b"{["


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=-1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def pack(value: Mapping[str, Any] | Sequence[Any]) -> bytes:
    text = orjson.dumps(value)
    # Both libraries return buffers that keep far more memory than they use, until they are copied.
    return bytes(memoryview(text if len(text) < _WORTH_COMPRESSING_BYTES else _codecs.compress(text)))


def unpack(packed: bytes) -> Any:
    return orjson.loads(packed if packed[0] in _JSON_OPENERS else _codecs.decompress(packed))


def pack_links(links: Links | None) -> bytes | None:
    """Pack one side of a node's triples. A side with none is stored as NULL."""
    return pack(links) if links else None


def unpack_links(packed: bytes | None) -> Links:
    return {} if packed is None else unpack(packed)
