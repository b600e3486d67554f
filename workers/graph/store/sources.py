"""The files and endpoints that make up each graph."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, select

from workers.db import tables
from workers.db.expressions import among
from workers.db.tables import changeset_triples, changesets, file_parts, sources
from workers.db.transaction import Transaction

SOURCE_GRAPH = "source"
"""The graph whose entities are enriched."""
REFERENCE_GRAPH = "reference"
"""The knowledge base that they are matched to, and that text is linked to."""
INPUT_PREFIX = "input "
"""With a path after it, the name of a graph that was given to `match` or `align`."""
FILE = "file"
_SWEPT_AT_A_TIME = 20_000


class Source(NamedTuple):
    """A row of `sources`. The changesets of a followed folder are a file source with no hash."""

    id: int
    kind: str
    location: str
    origin: str | None = None
    content_hash: str | None = None
    signature: str | None = None
    checked_at: float = 0.0
    triples: int = 0
    encoding: str = "utf-8"

    @property
    def is_remote(self) -> bool:
        return self.kind != FILE


LINKED_DATA = Source(0, "linked-data", "linked-data")
"""Stands in where no source is named: each URI is then dereferenced."""

_OF_GRAPH = (
    select(*sources.c[Source._fields])
    .where(sources.c.visible, sources.c.graph == bindparam("graph"))
    .order_by(sources.c.id)
)


def of_graph(transaction: Transaction, graph: str = SOURCE_GRAPH) -> list[Source]:
    return list(map(Source._make, transaction.rows(_OF_GRAPH, graph=graph)))


def graphs(transaction: Transaction) -> list[str]:
    """Return the names of the graphs that have a source."""
    return sorted(transaction.column(select(sources.c.graph).where(sources.c.visible).distinct()))


def linked_graph(transaction: Transaction) -> str:
    """Return the name of the graph that text is linked to."""
    has_reference = transaction.rows(_OF_GRAPH.limit(1), graph=REFERENCE_GRAPH)
    return REFERENCE_GRAPH if has_reference else SOURCE_GRAPH


def followed_locations(transaction: Transaction) -> list[str]:
    """Return the URLs and folders of all feeds that have been followed."""
    return transaction.column(select(tables.feeds.c.name))


def find(transaction: Transaction, location: str) -> Source | None:
    """Return the source graph's source at `location`."""
    rows = transaction.rows(_OF_GRAPH.where(sources.c.location == location), graph=SOURCE_GRAPH)
    return Source._make(rows[0]) if rows else None


def add(transaction: Transaction, graph: str, source: Source, *, visible: bool) -> Source:
    """Store a source, and return it with its id. Readers do not see the triples of one that is not visible."""
    values = source._asdict() | {"graph": graph, "visible": visible, "checked_at": transaction.now}
    del values["id"]
    return source._replace(id=transaction.value(sources.insert().values(values).returning(sources.c.id)))


def add_triples(transaction: Transaction, source_id: int, count: int) -> None:
    """Add to the number of triples that a source is known to have."""
    values = {"triples": sources.c.triples + count, "checked_at": transaction.now}
    transaction.execute(sources.update().where(sources.c.id == source_id).values(values))


def confirm(transaction: Transaction, unchanged: Sequence[Source]) -> None:
    """Record that these files hold what was loaded, with their present origins and signatures."""
    for source in unchanged:
        values = {"origin": source.origin, "signature": source.signature, "checked_at": transaction.now}
        transaction.execute(sources.update().where(sources.c.id == source.id), **values)


def set_visible(transaction: Transaction, source_ids: Collection[int], visible: bool) -> None:
    transaction.execute(sources.update().where(among(sources.c.id, source_ids)).values(visible=visible))


def sweep(transaction: Transaction) -> bool:
    """Delete some of what invisible sources have left behind, and return whether there may be more."""
    invisible = transaction.column(select(sources.c.id).where(~sources.c.visible))
    if not invisible:
        return False
    some_parts = select(file_parts.c.id).where(among(file_parts.c.source_id, invisible)).limit(_SWEPT_AT_A_TIME)
    if transaction.execute(file_parts.delete().where(file_parts.c.id.in_(some_parts))).rowcount:
        return True
    their_changesets = changesets.delete().where(among(changesets.c.source_id, invisible)).returning(changesets.c.id)
    if changeset_ids := transaction.column(their_changesets):
        transaction.execute(changeset_triples.delete().where(among(changeset_triples.c.changeset_id, changeset_ids)))
    transaction.execute(sources.delete().where(among(sources.c.id, invisible)))
    return False
