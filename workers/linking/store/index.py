"""The stored names and entries of the knowledge base, and the nodes that they have yet to take in."""

import sys
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from sqlalchemy import select, union

from models.graph.terms import key_of
from workers.db import state, tables
from workers.db.bulk import BulkInsert
from workers.db.expressions import among, among_parameter, count_rows
from workers.db.journal import Journal
from workers.db.tables import descriptions, entries, file_parts, index_changes, names
from workers.db.transaction import Transaction
from workers.inputs.uris import require_uri, spellings

FROM_USER = 0
"""The origin of the names in the user's own list."""
JOURNAL = Journal[int]("index", tables.state.c.index_revision)
"""The keys of the names and entries that have changed."""
_LAST = chr(sys.maxunicode)


class StoredName(NamedTuple):
    """What a key leads to. `kind` is a `NameMatch`."""

    key: int
    entity: int
    kind: int
    weight: float


class NameRow(NamedTuple):
    """A `StoredName`, with the node that gave it."""

    key: int
    entity: int
    kind: int
    weight: float
    origin: int


class EntryRow(NamedTuple):
    key: int
    search_words: str
    data: bytes


# Many nodes say the same of a word, such as that it stands first in a name.
_READ_NAMES = select(*names.c["key", "entity", "kind", "weight"]).where(among_parameter(names.c.key, "keys")).distinct()
_READ_ENTRIES = select(entries.c.key, entries.c.data).where(among_parameter(entries.c.key, "keys"))
_ANY_CHANGE = select(index_changes.c.id).limit(1)
_add_changes = BulkInsert(index_changes, ("key",))
_add_names = BulkInsert(names, NameRow._fields)
_add_entries = BulkInsert(entries, EntryRow._fields)


def stamp(transaction: Transaction) -> str | None:
    """Return what the index was built for, or None if there is none."""
    built_for: str | None = state.read(transaction, "index_stamp")
    return built_for


def outdate(transaction: Transaction) -> None:
    """Have the index built again from nothing."""
    state.update(transaction, index_stamp="outdated")


def restart(transaction: Transaction, new_stamp: str) -> None:
    """Empty the index, and list every node as a change."""
    transaction.execute(entries.delete())
    transaction.execute(names.delete().where(names.c.origin != FROM_USER))
    state.update(transaction, index_stamp=new_stamp, word_counts=None)
    transaction.execute(index_changes.delete())
    every_node = union(select(file_parts.c.key), select(descriptions.c.key))
    transaction.execute(index_changes.insert().from_select(["key"], every_node))


def add_changes(transaction: Transaction, keys: Collection[int]) -> None:
    _add_changes(transaction, [(key,) for key in keys])


def has_changes(transaction: Transaction) -> bool:
    return bool(transaction.rows(_ANY_CHANGE))


def count_changes(transaction: Transaction, limit: int | None = None) -> int:
    return int(transaction.value(count_rows(select(index_changes.c.id), limit)))


def count_nodes(transaction: Transaction, limit: int) -> int:
    """Count about how many nodes a new index would take in. Files and fetched nodes each count up to `limit`."""
    return sum(transaction.value(count_rows(select(table.c.key), limit)) for table in (file_parts, descriptions))


def read_changes(transaction: Transaction, limit: int) -> dict[int, int]:
    """Return the changed node's key for each of the oldest changes' ids."""
    return dict(transaction.rows(select(index_changes).order_by(index_changes.c.id).limit(limit)))


def replace_nodes(
    transaction: Transaction, changes: dict[int, int], new_entries: Sequence[EntryRow], new_names: Sequence[NameRow]
) -> set[int]:
    """Replace the entries and names that came from the changed nodes. Returns the keys of those that differ."""
    nodes = set(changes.values())
    old_entries = transaction.rows(entries.delete().where(among(entries.c.key, nodes)).returning(*entries.c))
    _add_entries(transaction, new_entries)
    changed_names = replace_names(transaction, nodes, new_names)
    transaction.execute(index_changes.delete().where(among(index_changes.c.id, changes)))
    return changed_names.union(row[0] for row in set(old_entries).symmetric_difference(new_entries))


def replace_names(transaction: Transaction, origins: Collection[int], new_names: Sequence[NameRow]) -> set[int]:
    """Replace the names of these origins. Returns the keys of those that differ."""
    old_names = transaction.rows(names.delete().where(among(names.c.origin, origins)).returning(*names.c))
    _add_names(transaction, new_names)
    return {row[0] for row in set(old_names).symmetric_difference(new_names)}


def read_names(transaction: Transaction, keys: Collection[int]) -> Iterator[StoredName]:
    """Return each name that has one of these keys."""
    return map(StoredName._make, transaction.rows(_READ_NAMES, keys=keys))


def read_entries(transaction: Transaction, keys: Collection[int]) -> dict[int, bytes]:
    return dict(transaction.rows(_READ_ENTRIES, keys=keys))


def count_entries(transaction: Transaction, limit: int | None = None) -> int:
    return int(transaction.value(count_rows(select(entries.c.key), limit)))


def with_title_from(transaction: Transaction, start: str, limit: int) -> list[int]:
    """Return the first entries, in the order of the alphabet, whose titles begin with `start`."""
    title = entries.c.search_words
    beginning_so = select(entries.c.key).where(title >= start, title <= start + _LAST)
    return transaction.column(beginning_so.order_by(title).limit(limit))


def with_later_word(transaction: Transaction, start: str, limit: int) -> list[int]:
    """Return entries whose title has a word after its first that begins with `start`."""
    return transaction.column(select(entries.c.key).where(entries.c.search_words.like(f"% {start}%")).limit(limit))


def sample(transaction: Transaction, size: int) -> list[int]:
    """Return the keys of some entries. Keys are hashes, so the first are as good as any."""
    return transaction.column(select(entries.c.key).order_by(entries.c.key).limit(size))


def spell(transaction: Transaction, typed: Collection[str]) -> dict[str, str]:
    """For each of these URIs that has an entry, return how the knowledge base spells it."""
    options = {uri: {key_of(iri): iri for iri in spellings(uri)} for uri in typed}
    known = set(transaction.column(select(entries.c.key).where(among(entries.c.key, chain(*options.values())))))
    return {uri: iri for uri, own in options.items() for key, iri in reversed(own.items()) if key in known}


def identify(transaction: Transaction, typed: str) -> str:
    """Return the IRI for what was typed, as the knowledge base spells it if it has it."""
    return spell(transaction, [typed]).get(typed) or require_uri(typed).uri
