"""Working out which nodes an edit to the stored files has changed, and reporting that to invalidation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from models.graph.description import Links, merge
from models.graph.terms import is_iri
from models.graph.vocabulary import Role, Vocabulary
from workers.batching import in_batches
from workers.context import Context
from workers.db.transaction import Transaction
from workers.graph import deletions
from workers.graph.changes import GraphReplaced, NodesChanged
from workers.graph.invalidation import invalidate
from workers.graph.owners import HelperWalk
from workers.graph.store import conventions, parts, sources, tombstones
from workers.graph.store.parts import Part
from workers.graph.store.sources import INPUT_PREFIX, SOURCE_GRAPH, Source
from workers.queue.job import Priority

MAX_TRACKED = 500_000
"""Past this many changed nodes, it is cheaper to say that everything has changed."""
MAX_COMPARED = 20 * MAX_TRACKED
_SHOWN_ROLES = (Role.LABEL, Role.GIVEN_NAME, Role.FAMILY_NAME, Role.TYPE, Role.CATEGORY)


@dataclass
class Edit:
    """The nodes that one edit of a graph's files has changed."""

    graph: str
    vocabulary: Vocabulary
    is_everything: bool = False
    _described: set[str] = field(default_factory=set)
    _subjects: set[str] = field(default_factory=set)
    _renamed: set[str] = field(default_factory=set)
    _former_helpers: set[str] = field(default_factory=set)
    _has_reclassed: bool = False

    def note(self, iri: str, old_outgoing: Links, new_outgoing: Links) -> None:
        """Record that a node has changed on either side, and what became of its outgoing triples."""
        self._described.add(iri)
        if iri[0] == "_" or self.vocabulary.is_folded(iri, old_outgoing):
            self._former_helpers.add(iri)
        predicates = old_outgoing.keys() | new_outgoing.keys()
        changed = [name for name in predicates if old_outgoing.get(name) != new_outgoing.get(name)]
        roles = set(map(self.vocabulary.role, changed))
        if changed and is_iri(iri):
            self._subjects.add(iri)
        if not roles.isdisjoint(_SHOWN_ROLES):
            self._renamed.add(iri)
        self._has_reclassed |= Role.SUPERCLASS in roles and is_iri(iri)
        self.is_everything |= len(self._described) > MAX_TRACKED

    def note_subjects(self, iris: Collection[str]) -> None:
        """Record that changesets have something new to say of these nodes, even if their triples stay the same."""
        self._subjects.update(filter(is_iri, iris))

    def compare(self, context: Context, old: Sequence[Source], new: Sequence[Source]) -> None:
        """Note the nodes that the `new` sources describe otherwise than the `old` ones did."""
        file_names = {source.id: PurePath(source.location).name for source in (*old, *new)}
        old_ids = {source.id for source in old}
        keys = context.database.read(parts.keys_of_sources, file_names, MAX_COMPARED)
        self.is_everything |= len(keys) == MAX_COMPARED
        for batch in in_batches(keys, 2000):
            if self.is_everything:
                return
            versions: dict[str, tuple[list[Part], list[Part]]] = {}
            for part in context.database.read(parts.read_of_sources, batch, file_names):
                before, after = versions.setdefault(part.iri, ([], []))
                (before if part.source_id in old_ids else after).append(part)
            for iri, (before, after) in versions.items():
                old_content, new_content = _content(before, file_names), _content(after, file_names)
                if old_content != new_content:
                    self.note(iri, old_content[0], new_content[0])

    def report(self, context: Context, transaction: Transaction, priority: Priority) -> None:
        """Invalidate what the edit outdates. Call it in the transaction that makes the edit visible."""
        if self.graph == SOURCE_GRAPH:
            subjects = self._possibly_deleted(transaction) if self.is_everything else self._subjects
            deletions.follow_files(context, transaction, subjects)
        if not self.graph.startswith(INPUT_PREFIX):
            conventions.add_edits(transaction, self.graph, MAX_TRACKED if self.is_everything else len(self._described))
        change = None if self.is_everything or self._has_reclassed else self._changed_records(transaction, priority)
        if change is None:
            invalidate(context, transaction, GraphReplaced(self.graph, priority))
        elif change.described:
            invalidate(context, transaction, change)

    def _changed_records(self, transaction: Transaction, priority: Priority) -> NodesChanged | None:
        """Add the entities at both ends of the changed helper nodes. Returns None if they are too many."""
        walk = HelperWalk(transaction, self.graph, self.vocabulary, MAX_TRACKED)
        helpers = self._former_helpers | walk.helpers_among(self._described - self._former_helpers)
        owners = walk.above(helpers)
        described = set(filter(is_iri, self._described.union(owners, walk.below(helpers))))
        naming = self.vocabulary.node_roles.keys()
        renamed = self._renamed.union(owner for owner, links in owners.items() if not naming.isdisjoint(links))
        renamed = set(filter(is_iri, renamed)) - walk.helpers_among(renamed)
        neighbours = set(filter(is_iri, walk.below(renamed).union(walk.above(renamed))))
        if max(len(owners), len(described), len(neighbours)) >= MAX_TRACKED:
            return None
        return NodesChanged(self.graph, priority, described, renamed, neighbours=neighbours)

    def _possibly_deleted(self, transaction: Transaction) -> set[str]:
        """All nodes whose tombstones may depend on files."""
        folders = [source.id for source in sources.of_graph(transaction) if not source.content_hash]
        untimed = {iri for iri, tombstone in tombstones.read(transaction).items() if tombstone.published_at is None}
        return untimed.union(filter(is_iri, parts.subjects_of_sources(transaction, folders)))


def _content(its_parts: list[Part], file_names: dict[int, str]) -> tuple[Links, Links, set[str]]:
    """A node's outgoing and incoming triples, and the names of its files, which its results show."""
    outgoing, incoming = merge(part.outgoing for part in its_parts), merge(part.incoming for part in its_parts)
    return outgoing, incoming, {file_names[part.source_id] for part in its_parts}
