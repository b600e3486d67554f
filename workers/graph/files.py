"""Reading an RDF file, and grouping its triples by node in bounded memory."""

import bz2
import gzip
import hashlib
import io
import lzma
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from api_client.rdf import EXTENSIONS, RdfError, Triple, guess_syntax, read_triples
from api_client.rdf.owl import guess_owl_syntax
from models.graph.description import Links
from models.graph.terms import key_of
from workers.context import Context
from workers.errors import InputError

MAX_EXPANSION = 1000
"""How many times its own size a compressed file may unpack to, beyond the first 64 MiB."""
CHUNK_CHARACTERS = 24 << 20
_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def is_rdf_name(path: Path) -> bool:
    """Whether a file in a folder should be read as part of a graph."""
    return not path.name.startswith(".") and _format_suffix(path) in (*EXTENSIONS, ".owl")


def _format_suffix(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


class _Bounded(io.RawIOBase):
    """A stream that refuses to give more than `limit` bytes."""

    def __init__(self, stream: IO[bytes], limit: int) -> None:
        self._stream = stream
        self._limit = limit

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        if self._stream.tell() > self._limit:
            raise InputError(f"it holds or unpacks to more than the limit of {self._limit:,} bytes")
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that names it."""
    try:
        yield
    except (RdfError, InputError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error


def signature(path: Path) -> str:
    """Return a text that changes whenever the file is written or replaced."""
    with _explained(path):
        status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def content_hash(path: Path) -> str:
    with _explained(path), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_file(context: Context, path: Path, owner: Path | None = None, *, strict: bool = False) -> Iterator[Triple]:
    """Yield the triples of a file. Its blank nodes are its own, or its `owner`'s.

    A bad line goes to the listener, or with `strict` is an error.
    """

    def on_bad_line(error: RdfError) -> None:
        if strict:
            raise error
        if context.settings.strict:
            raise InputError(f"{error} (stopped there because of --strict)")
        context.listener.refuse(f"{path}: {error}")

    scope = f"_:f{key_of(str((owner or path).resolve())) % 2**64:x}_"
    with _explained(path), path.open("rb") as raw:
        size = path.stat().st_size
        limit = min(context.settings.max_file_bytes, (64 << 20) + size * MAX_EXPANSION)
        opener = _OPENERS.get(path.suffix.lower())
        stream = cast(IO[bytes], io.BufferedReader(_Bounded(opener(raw) if opener else raw, limit), 1 << 16))
        start = stream.read(4096)
        stream.seek(0)
        syntax = guess_owl_syntax(start) or EXTENSIONS.get(_format_suffix(path)) or guess_syntax(start)
        if syntax is None:
            raise InputError(f"cannot tell its RDF syntax; name it with one of {' '.join(EXTENSIONS)}")
        for count, triple in enumerate(read_triples(stream, syntax, path.resolve().as_uri(), on_bad_line)):
            if not count % 20_000:
                context.listener.progress(f"loading {path.name}", raw.tell(), size)
            subject, predicate, value = triple
            if subject[0] == "_" or value[0] == "_":
                subject, value = (scope + end[2:] if end[0] == "_" else end for end in (subject, value))
                triple = subject, predicate, value
            yield triple
        context.listener.progress(f"loading {path.name}", size, size)


def by_node(triples: Iterable[Triple], characters: float = math.inf) -> tuple[dict[str, Links], dict[str, Links]]:
    """Group triples by subject and by object, until they hold about that many characters."""
    outgoing: dict[str, Links] = {}
    incoming: dict[str, Links] = {}
    for subject, predicate, value in triples:
        outgoing.setdefault(subject, {}).setdefault(predicate, []).append(value)
        if value[0] != '"':
            incoming.setdefault(value, {}).setdefault(predicate, []).append(subject)
        characters -= 100 + len(subject) + len(value)
        if characters < 0:
            break
    return outgoing, incoming


def chunks(triples: Iterator[Triple]) -> Iterator[tuple[dict[str, Links], dict[str, Links]]]:
    """Yield what `by_node` gives, for as many triples at a time as fit in about 200 MB."""
    return iter(lambda: by_node(triples, CHUNK_CHARACTERS), ({}, {}))
