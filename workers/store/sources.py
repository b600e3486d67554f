"""The files and endpoints that make up a graph."""

from collections.abc import Collection
from typing import NamedTuple

import orjson

from workers.store.transaction import Transaction

SOURCE_GRAPH, REFERENCE_GRAPH = "source", "reference"


class Source(NamedTuple):
    id: int
    kind: str
    location: str
    content_hash: str | None = None
    triples: int = 0


LINKED_DATA = Source(0, "linked-data", "linked-data")
"""Stands in where no source is named."""
_SELECT = f"SELECT {', '.join(Source._fields)} FROM sources WHERE visible AND graph = :graph"


def of_graph(transaction: Transaction, graph: str = SOURCE_GRAPH) -> list[Source]:
    return list(map(Source._make, transaction.rows(f"{_SELECT} ORDER BY id", graph=graph)))


def find(transaction: Transaction, location: str, graph: str = SOURCE_GRAPH) -> Source | None:
    rows = transaction.rows(f"{_SELECT} AND location = :location", graph=graph, location=location)
    return Source._make(rows[0]) if rows else None


def begin(
    transaction: Transaction, kind: str, location: str, content_hash: str | None = None, graph: str = SOURCE_GRAPH
) -> int:
    """Add a source that readers do not see yet."""
    return int(
        transaction.value(
            """INSERT INTO sources (graph, kind, location, visible, content_hash)
            VALUES (:graph, :kind, :location, false, :hash) RETURNING id""",
            graph=graph,
            kind=kind,
            location=location,
            hash=content_hash,
        )
    )


def publish(transaction: Transaction, source_id: int) -> None:
    transaction.execute("UPDATE sources SET visible = true WHERE id = :id", id=source_id)


def describe(transaction: Transaction, source_id: int, triples: int, predicates: Collection[str]) -> None:
    transaction.execute(
        "UPDATE sources SET triples = :triples, predicates = :predicates WHERE id = :id",
        id=source_id,
        triples=triples,
        predicates=orjson.dumps(sorted(predicates)).decode(),
    )


def extend(transaction: Transaction, source_id: int, triples: int, predicates: Collection[str]) -> None:
    count, listed = transaction.rows("SELECT triples, predicates FROM sources WHERE id = :id", id=source_id)[0]
    describe(transaction, source_id, count + triples, {*orjson.loads(listed), *predicates})


def ensure(transaction: Transaction, kind: str, location: str) -> int:
    if found := find(transaction, location):
        return found.id
    publish(transaction, source_id := begin(transaction, kind, location))
    return source_id


def hide(transaction: Transaction, source_id: int) -> None:
    transaction.execute("UPDATE sources SET visible = false WHERE id = :id", id=source_id)


def predicates(transaction: Transaction) -> set[str]:
    lists = transaction.column(
        "SELECT DISTINCT predicates FROM sources WHERE visible AND graph = :graph", graph=SOURCE_GRAPH
    )
    return {predicate for each in lists for predicate in orjson.loads(each)}


def sweep(transaction: Transaction) -> bool:
    """Delete some of what hidden sources left behind, and tell whether there may be more."""
    source_id = transaction.value("SELECT min(id) FROM sources WHERE NOT visible")
    if source_id is None:
        return False
    deleted = transaction.execute(
        "DELETE FROM file_parts WHERE id IN (SELECT id FROM file_parts WHERE source_id = :id LIMIT 20000)", id=source_id
    )
    if not deleted.rowcount:
        transaction.execute("DELETE FROM sources WHERE id = :id", id=source_id)
    return True


def linked_graph(transaction: Transaction) -> str:
    """The knowledge base that text is linked to."""
    return REFERENCE_GRAPH if of_graph(transaction, REFERENCE_GRAPH) else SOURCE_GRAPH
