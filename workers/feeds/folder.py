"""A watched folder. Its RDF files join the source graph, and its changesets edit it."""

import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from api_client.feeds.feed import Change, Update
from models.graph.terms import key_of
from workers.context import Context
from workers.errors import InputError
from workers.operations import loading
from workers.sources import files
from workers.sources.changesets import apply_changeset
from workers.sources.graph import Graph
from workers.store import sources, state, triples
from workers.store.jobs import Lane
from workers.store.transaction import in_batches

SETTLE_SECONDS = 0.3
"""A file that changed more recently than this may still be being written."""
_CHANGESET = re.compile(r"(.*?)[._-]?(?<![a-z])(removed|added|reinserted|clear)(?:\.\w+){1,2}", re.IGNORECASE)


class Folder:
    """Doing a file again changes nothing, so its mark can be saved later, with its jobs."""

    def __init__(self, context: Context, path: Path, pause: float | None) -> None:
        self._context = context
        self._path = path
        self._least_pause = pause or 0.2
        self.pause: float | None = self._least_pause

    def read(self, marks: Mapping[str, str]) -> Iterator[Update]:
        if not self._path.is_dir():  # an unmounted disk is not a deletion of everything
            yield Update(problems=[f"{self._path} is gone"])
            return
        began = time.monotonic()
        present = self._signatures()
        self.pause = max(self._least_pause, 10 * (time.monotonic() - began))
        changed = [name for name, signature in present.items() if marks.get(name) != signature]
        if changed:
            time.sleep(SETTLE_SECONDS)
            later = self._signatures()
            busy = [_step(name) for name in later if later[name] != present.get(name) and _CHANGESET.fullmatch(name)]
            # Changesets go in order, so those after one that is still being written wait too.
            changed = [
                name
                for name in changed
                if later.get(name) == present[name]
                and not (busy and _CHANGESET.fullmatch(name) and _step(name) >= min(busy))
            ]
        for _, group in groupby(sorted([*changed, *(marks.keys() - present.keys())], key=_step), _step):
            names = list(group)
            try:
                subjects = self._take_in([name for name in names if name in present or not _CHANGESET.fullmatch(name)])
            except InputError as error:
                yield Update(problems=[str(error)])
            else:
                yield from map(Update, self._changes(subjects))
            yield Update(marks={name: present.get(name) for name in names})

    def _signatures(self) -> dict[str, str]:
        found = {}
        for path in self._path.rglob("*"):
            name = path.relative_to(self._path).as_posix()
            with suppress(FileNotFoundError):
                if files.is_rdf_name(path) and "/." not in f"/{name}" and path.is_file():
                    status = path.stat()
                    found[name] = f"{status.st_size} {status.st_mtime_ns}"
        return found

    def _take_in(self, names: list[str]) -> Collection[str]:
        """Load, drop or apply one step's files, and return the subjects that they concern."""
        context = self._context
        kinds = {self._path / name: found[2].lower() for name in names if (found := _CHANGESET.fullmatch(name))}
        if kinds:
            removed, added = (
                [
                    triple
                    for path, kind in kinds.items()
                    if kind in wanted
                    for triple in files.read_file(context, path, self._path)
                ]
                for wanted in (("removed",), ("added", "reinserted"))
            )
            with loading.only_loader(context):
                context.database.write(apply_changeset, str(self._path), removed, added)
            return {subject for subject, _, _ in (*removed, *added)}
        subjects = set[str]()
        for path in (self._path / name for name in names):
            subjects.update(context.database.read(triples.subjects_of_file, str(path.resolve())))
            if path.exists():
                loading.load(context, [path], Lane.FRESH)
            elif context.database.read(sources.find, str(path.resolve())):
                loading.drop(context, str(path))
            subjects.update(context.database.read(triples.subjects_of_file, str(path.resolve())))
        return subjects

    def _changes(self, subjects: Collection[str]) -> Iterator[list[Change]]:
        database = self._context.database
        graph = Graph(database, database.read(state.read).recipe().profile(), self._context.settings.neighbour_seconds)
        has_endpoint = any(source.kind == "sparql" for source in graph.remotes)
        for batch in in_batches((subject for subject in sorted(subjects) if subject[0] != "_"), 2000):
            found = graph.describe(list(map(key_of, batch)), with_incoming=False)
            outgoing = {iri: found[iri].description.outgoing if iri in found else {} for iri in batch}
            yield [
                Change(iri, "published" if links or has_endpoint else "deleted")
                for iri, links in outgoing.items()
                if not links or graph.profile.vocabulary.is_entity(iri, links)
            ]


def _step(name: str) -> tuple[bool, list[str]]:
    """Files come before changesets; the two halves of a changeset are one step; 9 comes before 10."""
    found = _CHANGESET.fullmatch(name)
    return bool(found), [
        part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", found[1] if found else name)
    ]
