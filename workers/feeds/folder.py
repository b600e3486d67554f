"""A watched folder as a feed. Its RDF files join the source graph, and its changesets edit it."""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from api_client.feeds.feed import Announcement, Update
from models.graph.terms import is_iri, key_of
from workers.batching import in_batches
from workers.context import Context
from workers.errors import InputError
from workers.graph import changesets, conventions, files, loader
from workers.graph.changesets import parse_name
from workers.graph.loader import FileSet
from workers.graph.reading import Graph
from workers.graph.store import parts, sources
from workers.graph.store.changesets import Changeset
from workers.graph.store.sources import Source
from workers.queue.job import Priority

SETTLE_SECONDS = 0.3
"""A file that has changed more recently than this may still be being written."""

Listing = dict[str, str]
"""The signature of each file, by its path within the folder. A file's mark is its signature when it was taken in."""


class Folder:
    """Taking in a file again changes nothing, so its mark can be saved later, together with its jobs."""

    def __init__(self, context: Context, path: Path, pause: float | None) -> None:
        self._context = context
        self._path = path
        self._least_pause = pause or 0.2
        self.pause: float | None = self._least_pause
        self._refused: Listing = {}
        """The files that could not be taken in. They have no mark, and are tried again when they change."""
        self._refused_listing: Listing | None = None
        self._is_first_read = True
        self._conventions = Graph(context).profile.vocabulary.conventions

    def read(self, marks: Mapping[str, str]) -> Iterator[Update]:
        if not self._path.is_dir():  # an unmounted disk is not a deletion of everything
            yield Update(problems=[f"{self._path} is gone"])
            return
        began = time.monotonic()
        listing = self._list_files()
        self.pause = max(self._least_pause, 10 * (time.monotonic() - began))
        changed = {name for name in listing if marks.get(name) != listing[name]} | (marks.keys() - listing.keys())
        if self._is_first_read:  # the sources may have been dropped or edited since the marks were saved
            changed |= self._unloaded(listing)
        untried = {name for name in changed if name not in listing or self._refused.get(name) != listing[name]}
        if not (untried or self._is_first_read) or listing == self._refused_listing:
            return
        if untried:
            time.sleep(SETTLE_SECONDS)
        later = self._list_files()
        unsettled = {name for name in listing.keys() | later.keys() if listing.get(name) != later.get(name)}
        ordinary = {name for name in untried - unsettled if not parse_name(name)}
        if ordinary or self._is_first_read:
            yield from self._take_in_files(ordinary, listing, later)
        self._is_first_read = False
        yield from self._take_in_changesets(changed | unsettled, listing, unsettled)

    def _list_files(self) -> Listing:
        listing = {}
        names = (path.relative_to(self._path) for path in self._path.rglob("*"))
        for name in files.graph_files(name for name in names if "/." not in f"/{name.as_posix()}"):
            with suppress(FileNotFoundError):
                if (self._path / name).is_file():
                    status = (self._path / name).stat()
                    listing[name.as_posix()] = f"{status.st_size} {status.st_mtime_ns}"
        return listing

    def _location(self, name: str) -> str:
        return str((self._path / name).resolve())

    def _unloaded(self, listing: Listing) -> set[str]:
        loaded = {source.location for source in self._context.database.read(sources.of_graph)}
        return {name for name in listing if not parse_name(name) and self._location(name) not in loaded}

    def _take_in_files(self, names: set[str], listing: Listing, later: Listing) -> Iterator[Update]:
        """Load these ordinary files, and drop those that have left the folder, in one step."""
        paths = {self._path / name: name for name in sorted(names) if name in listing}
        present = set(map(self._location, listing.keys() | later.keys()))
        problems: dict[str, str] = {}

        def has_left(source: Source) -> bool:
            return source.origin == str(self._path) and source.location not in present

        def note_problem(path: Path, error: InputError) -> None:
            problems[paths[path]] = str(error)

        file_set = FileSet(self._path, list(paths), has_left)
        try:
            loader.as_loader(
                self._context, lambda lease: loader.update(lease, [file_set], Priority.FRESH, note_problem)
            )
        except InputError as error:  # the folder as a whole has shrunk
            self._refused_listing = listing
            yield Update(problems=[str(error)])
            return
        self._refused |= {name: listing[name] for name in problems}
        taken = names - problems.keys()
        locations = set(map(self._location, taken))
        database = self._context.database
        source_ids = [source.id for source in database.read(sources.of_graph) if source.location in locations]
        yield from self._announce(set(database.read(parts.subjects_of_sources, source_ids)))
        yield Update(marks={name: listing.get(name) for name in taken}, problems=list(problems.values()))

    def _take_in_changesets(self, names: set[str], listing: Listing, unsettled: Collection[str]) -> Iterator[Update]:
        """Apply changesets in the order of their numbers, up to one that is being written or does not parse."""
        parsed = {name: found for name in names if (found := parse_name(name))}
        if deleted := [name for name in parsed if name not in listing and name not in unsettled]:
            self._context.database.write(changesets.note_deleted_files, str(self._path), deleted)
            yield Update(marks=dict.fromkeys(deleted))
        in_order = sorted(parsed.keys() - deleted, key=lambda name: (parsed[name].position, name))
        for position, group in groupby(in_order, lambda name: parsed[name].position):
            step = list(group)
            if any(name in unsettled for name in step) or all(
                self._refused.get(name) == listing[name] for name in step
            ):
                return
            try:
                subjects = self._apply(position, {name: parsed[name].action for name in step})
            except InputError as error:
                self._refused |= {name: listing[name] for name in step}
                yield Update(problems=[f"{error}; this changeset and all later ones wait until it is mended"])
                return
            conventions.update(self._context, tolerates_drift=True)
            yield from self._announce(subjects)
            yield Update(marks={name: listing[name] for name in step})

    def _apply(self, position: str, actions: Mapping[str, str]) -> set[str]:
        context, step = self._context, []
        for name, action in actions.items():
            if action != "clear":  # which holds patterns, and not triples
                triples = list(
                    files.read_file(
                        context, self._path / name, self._path, encoding=context.settings.encoding, strict=True
                    )
                )
                step.append(Changeset(name, position, adds=action != "removed", triples=triples))
        return loader.as_loader(
            context,
            lambda lease: lease.write(
                lambda transaction: changesets.apply(context, transaction, str(self._path), step)
            ),
        )

    def _announce(self, subjects: Collection[str]) -> Iterator[Update]:
        """Announce those of these subjects that are entities. Invalidation sees to those that no longer are."""
        graph = Graph(self._context)
        if graph.profile.vocabulary.conventions != self._conventions:  # so former helper nodes may now be entities
            self._conventions, database = graph.profile.vocabulary.conventions, self._context.database
            source_ids = [source.id for source in database.read(sources.of_graph) if source.origin == str(self._path)]
            subjects = {*subjects, *database.read(parts.subjects_of_sources, source_ids)}
        has_endpoint = graph.has_files and bool(graph.remotes)
        for batch in in_batches(sorted(filter(is_iri, subjects)), 2000):
            found = graph.read(list(map(key_of, batch)), with_incoming=False, answers=())
            outgoing = {iri: node.description.outgoing for iri, node in found.items()}
            is_entity = graph.profile.vocabulary.is_entity
            # A subject that the files no longer describe may still be at an endpoint.
            wanted = (iri for iri in batch if (is_entity(iri, outgoing[iri]) if iri in outgoing else has_endpoint))
            yield Update([Announcement(iri) for iri in wanted])
