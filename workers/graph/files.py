"""Reading a file as triples, and grouping them by node in bounded memory."""

import hashlib
import io
import lzma
import math
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar
from urllib.parse import quote

import zstandard

from api_client.addresses import AddressGuard
from api_client.errors import FetchError, TryLater
from api_client.rdf import EXTENSIONS, RdfError, Triple, guess_syntax, read_triples
from api_client.rdf.owl import guess_owl_syntax
from api_client.remote_contexts import RemoteContexts
from models.graph.description import Links
from models.graph.terms import key_of
from workers.context import Context
from workers.errors import InputError
from workers.graph.contexts import KeptContexts
from workers.graph.remote.clients import open_web
from workers.graph.table_graphs import table_triples
from workers.graph.unpacking import Member, bare_name, format_suffix, members
from workers.inputs import tables
from workers.inputs.text import ENCODING_ADVICE, UTF_8, decode_lines, refuse_workbook

P = TypeVar("P", bound=PurePath)

MAX_EXPANSION = 1000
"""How many times its own size a compressed file may unpack to, beyond the first 64 MiB."""
CHUNK_CHARACTERS = 24 << 20
RDF_SUFFIXES = (*EXTENSIONS, ".owl")
_BROKEN_ARCHIVE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstandard.ZstdError, NotImplementedError)


def graph_files(paths: Iterable[P]) -> list[P]:
    """Return those of the files in a folder or archive that make up its graph.

    Tables count only where there is no RDF, beside which they are usually lists of URIs or exports.
    """
    visible = [path for path in paths if not path.name.startswith(".")]
    rdf = [path for path in visible if format_suffix(path) in RDF_SUFFIXES or _is_zipped_rdf(path)]
    return rdf or list(filter(is_table, visible))


def is_table(path: PurePath) -> bool:
    return format_suffix(path) in tables.SUFFIXES


def _is_zipped_rdf(path: PurePath) -> bool:
    """Whether it has a name like `graph.ttl.zip`. Any other archive in a folder may hold anything."""
    return path.suffix.lower() == ".zip" and PurePath(path.stem).suffix.lower() in RDF_SUFFIXES


@contextmanager
def _explained(path: PurePath | str) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that names it."""
    try:
        yield
    except (ValueError, InputError, FetchError, *_BROKEN_ARCHIVE) as error:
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


def read_file(
    context: Context,
    path: Path,
    owner: Path | None = None,
    *,
    encoding: str = UTF_8,
    location: str | None = None,
    strict: bool = False,
) -> Iterator[Triple]:
    """Yield the triples of a file, or of all files in an archive. Its blank nodes are its own, or its `owner`'s.

    Relative IRIs are resolved against its `location`, which is its path unless it was uploaded.
    A bad line goes to the listener, or with `strict` is an error.
    """

    def on_bad_line(place: str, problem: object) -> None:
        if strict:
            raise InputError(str(problem))
        if context.settings.strict:
            raise InputError(f"{problem} (stopped there because of --strict)")
        context.listener.refuse(f"{path}: {place}{problem}")

    location = location or str(path.resolve())
    scope = f"_:f{key_of(str(owner.resolve()) if owner else location) % 2**64:x}_"
    base = Path(location).as_uri() if Path(location).is_absolute() else f"file:///{quote(location)}"
    with _explained(path), path.open("rb") as raw:
        refuse_workbook(path)
        size = path.stat().st_size
        limit = min(context.settings.max_file_bytes, (64 << 20) + size * MAX_EXPANSION)
        for number, member in enumerate(_graph_members(members(path, raw, limit))):
            place = "" if member.name == path else f"{member.name}: "
            own_scope = f"{scope}{number}_" if number else scope
            member.limit = limit
            triples = _read_member(context, member, base, encoding, partial(on_bad_line, place))
            try:
                for count, triple in enumerate(triples):
                    if not count % 20_000:
                        context.listener.progress(f"loading {path.name}", raw.tell(), size)
                    subject, predicate, value = triple
                    if subject[0] == "_" or value[0] == "_":
                        subject, value = (own_scope + end[2:] if end[0] == "_" else end for end in (subject, value))
                        triple = subject, predicate, value
                    yield triple
            except ValueError as error:
                raise InputError(f"{place}{error}") from error
            limit -= member.size
        context.listener.progress(f"loading {path.name}", size, size)


def _graph_members(found: list[Member]) -> list[Member]:
    if len(found) == 1:
        return found
    names = set(graph_files(member.name for member in found))
    if not names:
        raise InputError("it holds no RDF file and no table")
    return [member for member in found if member.name in names]


def _read_member(
    context: Context, member: Member, base: str, encoding: str, on_bad_line: Callable[[object], None]
) -> Iterator[Triple]:
    if is_table(member.name):
        lines = decode_lines(io.TextIOWrapper(member.open(), encoding, "surrogateescape", newline=""))
        yield from table_triples(bare_name(member.name), tables.read_table(lines, on_bad_line))
        return
    stream = member.open()
    syntax = _syntax_of(member, stream.read(4096))
    if syntax != "xml":  # which declares its own encoding
        stream = member.open(encoding)
        start = stream.read(4096)
        if b"\0" in start[:8]:
            raise InputError(f"it is not UTF-8 text; {ENCODING_ADVICE}")
        syntax = _syntax_of(member, start)
    if syntax is None:
        suffixes = " ".join((*EXTENSIONS, *tables.SUFFIXES))
        raise InputError(f"cannot tell its RDF syntax; name it with one of {suffixes}")
    stream.seek(0)

    def on_bad_triple(error: RdfError) -> None:
        on_bad_line(_with_encoding_advice(error))

    try:
        yield from read_triples(stream, syntax, base, on_bad_triple, partial(_load_context, context))
    except RdfError as error:
        if syntax == "xml":
            raise
        raise _with_encoding_advice(error) from error


def _syntax_of(member: Member, start: bytes) -> str | None:
    return guess_owl_syntax(start) or EXTENSIONS.get(format_suffix(member.name)) or guess_syntax(start)


def _with_encoding_advice(error: RdfError) -> RdfError:
    return RdfError(f"{error}; {ENCODING_ADVICE}") if "utf-8" in str(error).lower() else error


def _load_context(context: Context, url: str) -> bytes:
    with closing(open_web(context.settings, AddressGuard(context.settings.allow_host))) as web:
        try:
            return RemoteContexts(web, KeptContexts(context))(url)
        except TryLater as error:
            raise InputError(f"cannot fetch its context: {error}; give a copy with --context {url}=FILE") from error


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
