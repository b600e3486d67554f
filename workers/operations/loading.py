"""Adding files and endpoints to the source graph, and dropping them."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from api_client.addresses import origin_of
from api_client.iris import without_credentials
from workers.context import Context
from workers.errors import InputError, UsageError
from workers.operations.reshaping import change_recipe
from workers.queue.holding import holding, recover_from_dead_processes
from workers.sources import files
from workers.sources.edits import MAX_TRACKED, Edit, compare_files
from workers.sources.kinds import kind_and_url
from workers.sources.presets import PRESETS
from workers.store import backlog, leases, name_index, sources, state, triples
from workers.store.jobs import Lane
from workers.store.sources import REFERENCE_GRAPH, SOURCE_GRAPH, Source
from workers.store.transaction import Transaction, in_batches


def locate(name: str) -> list[str | Path]:
    """What `--source name` stands for: an endpoint's location, or files."""
    if name.lower() in PRESETS and not Path(name).is_file():
        return [name.lower()]
    kind, url = kind_and_url(name)
    if url.lower().startswith(("http://", "https://")):
        try:
            origin_of(url)
        except ValueError:
            raise UsageError(f"{without_credentials(name)} is not a valid URL") from None
        return [without_credentials(url if kind == "sparql" else name)]
    path = Path(name).expanduser()
    if path.is_dir():
        found = sorted(each for each in path.iterdir() if each.is_file() and files.is_rdf_name(each))
        if not found:
            raise InputError(f"{path} holds no RDF files")
        return list(found)
    if not path.is_file():
        raise InputError(
            f"{without_credentials(name)}: no such file, and neither a URL nor one of {', '.join(PRESETS)}"
        )
    return [path]


def load(
    context: Context, locations: Iterable[str | Path], lane: Lane = Lane.NORMAL, graph: str = SOURCE_GRAPH
) -> None:
    """Add sources. An edited file replaces its old triples, and requeues the entities that it touches."""
    for location in locations:
        if isinstance(location, Path):
            _load_file(context, location, lane, graph)
        elif graph != SOURCE_GRAPH:
            raise UsageError(f"--reference takes files, and {location} is none")
        elif context.database.write(_register, location):
            context.listener.note(f"added the source {location}")


def drop(context: Context, name: str) -> None:
    database = context.database
    with only_loader(context):
        path = Path(name).expanduser().resolve()
        wanted = (name.lower(), without_credentials(name), str(path))
        dropped = [
            (source, graph)
            for graph in (SOURCE_GRAPH, REFERENCE_GRAPH)
            for source in database.read(sources.of_graph, graph)
            if source.location in wanted or (source.kind == "file" and Path(source.location).parent == path)
        ]
        if not dropped:
            raise InputError(
                f"{without_credentials(name)} is not a source of this database; `kgbrief status` lists them"
            )
        for source, graph in dropped:
            replace(context, source, None, Lane.NORMAL, graph)
            context.listener.note(f"dropped the source {source.location}")


def _register(transaction: Transaction, location: str) -> bool:
    state.read(transaction, "FOR UPDATE")
    if sources.find(transaction, location):
        return False
    sources.ensure(transaction, kind_and_url(location)[0], location)
    triples.expire_neighbours(transaction)
    state.advance_epoch(transaction)
    return True


@contextmanager
def only_loader(context: Context) -> Iterator[None]:
    """One process at a time changes the files of a graph, and clears up after itself and the last."""
    database = context.database
    with holding(context) as holder:
        while not database.write(leases.acquire, leases.LOADER, holder, context.settings.lease_seconds):
            context.listener.progress("waiting for another load", 0, None)
            if not context.settings.broker:
                database.write(recover_from_dead_processes)
            time.sleep(0.2)
        while database.write(sources.sweep):
            pass
        yield
        while database.write(sources.sweep):
            pass


def _load_file(context: Context, path: Path, lane: Lane, graph: str) -> None:
    database, location, content_hash = context.database, str(path.resolve()), files.content_hash(path)
    with only_loader(context):
        old = database.read(sources.find, location, graph)
        if old and old.content_hash == content_hash:
            return
        source_id = database.write(sources.begin, "file", location, content_hash, graph)
        count, predicates = 0, set[str]()
        for outgoing, incoming in files.stretches(files.read_file(context, path)):
            for parts in in_batches(triples.to_parts(source_id, outgoing, incoming), 50_000):
                database.write(triples.add_parts, parts)
            count += sum(len(values) for links in outgoing.values() for values in links.values())
            predicates.update(*outgoing.values())
        database.write(sources.describe, source_id, count, predicates)
        replace(context, old, source_id, lane, graph)
    context.listener.note(f"{'reloaded' if old else 'loaded'} {count:,} triples from {path}")


def replace(context: Context, old: Source | None, new_id: int | None, lane: Lane, graph: str) -> None:
    """Swap one load for another, and requeue what that touches, in one transaction."""
    database = context.database
    old_id, new_id = old.id if old else -1, new_id or -2
    edit = Edit(everything=not database.read(backlog.any_submitted) or (old is not None and old.kind != "file"))
    if graph == SOURCE_GRAPH and not edit.everything:
        keys = database.read(triples.keys_of_sources, (old_id, new_id), 20 * MAX_TRACKED)
        edit.everything = len(keys) == 20 * MAX_TRACKED
        profile = database.read(state.read).recipe().profile()
        for batch in in_batches(keys, 2000):
            if not edit.everything:
                database.read(compare_files, edit, profile, batch, old_id, new_id)

    def swap(transaction: Transaction) -> None:
        state.read(transaction, "FOR UPDATE")
        sources.hide(transaction, old_id)
        sources.publish(transaction, new_id)
        if graph in (SOURCE_GRAPH, REFERENCE_GRAPH):
            name_index.note_sources(transaction, (old_id, new_id))
        if old and old.kind != "file":
            triples.drop_remote_source(transaction, old_id)
        if graph == SOURCE_GRAPH:
            edit.apply(transaction, lane)
        elif graph == REFERENCE_GRAPH:  # every entity's match may change
            state.advance_epoch(transaction)
            recipe = state.read(transaction).recipe()
            change_recipe(transaction, {"recomputes": recipe.recomputes + 1, "refits": recipe.refits + 1})

    database.write(swap)
