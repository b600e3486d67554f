"""The loader, which alone changes the stored files. New triples are written unseen, and appear in one transaction."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import TypeVar

from models.graph.skolems import Minter
from models.graph.terms import key_of
from workers.batching import in_batches
from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import InputError
from workers.graph import conventions, files
from workers.graph.changes import SourcesChanged
from workers.graph.edits import Edit
from workers.graph.emptiness import why_no_triples
from workers.graph.invalidation import invalidate
from workers.graph.shrinking import check_files
from workers.graph.store import fetched, parts, sources
from workers.graph.store.conventions import read_vocabulary
from workers.graph.store.sources import FILE, INPUT_PREFIX, SOURCE_GRAPH, Source
from workers.graph.table_graphs import table_iri
from workers.graph.unpacking import bare_name
from workers.queue.job import Priority
from workers.queue.leases import Lease, LeaseLost, try_lease
from workers.queue.store import leases

T = TypeVar("T")
PARTS_AT_A_TIME = 50_000


@dataclass(frozen=True)
class FileSet:
    """What one named source, a file or a folder, consists of now."""

    origin: Path
    paths: Sequence[Path]
    """The files to load, unless they are loaded as they are."""
    is_obsolete: Callable[[Source], bool]
    """Tells the earlier loads that are no longer part of it, other than those of `paths`."""
    graph: str = SOURCE_GRAPH
    trusts_signatures: bool = False
    """Whether a file with its old size and times is taken as unchanged, without being read."""
    location: str | None = None
    """What its one file is known as, if that is an upload, whose path will not last."""


def as_loader(context: Context, work: Callable[[Lease], T]) -> T:
    """Run `work` as the only loader. If this process stalls and another takes over, `work` is started again."""
    while True:
        with suppress(LeaseLost), try_lease(context, leases.LOADER) as lease:
            if lease:
                _sweep(lease)  # what a loader that died has left
                result = work(lease)
                with suppress(LeaseLost):
                    _sweep(lease)
                return result
        context.listener.progress("waiting for another load", 0, None)
        time.sleep(0.2)


def _sweep(lease: Lease) -> None:
    while lease.write(sources.sweep):
        pass


def update(
    lease: Lease,
    file_sets: Sequence[FileSet],
    priority: Priority = Priority.NORMAL,
    on_error: Callable[[Path, InputError], None] | None = None,
) -> None:
    """Make the stored graphs agree with these sets. Each is replaced as a whole or not at all.

    With `on_error`, a file that cannot be loaded is passed to it and keeps its earlier load, and the rest go on.
    """
    context = lease.context
    loaded: dict[str, dict[str, Source]] = {}
    unchanged: list[Source] = []
    for file_set in file_sets:
        if file_set.graph not in loaded:
            stored = context.database.read(sources.of_graph, file_set.graph)
            loaded[file_set.graph] = {source.location: source for source in stored if source.content_hash}
        unchanged += _update_set(lease, file_set, loaded[file_set.graph], priority, on_error)

    def confirm(transaction: Transaction) -> None:
        sources.confirm(transaction, unchanged)
        invalidate(context, transaction, SourcesChanged())

    if unchanged:
        lease.write(confirm)
    conventions.update(context)


def _update_set(
    lease: Lease,
    file_set: FileSet,
    loaded: dict[str, Source],
    priority: Priority,
    on_error: Callable[[Path, InputError], None] | None,
) -> list[Source]:
    """Replace what has changed, in the database and in `loaded`. Returns the sources that have not."""
    context = lease.context
    paths = {file_set.location or str(path.resolve()): path for path in file_set.paths}
    unchanged, new = [], []
    for location, path in paths.items():
        try:
            earlier = loaded.get(location)
            source = _inspect(file_set, path, location, earlier, context.settings.encoding)
            if earlier and (earlier.content_hash, earlier.encoding) == (source.content_hash, source.encoding):
                unchanged.append(earlier._replace(origin=source.origin, signature=source.signature))
            else:
                source = _write_unseen(lease, file_set.graph, source, path)
                if earlier and on_error:
                    check_files(context, path, [earlier], [earlier], [source])
                new.append(source)
        except InputError as error:
            if on_error is None:
                raise
            on_error(path, error)
    obsolete = [source for location, source in loaded.items() if location not in paths and file_set.is_obsolete(source)]
    replaced = [loaded[source.location] for source in new if source.location in loaded]
    if new and not (on_error or replaced or obsolete or unchanged or any(source.triples for source in new)):
        raise InputError(f"{file_set.origin} holds no triples: {why_no_triples(paths[new[0].location])}")
    if new or obsolete:
        _check_table_names({*loaded, *paths} - {source.location for source in obsolete})
        whole = {source.id: source for source in loaded.values() if source.origin == str(file_set.origin)}
        whole |= {source.id: source for source in (*unchanged, *replaced, *obsolete)}
        check_files(context, file_set.origin, list(whole.values()), replaced + obsolete, new)
        swap(lease, file_set.graph, replaced + obsolete, new, priority)
    for source in new:
        verb = "reloaded" if source.location in loaded else "loaded"
        context.listener.note(f"{verb} {source.triples:,} triples from {paths[source.location]}")
    for source in obsolete:
        context.listener.note(f"dropped {source.location}, which is no longer part of {file_set.origin}")
        del loaded[source.location]
    loaded |= {source.location: source for source in (*unchanged, *new)}
    return unchanged


def _check_table_names(locations: Iterable[str]) -> None:
    """Refuse two tables of one name in a graph, since rows with equal keys would become one entity."""
    by_iri: dict[str, Path] = {}
    for path in filter(files.is_table, map(Path, sorted(locations))):
        other = by_iri.setdefault(table_iri(bare_name(path)), path)
        if other != path:
            raise InputError(
                f"the tables {other} and {path} have the same name, from which the IRIs of their rows are made; "
                "rename one, or drop the earlier one with `kgbrief load --drop`"
            )


def _inspect(file_set: FileSet, path: Path, location: str, earlier: Source | None, encoding: str) -> Source:
    if earlier and file_set.trusts_signatures:  # it was not named, so neither was its encoding
        encoding = earlier.encoding
    signature = files.signature(path)
    if earlier and earlier.signature == signature and file_set.trusts_signatures:
        content_hash = earlier.content_hash
    else:
        content_hash = files.content_hash(path)
    return Source(0, FILE, location, str(file_set.origin), content_hash, signature, encoding=encoding)


def _write_unseen(lease: Lease, graph: str, source: Source, path: Path) -> Source:
    source = lease.write(sources.add, graph, source, visible=False)
    count = 0
    chunks = files.chunks(files.read_file(lease.context, path, encoding=source.encoding, location=source.location))
    minter = Minter(bare_name(path), partial(_already_written, lease, source))
    for outgoing, incoming in starmap(minter.name_things, chunks):
        for rows in in_batches(parts.to_rows(source.id, outgoing, incoming), PARTS_AT_A_TIME):
            lease.write(parts.add, rows)
        count += sum(len(terms) for links in outgoing.values() for terms in links.values())
    lease.write(sources.add_triples, source.id, count)
    return source._replace(triples=count)


def _already_written(lease: Lease, source: Source, nodes: Collection[str]) -> set[str]:
    written = lease.context.database.read(parts.read_of_sources, list(map(key_of, nodes)), [source.id])
    return {part.iri for part in written}


def swap(
    lease: Lease, graph: str, old: Sequence[Source], new: Sequence[Source], priority: Priority = Priority.NORMAL
) -> None:
    """Put the `new` sources in place of the `old`, and invalidate what that changes, in one transaction."""
    context = lease.context
    visible = context.database.read(sources.of_graph, graph)
    is_emptied = not new and len(old) == len(visible)
    edit = Edit(graph, context.database.read(read_vocabulary, graph))
    # The inputs of `match` and `align` are only ever used whole.
    edit.is_everything = (
        not visible or is_emptied or graph.startswith(INPUT_PREFIX) or any(source.is_remote for source in old)
    )
    if not edit.is_everything:
        edit.compare(context, old, new)

    def commit(transaction: Transaction) -> None:
        for source in old:
            if source.is_remote:
                fetched.drop_source(transaction, source.id)
        sources.set_visible(transaction, [source.id for source in old], False)
        sources.set_visible(transaction, [source.id for source in new], True)
        dropped = [source.location for source in old]
        invalidate(context, transaction, SourcesChanged(dropped, emptied_graphs=[graph] if is_emptied else []))
        edit.report(context, transaction, priority)

    lease.write(commit)
