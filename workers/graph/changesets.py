"""Changesets: numbered files that add triples to the source graph, or remove them.

They never touch what other files gave. A folder's changesets have parts of their own, for the triples that the
latest changeset to mention them adds, and for those that it removes, which are subtracted when the graph is read.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from api_client.rdf import Triple
from models.graph.description import Links, merge
from models.graph.terms import key_of
from workers.batching import in_batches
from workers.context import Context
from workers.db.transaction import Transaction
from workers.graph.edits import Edit
from workers.graph.files import by_node
from workers.graph.store import changesets, parts, sources
from workers.graph.store.changesets import Changeset
from workers.graph.store.conventions import read_vocabulary
from workers.graph.store.parts import Part
from workers.graph.store.sources import FILE, SOURCE_GRAPH, Source
from workers.queue.job import Priority

FULL_PART = 2000
"""A hub's part takes no more terms than this, so that adding one does not rewrite them all."""
# A number or a date and then any separator, or a name that ends in a number and then a full stop.
_FILE_NAME = re.compile(
    r"(?:(?P<number>\d(?:[\d._T-]*\d)?)[._-]?|(?P<name>.*\d)\.)(?P<action>removed|added|reinserted|clear)(?:\.\w+){1,2}",
    re.IGNORECASE,
)


class ChangesetName(NamedTuple):
    position: str
    """A text that sorts as the numbers in its path do: 9 comes before 10."""
    action: str


def parse_name(path: str) -> ChangesetName | None:
    """Tell what a path within a folder says of its changeset, or return None if it names an ordinary file."""
    file = PurePosixPath(path)
    found = _FILE_NAME.fullmatch(file.name)
    if not found:
        return None
    stem = file.with_name(found["number"] or found["name"]).as_posix()
    return ChangesetName(re.sub(r"\d+", lambda digits: digits[0].zfill(20), stem), found["action"].lower())


@dataclass
class _OpenPart:
    """A part that is being edited. It has no id if it is new."""

    id: int | None
    part: Part
    is_changed: bool = False

    def has_room(self) -> bool:
        sides = self.part.outgoing, self.part.incoming
        return sum(len(terms) for links in sides for terms in links.values()) < FULL_PART


class _ByNode(NamedTuple):
    outgoing: dict[str, Links]
    incoming: dict[str, Links]


def apply(context: Context, transaction: Transaction, folder: str, files: Sequence[Changeset]) -> set[str]:
    """Take in a folder's changesets, in place of earlier versions of the same files. Returns the subjects."""
    source = sources.find(transaction, folder)
    if source is None:
        source = sources.add(transaction, SOURCE_GRAPH, Source(0, FILE, folder, origin=folder), visible=True)
    mentioned: set[Triple] = set()
    for changeset in files:
        mentioned.update(changesets.retract(transaction, source.id, changeset.name), changeset.triples)
        changesets.add(transaction, source.id, changeset)
    edit = Edit(SOURCE_GRAPH, read_vocabulary(transaction, SOURCE_GRAPH))
    growth = _rewrite_parts(transaction, source.id, mentioned, edit)
    sources.add_triples(transaction, source.id, growth)
    subjects = {subject for subject, _, _ in mentioned}
    edit.note_subjects(subjects)
    edit.report(context, transaction, Priority.FRESH)
    return subjects


def note_deleted_files(transaction: Transaction, folder: str, names: Collection[str]) -> None:
    """Record that changesets' files are gone. What they did stays."""
    if source := sources.find(transaction, folder):
        changesets.unname(transaction, source.id, names)


def _rewrite_parts(transaction: Transaction, source_id: int, mentioned: set[Triple], edit: Edit) -> int:
    """Make the folder's parts agree with the verdict on each of these triples. Returns how many more it now adds."""
    verdicts = changesets.verdicts(transaction, source_id, mentioned)
    added = {triple for triple, adds in verdicts.items() if adds}
    # For the parts that add and for those that remove: the triples that they must have, and those that they must not.
    layers = {
        removes: (_ByNode(*by_node(wanted)), _ByNode(*by_node(mentioned - wanted)))
        for removes, wanted in ((False, added), (True, verdicts.keys() - added))
    }
    growth = 0
    for iris in in_batches({iri for side in by_node(mentioned) for iri in side}, 2000):
        of_node: dict[str, list[_OpenPart]] = {iri: [] for iri in iris}
        for part_id, part in parts.read_by_id(transaction, list(map(key_of, iris))).items():
            of_node[part.iri].append(_OpenPart(part_id, part))
        for iri, its_parts in of_node.items():
            before, added_before = _outgoing(its_parts), _count_added(its_parts, source_id)
            for removes, (wanted, unwanted) in layers.items():
                _rewrite_layer(its_parts, Part(iri, source_id, {}, {}, removes), wanted, unwanted)
            if any(open_part.is_changed for open_part in its_parts):
                growth += _count_added(its_parts, source_id) - added_before
                edit.note(iri, before, _outgoing(its_parts))
        changed = [open_part for its_parts in of_node.values() for open_part in its_parts if open_part.is_changed]
        parts.remove(transaction, [open_part.id for open_part in changed if open_part.id])
        kept = [open_part.part for open_part in changed if open_part.part.outgoing or open_part.part.incoming]
        parts.add(transaction, list(map(parts.to_row, kept)))
    return growth


def _rewrite_layer(its_parts: list[_OpenPart], empty: Part, wanted: _ByNode, unwanted: _ByNode) -> None:
    """Edit those of a node's parts that are of the same source and sort as `empty`."""
    iri = empty.iri
    layer = [
        open_part
        for open_part in its_parts
        if open_part.part.source_id == empty.source_id and open_part.part.removes == empty.removes
    ]
    new_outgoing, new_incoming = wanted.outgoing.get(iri, {}), wanted.incoming.get(iri, {})
    for open_part in layer:
        old = open_part.part
        new_outgoing = parts.subtract(new_outgoing, old.outgoing)
        new_incoming = parts.subtract(new_incoming, old.incoming)
        open_part.part = old._replace(
            outgoing=parts.subtract(old.outgoing, unwanted.outgoing.get(iri, {})),
            incoming=parts.subtract(old.incoming, unwanted.incoming.get(iri, {})),
        )
        open_part.is_changed = open_part.part != old
    if new_outgoing or new_incoming:
        target = next((open_part for open_part in layer if open_part.has_room()), None)
        if target is None:
            target = _OpenPart(None, empty)
            its_parts.append(target)
        old = target.part
        target.part = old._replace(
            outgoing=merge([old.outgoing, new_outgoing]), incoming=merge([old.incoming, new_incoming])
        )
        target.is_changed = True


def _outgoing(its_parts: list[_OpenPart]) -> Links:
    only_outgoing = [open_part.part._replace(incoming={}) for open_part in its_parts]
    return merge(part.outgoing for part in parts.apply_removals(only_outgoing))


def _count_added(its_parts: list[_OpenPart], source_id: int) -> int:
    adding = (open_part.part for open_part in its_parts if not open_part.part.removes)
    return sum(len(terms) for part in adding if part.source_id == source_id for terms in part.outgoing.values())
