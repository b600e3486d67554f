"""Matching two graphs, and finding the communities of one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from workers.context import Context
from workers.errors import InputError, UsageError
from workers.operations import loading
from workers.sources.networks import input_graph
from workers.store import sources, tasks, triples
from workers.store.reports import Record


def submit_pair(context: Context, kind: str, names: Sequence[str], **options: Any) -> int:
    """Load two graphs, each a file or a folder, and queue a `match` or `align` job. Returns its key."""
    graphs = []
    for name in names:
        files = loading.locate(name)
        if not all(isinstance(each, Path) for each in files):
            raise UsageError(f"{kind} takes RDF files, and {files[0]} is none")
        graphs.append(input_graph(str(Path(name).resolve())))
        loading.load(context, files, graph=graphs[-1])
        current = {str(Path(each).resolve()) for each in files}
        for source in context.database.read(sources.of_graph, graphs[-1]):
            if source.location not in current:
                context.database.write(sources.hide, source.id)
    classes = " ".join(filter(None, options.get("classes", ())))
    name = f"{' ~ '.join(str(Path(each).resolve()) for each in names)} {classes}".strip()
    return context.database.write(tasks.submit, kind, {name: {"graphs": graphs, **options}})[0]


def matches(context: Context, key: int) -> list[Record]:
    found = context.database.read(tasks.results, "matches", key, "kind, uri, confidence DESC, match")
    return [each for each in found if each.pop("accepted")]


def submit_communities(context: Context, count: int | None, method: str) -> int:
    database = context.database
    fetched = database.read(triples.count_fetched)
    if not (fetched or any(each.kind == "file" for each in database.read(sources.of_graph))):
        raise InputError("there are no entities to group; give --source FILE, or fetch some with `kgbrief run`")
    if fetched:
        context.listener.note(f"using the {fetched:,} entities fetched so far")
    return database.write(tasks.submit, "communities", {"source": {"count": count, "method": method}})[0]


def communities(context: Context, key: int) -> list[Record]:
    return context.database.read(tasks.results, "communities", key, "community, uri")
