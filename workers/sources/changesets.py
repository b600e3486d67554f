"""Removing and adding single triples in the stored parts of files."""

from collections.abc import Sequence
from dataclasses import dataclass

from api_client.rdf import Triple
from models.graph.description import Links, merge, sort_links
from models.graph.terms import key_of
from workers.sources.edits import Edit
from workers.sources.files import by_node
from workers.store import sources, state, triples
from workers.store.jobs import Lane
from workers.store.packing import unpack
from workers.store.transaction import Transaction, in_batches

FULL_PART = 2000
"""A hub's part takes no more terms than this, so that adding one does not rewrite them all."""


@dataclass
class _Part:
    id: int | None
    source_id: int
    sides: tuple[Links, Links]
    is_changed: bool = False

    def has_room(self) -> bool:
        return sum(len(terms) for links in self.sides for terms in links.values()) < FULL_PART


def apply_changeset(transaction: Transaction, folder: str, removed: Sequence[Triple], added: Sequence[Triple]) -> None:
    """Triples are removed from whichever files gave them, and added under the name of the folder."""
    profile = state.read(transaction, "FOR UPDATE").recipe().profile()
    source_id = sources.ensure(transaction, "file", folder)
    to_remove, to_add = by_node(set(removed) - set(added)), by_node(added)
    edit, growth = Edit(), 0
    for iris in in_batches({iri for side in (*to_remove, *to_add) for iri in side}, 2000):
        parts: dict[str, list[_Part]] = {iri: [] for iri in iris}
        for part_id, iri, owner, outgoing, incoming in triples.numbered_parts(transaction, list(map(key_of, iris))):
            parts[iri].append(_Part(part_id, owner, (unpack(outgoing), unpack(incoming))))
        for iri, own in parts.items():
            before = merge(part.sides[0] for part in own)
            for side in (0, 1):
                _remove(own, side, to_remove[side].get(iri, {}))
                _add(own, side, to_add[side].get(iri, {}), source_id)
            if any(part.is_changed for part in own) and iri[0] != "_":
                after = merge(part.sides[0] for part in own)
                growth += sum(map(len, after.values())) - sum(map(len, before.values()))
                edit.note(profile, iri, before, after)
        changed = [(iri, part) for iri, own in parts.items() for part in own if part.is_changed]
        triples.drop_parts(transaction, [part.id for _, part in changed if part.id])
        rows = [
            triples.to_part(part.source_id, iri, *part.sides)
            for iri, part in changed
            if any(map(sort_links, part.sides))
        ]
        triples.add_parts(transaction, rows)
    sources.extend(transaction, source_id, growth, {predicate for _, predicate, _ in added})
    if edit.touched:
        edit.apply(transaction, Lane.FRESH)


def _remove(parts: list[_Part], side: int, links: Links) -> None:
    for predicate, terms in links.items():
        unwanted = set(terms)
        for part in parts:
            held = part.sides[side].get(predicate, ())
            if not unwanted.isdisjoint(held):
                part.sides[side][predicate] = [term for term in held if term not in unwanted]
                part.is_changed = True


def _add(parts: list[_Part], side: int, links: Links, source_id: int) -> None:
    for predicate, terms in links.items():
        if new := set(terms).difference(*(part.sides[side].get(predicate, ()) for part in parts)):
            target = next((part for part in parts if part.source_id == source_id and part.has_room()), None)
            if target is None:
                parts.append(target := _Part(None, source_id, ({}, {})))
            target.sides[side].setdefault(predicate, []).extend(new)
            target.is_changed = True
