"""Graphs that were sent to the service. They are known by a name, since their files are not kept."""

from dataclasses import dataclass
from pathlib import Path

from workers.context import Context
from workers.errors import InputError, NotStoredError
from workers.graph import files, loader
from workers.graph.loader import FileSet
from workers.graph.store import sources
from workers.graph.store.sources import INPUT_PREFIX

PREFIX = "upload:/"
MAX_NAME_BYTES = 200


@dataclass(frozen=True)
class Upload:
    """An upload that has been loaded as a graph of its own, for `match` or `align`."""

    location: str

    def require_loaded(self, context: Context) -> None:
        if not (is_upload(self.location) and context.database.read(sources.of_graph, INPUT_PREFIX + self.location)):
            raise NotStoredError(f"{self.location} has not been uploaded as an input")


def is_upload(location: str) -> bool:
    return location.startswith(PREFIX) and ".." not in location.split("/")


def check_name(name: str) -> None:
    """Refuse a name that is not a plain file name."""
    is_plain = name.isprintable() and not name.startswith(".") and not set(name) & set('/\\:*?"<>|')
    if not (is_plain and 0 < len(name.encode()) <= MAX_NAME_BYTES):
        raise InputError("the name of an upload must be a plain file name, such as companies.csv")


def load(context: Context, path: Path, graph: str) -> str:
    """Load a file in place of any upload of its name, and return its location."""
    return _load(context, path, PREFIX + path.name, graph)


def load_input(context: Context, path: Path) -> str:
    """Load a file as a graph of its own. Its location has its checksum, so that no other upload replaces it."""
    location = f"{PREFIX}{files.content_hash(path)[:12]}/{path.name}"
    return _load(context, path, location, INPUT_PREFIX + location)


def _load(context: Context, path: Path, location: str, graph: str) -> str:
    file_set = FileSet(Path(location), [path], lambda _: False, graph, location=location)
    loader.as_loader(context, lambda lease: loader.update(lease, [file_set]))
    return location
