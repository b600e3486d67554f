"""Triples as one stored value: JSON, compressed with Zstandard when that pays."""

import threading

import orjson
import zstandard

from models.graph.description import Links

_WORTH_COMPRESSING = 600


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=-1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def pack(links: Links | None) -> bytes | None:
    if not links:
        return None
    text = orjson.dumps(links)
    # Both libraries return buffers that keep far more memory than they use, until they are copied.
    return bytes(memoryview(text if len(text) < _WORTH_COMPRESSING else _codecs.compress(text)))


def unpack(packed: bytes | None) -> Links:
    if packed is None:
        return {}
    links: Links = orjson.loads(packed if packed[0] == 123 else _codecs.decompress(packed))
    return links
