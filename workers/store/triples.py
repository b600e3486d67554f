"""Stored triples, grouped by node.

A file is read a stretch at a time, and each stretch gives one *part* for each node in it. A remote
source gives one *description* for each entity, and a brief for each *neighbour*.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from api_client.entities import Fetched
from api_client.iris import plain_spelling
from models.graph.description import Links, sort_links
from models.graph.terms import key_of
from workers.store.packing import pack
from workers.store.sources import SOURCE_GRAPH
from workers.store.transaction import Row, Transaction

_VISIBLE = "EXISTS (SELECT 1 FROM sources s WHERE s.id = source_id AND visible AND graph = :graph)"
PartRow = tuple[int, int | None, int, str, bytes | None, bytes | None]


def to_part(source_id: int, iri: str, outgoing: Links | None, incoming: Links | None) -> PartRow:
    plain_key = key_of(plain_spelling(iri)) if "%" in iri else None
    return (
        key_of(iri),
        plain_key,
        source_id,
        iri,
        pack(outgoing and sort_links(outgoing)),
        pack(incoming and sort_links(incoming)),
    )


def to_parts(source_id: int, outgoing: Mapping[str, Links], incoming: Mapping[str, Links]) -> Iterator[PartRow]:
    return (to_part(source_id, iri, outgoing.get(iri), incoming.get(iri)) for iri in {**outgoing, **incoming})


def add_parts(transaction: Transaction, parts: Sequence[PartRow]) -> None:
    transaction.insert("file_parts", "key, plain_key, source_id, iri, outgoing, incoming", parts)


def parts(transaction: Transaction, keys: Collection[int], with_incoming: bool, graph: str = SOURCE_GRAPH) -> list[Row]:
    """Rows of IRI, source, outgoing and incoming."""
    wanted = (
        "incoming FROM file_parts WHERE" if with_incoming else "NULL FROM file_parts WHERE outgoing IS NOT NULL AND"
    )
    return transaction.rows(
        f"SELECT iri, source_id, outgoing, {wanted} key IN :keys AND {_VISIBLE}", keys=keys, graph=graph
    )


def parts_of_sources(transaction: Transaction, keys: Collection[int], source_ids: Collection[int]) -> list[Row]:
    """As `parts`, visible or not."""
    return transaction.rows(
        "SELECT iri, source_id, outgoing, incoming FROM file_parts WHERE key IN :keys AND source_id + 0 IN :ids",
        keys=keys,
        ids=source_ids,
    )


def numbered_parts(transaction: Transaction, keys: Collection[int]) -> list[Row]:
    """As `parts`, after the id of each."""
    return transaction.rows(
        f"SELECT id, iri, source_id, outgoing, incoming FROM file_parts WHERE key IN :keys AND {_VISIBLE}",
        keys=keys,
        graph=SOURCE_GRAPH,
    )


def drop_parts(transaction: Transaction, ids: Collection[int]) -> None:
    transaction.execute("DELETE FROM file_parts WHERE id IN :ids", ids=ids)


def subjects_of_file(transaction: Transaction, location: str) -> list[str]:
    return transaction.column(
        """SELECT iri FROM file_parts WHERE outgoing IS NOT NULL
            AND source_id IN (SELECT id FROM sources WHERE visible AND location = :location)""",
        location=location,
    )


def keys_of_sources(transaction: Transaction, source_ids: Collection[int], limit: int) -> list[int]:
    return transaction.column(
        "SELECT DISTINCT key FROM file_parts WHERE source_id IN :ids LIMIT :limit", ids=source_ids, limit=limit
    )


def spellings(transaction: Transaction, iris: Iterable[str]) -> dict[str, str]:
    """For the plain spelling of each IRI, how the files spell it: as a subject, if they have one."""
    rows = transaction.rows(
        " UNION ".join(
            f"SELECT outgoing IS NOT NULL, iri FROM file_parts WHERE {condition} AND {_VISIBLE}"
            for condition in ("key IN :keys", "plain_key IS NOT NULL AND plain_key IN :keys")
        ),
        keys=[key_of(plain_spelling(iri)) for iri in iris],
        graph=SOURCE_GRAPH,
    )
    return {plain_spelling(iri): iri for _, iri in sorted(map(tuple, rows))}


def next_keys(transaction: Transaction, after: int, limit: int, with_fetched: bool) -> list[int]:
    """The next keys of nodes that files mention or that were fetched, in order."""
    keys: set[int] = set()
    for table in ("file_parts", "descriptions")[: 1 + with_fetched]:
        query = f"SELECT DISTINCT key FROM {table} WHERE key > :after ORDER BY key LIMIT :limit"
        keys.update(transaction.column(query, after=after, limit=limit))
    return sorted(keys)[:limit]


def descriptions(transaction: Transaction, keys: Collection[int], with_incoming: bool) -> list[Row]:
    """Rows of IRI, source, outgoing, incoming, whether truncated, and when fetched."""
    return transaction.rows(
        f"""SELECT iri, source_id, outgoing, {"incoming" if with_incoming else "NULL"}, truncated, fetched_at
        FROM descriptions WHERE key IN :keys""",
        keys=keys,
    )


def store_descriptions(
    transaction: Transaction, fetched: Mapping[tuple[int, int], Fetched], fetched_at: float
) -> set[int]:
    """Store by key and source, and return the keys whose outgoing triples are not what they were."""
    rows = transaction.rows(
        "SELECT key, source_id, outgoing FROM descriptions WHERE key IN :keys", keys=[key for key, _ in fetched]
    )
    before = {(key, source_id): outgoing for key, source_id, outgoing in rows}
    after = [
        (*place, each.iri, fetched_at, each.truncated, pack(each.outgoing), pack(each.incoming))
        for place, each in sorted(fetched.items())
    ]
    transaction.insert(
        "descriptions",
        "key, source_id, iri, fetched_at, truncated, outgoing, incoming",
        after,
        """ON CONFLICT (key, source_id) DO UPDATE SET fetched_at = excluded.fetched_at,
            truncated = excluded.truncated, outgoing = excluded.outgoing, incoming = excluded.incoming
        WHERE excluded.fetched_at >= descriptions.fetched_at""",
    )
    return {row[0] for row in after if before.get(row[:2]) != row[5]}


def drop_descriptions(transaction: Transaction, keys: Collection[int], source_id: int | None = None) -> list[int]:
    return transaction.column(
        "DELETE FROM descriptions WHERE key IN :keys AND source_id = COALESCE(:id, source_id) RETURNING key",
        keys=keys,
        id=source_id,
    )


def drop_remote_source(transaction: Transaction, source_id: int) -> None:
    transaction.execute("DELETE FROM descriptions WHERE source_id = :id", id=source_id)
    expire_neighbours(transaction)


def neighbours(transaction: Transaction, keys: Collection[int]) -> list[Row]:
    """Rows of IRI, outgoing, and age in seconds."""
    return transaction.rows(
        "SELECT iri, outgoing, :now - fetched_at FROM neighbours WHERE key IN :keys", keys=keys, now=transaction.now
    )


def store_neighbours(transaction: Transaction, briefs: Mapping[str, Links]) -> None:
    now = transaction.now
    transaction.insert(
        "neighbours",
        "key, iri, outgoing, fetched_at",
        sorted([(key_of(iri), iri, pack(brief), now) for iri, brief in briefs.items()]),
        "ON CONFLICT (key) DO UPDATE SET outgoing = excluded.outgoing, fetched_at = excluded.fetched_at",
    )


def drop_neighbours(transaction: Transaction, keys: Collection[int]) -> None:
    transaction.execute("DELETE FROM neighbours WHERE key IN :keys", keys=keys)


def expire_neighbours(transaction: Transaction) -> None:
    transaction.execute("UPDATE neighbours SET fetched_at = 0")


def iris_of(transaction: Transaction, keys: Collection[int]) -> dict[int, str]:
    rows = transaction.rows(
        "SELECT key, iri FROM neighbours WHERE key IN :keys UNION SELECT key, iri FROM file_parts WHERE key IN :keys",
        keys=keys,
    )
    return dict(rows)


def all_outgoing(transaction: Transaction, graph: str) -> list[Row]:
    """Rows of IRI and outgoing, for a whole graph."""
    fetched = " UNION ALL SELECT iri, outgoing FROM descriptions WHERE outgoing IS NOT NULL" * (graph == SOURCE_GRAPH)
    return transaction.rows(
        f"""SELECT iri, outgoing FROM file_parts WHERE outgoing IS NOT NULL
            AND source_id IN (SELECT id FROM sources WHERE visible AND graph = :graph){fetched}""",
        graph=graph,
    )


def count_fetched(transaction: Transaction) -> int:
    return int(transaction.value("SELECT count(DISTINCT key) FROM descriptions"))
