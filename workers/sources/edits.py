"""Which entities a change to stored triples touches."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from models.graph.description import Links, merge
from models.graph.profile import GraphProfile
from models.graph.terms import is_iri, key_of
from models.graph.vocabulary import Role, label_holder
from workers.store import jobs, results, sources, state, triples, versions
from workers.store.jobs import Lane
from workers.store.packing import unpack
from workers.store.transaction import Transaction, in_batches

MAX_TRACKED = 500_000


@dataclass
class Edit:
    """Past `MAX_TRACKED` nodes, it is cheaper to say that everything changed."""

    touched: set[str] = field(default_factory=set)
    everything: bool = False
    _renamed: set[str] = field(default_factory=set)
    """Nodes that others' descriptions show differently now."""
    _reclassed: bool = False

    def note(self, profile: GraphProfile, iri: str, old: Links, new: Links) -> None:
        """Record that a node changed, and that its outgoing triples went from `old` to `new`."""
        self.touched.add(iri)
        changed = {profile.vocabulary.role(each) for each in {*old, *new} if old.get(each) != new.get(each)}
        if not changed.isdisjoint((Role.LABEL, Role.TYPE, Role.CATEGORY)):
            self._renamed.add(iri)
        self._reclassed |= Role.SUPERCLASS in changed
        self.everything |= len(self.touched) > MAX_TRACKED

    def _spread(self, transaction: Transaction) -> None:
        """Add the entities that show a renamed node."""
        predicates = map(label_holder, sources.predicates(transaction))
        self.everything |= self._reclassed or not self._renamed.isdisjoint(predicates)
        for batch in in_batches(self._renamed, 2000):
            # Fetched descriptions have no index by neighbour, but summaries do.
            self.touched.update(results.cards_showing(transaction, list(map(key_of, batch))))
            for _, _, outgoing, incoming in triples.parts(transaction, list(map(key_of, batch)), True):
                if self.everything:
                    return
                self.touched.update(linked_iris(unpack(outgoing), unpack(incoming)))
                self.everything = len(self.touched) > MAX_TRACKED

    def apply(self, transaction: Transaction, lane: Lane) -> list[int]:
        """Outdate caches, tell the learner, and requeue. Returns the keys of the jobs."""
        state.advance_epoch(transaction)
        self._spread(transaction)
        if self.everything:
            recipe = state.read(transaction).recipe()
            state.set_recipe(transaction, recipe.model_copy(update={"refits": recipe.refits + 1}))
        else:
            versions.note_changes(transaction, list(map(key_of, self.touched)))
        if self.everything:
            return jobs.requeue_all(transaction, lane)
        return jobs.requeue(transaction, self.touched, lane)


def linked_iris(*directions: Links) -> set[str]:
    return {term for links in directions for terms in links.values() for term in terms if is_iri(term)}


def compare_files(
    transaction: Transaction, edit: Edit, profile: GraphProfile, keys: Collection[int], old_id: int, new_id: int
) -> None:
    """Note in `edit` those of these nodes that two loads of a file describe differently."""
    sides: dict[str, Mapping[int, tuple[list[Links], list[Links]]]] = {}
    for iri, source_id, outgoing, incoming in triples.parts_of_sources(transaction, keys, (old_id, new_id)):
        own, linked = sides.setdefault(iri, {old_id: ([], []), new_id: ([], [])})[source_id]
        own.append(unpack(outgoing))
        linked.append(unpack(incoming))
    for iri, side in sides.items():
        old, new = (list(map(merge, side[source_id])) for source_id in (old_id, new_id))
        if old != new and is_iri(iri):
            edit.note(profile, iri, old[0], new[0])
