"""Opening files that may be compressed or zipped, within limits on what they unpack to."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any, cast

import zstandard

from workers.errors import InputError
from workers.inputs.text import ENCODING_ADVICE, UTF_8

BLOCK_BYTES = 1 << 16
_LARGEST_ZSTD_WINDOW = 1 << 31  # that of `zstd --long=31`
_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda raw: _ZstdFile(raw),
    ".zstd": lambda raw: _ZstdFile(raw),
}


def format_suffix(path: PurePath) -> str:
    """Return the extension that tells a file's format, which is the one before that of its compression."""
    return (PurePath(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def bare_name(path: PurePath) -> str:
    """Return a file's name without the extensions of its format and its compression."""
    return PurePath(path.stem).stem if path.suffix.lower() in _OPENERS else path.stem


@dataclass
class Member:
    """A file, or one of the files in an archive."""

    name: PurePath
    open_packed: Callable[[], IO[bytes]]
    limit: int
    """The most bytes that it may unpack to."""
    size: int = 0
    """How many bytes of it have been unpacked."""

    def open(self, encoding: str = UTF_8) -> IO[bytes]:
        """Return its unpacked content, turned from `encoding` into UTF-8."""
        if encoding == UTF_8:
            return cast(IO[bytes], io.BufferedReader(_Rewindable(self._blocks), BLOCK_BYTES))
        return cast(IO[bytes], io.BufferedReader(_Rewindable(partial(self._recoded, encoding)), BLOCK_BYTES))

    def _blocks(self) -> Iterator[bytes]:
        opener = _OPENERS.get(self.name.suffix.lower())
        stream = opener(self.open_packed()) if opener else self.open_packed()
        position = 0
        while block := stream.read(BLOCK_BYTES):
            position += len(block)
            self.size = max(self.size, position)
            if position > self.limit:
                raise InputError(f"it holds or unpacks to more than the limit of {self.limit:,} bytes")
            yield block

    def _recoded(self, encoding: str) -> Iterator[bytes]:
        try:
            yield from codecs.iterencode(codecs.iterdecode(self._blocks(), encoding), UTF_8)
        except UnicodeError as error:
            raise InputError(f"it is not in {encoding}; {ENCODING_ADVICE}") from error


def members(path: Path, raw: IO[bytes], limit: int) -> list[Member]:
    """Return the files in the zip archive `raw`, or else `raw` itself."""
    if path.suffix.lower() != ".zip":

        def rewound() -> IO[bytes]:
            raw.seek(0)
            return raw

        return [Member(path, rewound, limit)]
    archive = zipfile.ZipFile(raw)
    entries = sorted((entry for entry in archive.infolist() if not entry.is_dir()), key=lambda entry: entry.filename)
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError("it is protected by a password; unpack it first")
    return [Member(PurePath(entry.filename), partial(archive.open, entry), limit) for entry in entries]


class _ZstdFile:
    """A Zstandard stream that, unlike the library's own reader, raises if it is cut short."""

    _INPUT_BYTES = 1 << 10  # little, because the output of one call cannot be bounded

    def __init__(self, raw: IO[bytes]) -> None:
        self._raw = raw
        self._new_frame = zstandard.ZstdDecompressor(max_window_size=_LARGEST_ZSTD_WINDOW).decompressobj
        self._frame = self._new_frame()

    def read(self, _: int) -> bytes:
        """Return the next bytes, however many they are."""
        while packed := self._frame.unused_data or self._raw.read(self._INPUT_BYTES):
            if self._frame.eof:
                self._frame = self._new_frame()
            if block := self._frame.decompress(packed):
                return block
        if not self._frame.eof:
            raise EOFError("the compressed file ends too early")
        return b""


class _Rewindable(io.RawIOBase):
    """A stream over blocks of bytes, which seeks backwards by starting them again."""

    def __init__(self, blocks: Callable[[], Iterator[bytes]]) -> None:
        self._start = blocks
        self._blocks, self._pending, self._position = blocks(), memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if offset < self._position:
            self._blocks, self._pending, self._position = self._start(), memoryview(b""), 0
        while self._position < offset and self.read(min(offset - self._position, BLOCK_BYTES)):
            pass
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._pending = self._pending or memoryview(next(self._blocks, b""))
        taken, self._pending = self._pending[: len(buffer)], self._pending[len(buffer) :]
        buffer[: len(taken)] = taken
        self._position += len(taken)
        return len(taken)
