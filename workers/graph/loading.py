"""Adding files and endpoints to a graph, keeping the files up to date, and dropping sources."""

import os
from collections.abc import Iterable
from pathlib import Path

from api_client.addresses import origin_of
from api_client.iris import without_credentials
from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import InputError, UsageError
from workers.graph import changesets, contexts, conventions, files, loader
from workers.graph.changes import SourcesChanged
from workers.graph.invalidation import invalidate
from workers.graph.loader import FileSet
from workers.graph.remote.kinds import kind_and_url
from workers.graph.remote.presets import PRESETS, require_contact
from workers.graph.store import fetched, sources
from workers.graph.store.sources import REFERENCE_GRAPH, SOURCE_GRAPH, Source
from workers.graph.uploads import is_upload
from workers.queue.leases import Lease


def locate(name: str) -> str | Path:
    """Return what `--source name` stands for: an endpoint's location, or a file or folder that exists."""
    if name.lower() in PRESETS and not Path(name).is_file():
        return name.lower()
    kind, url = kind_and_url(name)
    if url.lower().startswith(("http://", "https://")):
        try:
            origin_of(url)
        except ValueError:
            raise UsageError(f"{without_credentials(name)} is not a valid URL") from None
        return without_credentials(url if kind == "sparql" else name)
    path = Path(name).expanduser()
    if path.is_dir() and not _files_of(path):
        raise InputError(f"{path} holds no RDF files and no tables")
    if not (path.is_dir() or path.is_file()):
        raise InputError(
            f"{without_credentials(name)}: no such file, and neither a URL nor one of {', '.join(PRESETS)}"
        )
    return path


def load_named(context: Context) -> None:
    """Load the sources and the reference graph that the settings name."""
    load(context, map(locate, context.settings.source))
    load(context, map(locate, context.settings.reference), REFERENCE_GRAPH)
    conventions.update(context)  # in case the last loader died just before it did this


def load(context: Context, locations: Iterable[str | Path], graph: str = SOURCE_GRAPH) -> None:
    """Add sources to a graph. A file or folder that was loaded before is replaced by what it is now."""
    contexts.keep_given(context)
    file_sets = []
    for location in locations:
        if isinstance(location, Path):
            file_sets.append(_file_set(location, graph))
            if location.is_dir() and any(changesets.parse_name(path.name) for path in location.iterdir()):
                context.listener.note(f"{location} has changesets, which only `kgbrief follow` applies")
        elif graph != SOURCE_GRAPH:
            raise UsageError(f"--reference takes files, and {location} is none")
        elif context.database.write(_add_endpoint, context, location):
            context.listener.note(f"added the source {location}")
    if file_sets:
        loader.as_loader(context, lambda lease: loader.update(lease, file_sets))


def require_contact_for_sources(context: Context) -> None:
    """Stop a process that is about to work for long, if all its requests to a source would be refused."""
    require_contact((source.location for source in context.database.read(sources.of_graph)), context.settings)


def reload_changed_files(context: Context) -> None:
    """Load again the files and folders that were named before and have changed, if they are on this machine."""
    database = context.database
    followed = database.read(sources.followed_locations)  # their followers keep them up to date
    origins = {
        (source.origin, graph): None
        for graph in (SOURCE_GRAPH, REFERENCE_GRAPH)
        for source in database.read(sources.of_graph, graph)
        if source.origin
        and source.origin not in followed
        and not is_upload(source.location)
        and os.access(source.origin, os.R_OK)
    }
    file_sets = [_file_set(Path(origin), graph, trusts_signatures=True) for origin, graph in origins]
    if file_sets := [file_set for file_set in file_sets if file_set.paths]:
        loader.as_loader(context, lambda lease: loader.update(lease, file_sets))


def drop(context: Context, name: str) -> None:
    """Remove a source, a reference, or an input of `match` or `align`, with all that rests on it."""
    path = Path(name).expanduser()
    folder = path.resolve()
    spellings = {name.lower(), without_credentials(name), str(folder), str(_origin(path))}

    def is_meant(source: Source) -> bool:
        is_in_folder = not source.is_remote and Path(source.location).parent == folder
        return is_in_folder or source.location in spellings or source.origin in spellings

    def drop_from_all_graphs(lease: Lease) -> bool:
        has_dropped = False
        for graph in context.database.read(sources.graphs):
            if dropped := list(filter(is_meant, context.database.read(sources.of_graph, graph))):
                loader.swap(lease, graph, dropped, [])
                for source in dropped:
                    context.listener.note(f"dropped the source {source.location}")
                has_dropped = True
        conventions.update(context)
        return has_dropped

    if not loader.as_loader(context, drop_from_all_graphs):
        raise InputError(f"{without_credentials(name)} is not a source of this database; `kgbrief status` lists them")


def _origin(path: Path) -> Path:
    """The absolute path as it was named. Links are not followed, so that one may later lead elsewhere."""
    return Path(os.path.normpath(path.absolute()))


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = files.graph_files(child for child in path.iterdir() if child.is_file())
    return sorted(child for child in found if not changesets.parse_name(child.name))


def _file_set(path: Path, graph: str, *, trusts_signatures: bool = False) -> FileSet:
    origin, target = _origin(path), path.resolve()

    def is_obsolete(source: Source) -> bool:
        location = Path(source.location)
        if source.origin != str(origin):
            return source.location.startswith(str(target)) and location.parent == target
        is_in_subfolder = target in location.parent.parents  # which `follow` reads too
        return not (is_in_subfolder and location.exists())

    return FileSet(origin, _files_of(path), is_obsolete, graph, trusts_signatures)


def _add_endpoint(transaction: Transaction, context: Context, location: str) -> bool:
    if sources.find(transaction, location):
        return False
    require_contact([location], context.settings)
    fetched.expire_neighbours(transaction)
    transaction.lock_exclusive()
    if sources.find(transaction, location):  # another process was quicker
        return False
    sources.add(transaction, SOURCE_GRAPH, Source(0, kind_and_url(location)[0], location), visible=True)
    invalidate(context, transaction, SourcesChanged(has_new_endpoint=True))
    return True
