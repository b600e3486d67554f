"""What remote sources have said: a description of each entity, and a few triples of each neighbour."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Select, func, null, select

from models.graph.description import Links, invert, merge_by_node
from models.graph.terms import key_of
from workers.db.bulk import BulkInsert, overwrite
from workers.db.expressions import among, among_parameter, count_rows
from workers.db.packing import pack, pack_links, unpack, unpack_links
from workers.db.tables import descriptions, neighbours
from workers.db.transaction import Transaction


class Helpers(NamedTuple):
    """The nodes around an entity that are, or may turn out to be, helpers."""

    outgoing: dict[str, Links]
    incoming: dict[str, Links]
    """Of those that lead to the entity."""

    @staticmethod
    def union(many: Sequence["Helpers"]) -> "Helpers":
        return Helpers(
            merge_by_node(piece for helpers in many for piece in helpers.outgoing.items()),
            merge_by_node(piece for helpers in many for piece in helpers.incoming.items()),
        )

    def with_inverses(self) -> "Helpers":
        """Add each outgoing triple to the incoming ones of its object."""
        return Helpers.union([self, Helpers({}, invert(self.outgoing))])


class StoredDescription(NamedTuple):
    """What one source says of one node."""

    iri: str
    source_id: int
    outgoing: Links
    incoming: Links
    truncated: bool
    fetched_at: float
    helpers: Helpers | None = None


class Neighbour(NamedTuple):
    outgoing: Links
    age: float
    """Seconds since it was fetched."""
    language: str | None
    """The language that its labels were fetched for, or None if it has them all."""


_stored = descriptions.c
_WITH_KEYS = among_parameter(_stored.key, "keys")
_READ = {
    with_incoming: select(
        _stored.iri,
        _stored.source_id,
        _stored.outgoing,
        _stored.incoming if with_incoming else null(),
        _stored.truncated,
        _stored.fetched_at,
        _stored.helpers,
    ).where(_WITH_KEYS)
    for with_incoming in (False, True)
}
_READ_PACKED = select(*_stored["key", "source_id", "outgoing", "incoming", "helpers"]).where(_WITH_KEYS)
_READ_NEIGHBOURS = select(*neighbours.c["iri", "outgoing", "fetched_at", "language"]).where(
    among_parameter(neighbours.c.key, "keys")
)
_store_descriptions = BulkInsert(
    descriptions,
    ("key", "source_id", "iri", "fetched_at", "truncated", "outgoing", "incoming", "helpers"),
    unique=["key", "source_id"],
    merge=overwrite("fetched_at", "truncated", "outgoing", "incoming", "helpers"),
    when=lambda incoming: incoming.fetched_at >= _stored.fetched_at,
)
_store_neighbours = BulkInsert(
    neighbours,
    ("key", "iri", "outgoing", "fetched_at", "language"),
    unique=["key"],
    merge=overwrite("outgoing", "fetched_at", "language"),
)


def read_descriptions(transaction: Transaction, keys: Collection[int], with_incoming: bool) -> list[StoredDescription]:
    return [
        StoredDescription(
            iri,
            source_id,
            unpack_links(outgoing),
            unpack_links(incoming),
            bool(truncated),
            fetched_at,
            Helpers(*unpack(helpers)) if helpers else None,
        )
        for iri, source_id, outgoing, incoming, truncated, fetched_at, helpers in transaction.rows(
            _READ[with_incoming], keys=keys
        )
    ]


def read_first(transaction: Transaction, limit: int) -> list[StoredDescription]:
    """Return the descriptions of the entities with the lowest keys."""
    keys = transaction.column(select(_stored.key).distinct().order_by(_stored.key).limit(limit))
    return read_descriptions(transaction, keys, with_incoming=True)


def read_all_outgoing(transaction: Transaction) -> list[tuple[str, Links]]:
    """Return the outgoing triples of all fetched entities, and of their helper nodes."""
    query = select(_stored.iri, _stored.outgoing, _stored.helpers).where(_stored.outgoing.is_not(None))
    pieces = []
    for iri, outgoing, helpers in transaction.rows(query):
        pieces.append((iri, unpack_links(outgoing)))
        if helpers:
            pieces += Helpers(*unpack(helpers)).outgoing.items()
    return pieces


def store_descriptions(
    transaction: Transaction, fetched: Mapping[tuple[int, int], StoredDescription], fetched_at: float
) -> set[str]:
    """Store descriptions, given by key and source. Returns the IRIs whose triples are not what they were."""
    stored = transaction.rows(_READ_PACKED, keys=[key for key, _ in fetched])
    before = {(key, source_id): tuple(packed) for key, source_id, *packed in stored}
    rows, changed = [], set()
    for place, answer in sorted(fetched.items()):  # in one order, so that two workers cannot deadlock
        helpers = pack(list(answer.helpers)) if answer.helpers else None
        packed = pack_links(answer.outgoing), pack_links(answer.incoming), helpers
        rows.append((*place, answer.iri, fetched_at, int(answer.truncated), *packed))
        if before.get(place) != packed:
            changed.add(answer.iri)
    _store_descriptions(transaction, rows)
    return changed


def drop_descriptions(transaction: Transaction, keys: Collection[int], source_id: int | None = None) -> list[str]:
    """Delete what one source, or any, said of these nodes. Returns the IRIs that had a description."""
    if not keys:
        return []
    drop = descriptions.delete().where(_WITH_KEYS).returning(_stored.iri)
    return transaction.column(drop if source_id is None else drop.where(_stored.source_id == source_id), keys=keys)


def drop_source(transaction: Transaction, source_id: int) -> None:
    transaction.execute(descriptions.delete().where(_stored.source_id == source_id))
    expire_neighbours(transaction)


def described_by(transaction: Transaction, source_id: int, iris: Collection[str]) -> list[str]:
    """Return those of `iris` that this source has described."""
    query = select(_stored.iri).where(_WITH_KEYS, _stored.source_id == source_id)
    return transaction.column(query, keys=map(key_of, iris))


def sample_of_source(transaction: Transaction, source_id: int, prefix: str, size: int) -> list[str]:
    """Return some IRIs that start with `prefix` and that a source has described. Keys are hashes, so it is fair."""
    return transaction.column(_of_source(source_id, prefix).order_by(_stored.key).limit(size))


def count_of_source(transaction: Transaction, source_id: int, prefix: str, limit: int) -> int:
    return int(transaction.value(count_rows(_of_source(source_id, prefix), limit)))


def _of_source(source_id: int, prefix: str) -> Select[str]:
    return select(_stored.iri).where(_stored.source_id == source_id, _stored.iri.startswith(prefix, autoescape=True))


def count_described(transaction: Transaction) -> int:
    return int(transaction.value(select(func.count(_stored.key.distinct()))))


def next_keys(transaction: Transaction, after: int, limit: int) -> list[int]:
    """Return, in order, the next keys of nodes that have a description."""
    following = select(_stored.key).where(_stored.key > after).distinct()
    return transaction.column(following.order_by(_stored.key).limit(limit))


def read_neighbours(transaction: Transaction, keys: Collection[int]) -> dict[str, Neighbour]:
    rows = transaction.rows(_READ_NEIGHBOURS, keys=keys)
    now = transaction.now if rows else 0.0
    return {
        iri: Neighbour(unpack_links(outgoing), now - fetched_at, language)
        for iri, outgoing, fetched_at, language in rows
    }


def store_neighbours(transaction: Transaction, outgoing: Mapping[str, Links], language: str | None) -> dict[str, Links]:
    """Store what was fetched of neighbours. Returns what was stored before, for those that had a row."""
    if not outgoing:
        return {}
    now = transaction.now
    rows = sorted([(key_of(iri), iri, pack_links(links), now, language) for iri, links in outgoing.items()])
    before = read_neighbours(transaction, [row[0] for row in rows])
    _store_neighbours(transaction, rows)
    return {iri: neighbour.outgoing for iri, neighbour in before.items()}


def erase_neighbours(transaction: Transaction, keys: Collection[int]) -> None:
    """Erase the triples of these neighbours. The rows stay, so that fetching them again counts as a change."""
    transaction.execute(neighbours.update().where(among(neighbours.c.key, keys)).values(outgoing=None, fetched_at=0))


def expire_neighbours(transaction: Transaction) -> None:
    """Have every neighbour fetched again when it is next needed."""
    transaction.execute(neighbours.update().values(fetched_at=0))


def iris_of(transaction: Transaction, keys: Collection[int]) -> dict[int, str]:
    return dict(transaction.rows(select(neighbours.c.key, neighbours.c.iri).where(among(neighbours.c.key, keys))))
