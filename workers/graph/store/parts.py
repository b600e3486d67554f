"""The triples of files, grouped by node into parts."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, exists, null, select, union

from api_client.iris import plain_spelling
from models.graph.description import Links, merge_by_node, sort_links
from models.graph.terms import key_of
from workers.db.bulk import BulkInsert
from workers.db.expressions import among, among_parameter
from workers.db.packing import pack_links, unpack_links
from workers.db.tables import file_parts, sources
from workers.db.transaction import Transaction
from workers.graph.store.sources import SOURCE_GRAPH


class Part(NamedTuple):
    """Some of the triples that one source has for one node."""

    iri: str
    source_id: int
    outgoing: Links
    incoming: Links
    removes: bool = False
    """These triples were removed by changesets, from whichever file has them."""


class PartRow(NamedTuple):
    """A part as it is stored."""

    key: int
    plain_key: int | None
    source_id: int
    iri: str
    outgoing: bytes | None
    incoming: bytes | None
    removes: int


_parts = file_parts.c
_IS_VISIBLE = exists().where(sources.c.id == _parts.source_id, sources.c.visible, sources.c.graph == bindparam("graph"))
_HAS_OUTGOING = _parts.outgoing.is_not(None)
_WITH_KEYS = among_parameter(_parts.key, "keys")
_BOTH_SIDES = select(*_parts[Part._fields])
_OUTGOING_SIDE = select(_parts.iri, _parts.source_id, _parts.outgoing, null(), _parts.removes).where(_HAS_OUTGOING)
_READ_BOTH_SIDES = _BOTH_SIDES.where(_WITH_KEYS, _IS_VISIBLE)
_READ_OUTGOING_SIDE = _OUTGOING_SIDE.where(_WITH_KEYS, _IS_VISIBLE)
_READ_INCOMING_SIDE = select(_parts.iri, _parts.source_id, null(), _parts.incoming, _parts.removes).where(
    _WITH_KEYS, _IS_VISIBLE
)

add = BulkInsert(file_parts, PartRow._fields)


def to_row(part: Part) -> PartRow:
    iri, source_id, outgoing, incoming, removes = part
    plain = plain_spelling(iri)
    plain_key = key_of(plain) if plain != iri or "%" in iri else None
    packed_outgoing = pack_links(sort_links(outgoing)) if outgoing else None
    packed_incoming = pack_links(sort_links(incoming)) if incoming else None
    return PartRow(key_of(iri), plain_key, source_id, iri, packed_outgoing, packed_incoming, int(removes))


def to_rows(source_id: int, outgoing: Mapping[str, Links], incoming: Mapping[str, Links]) -> Iterator[PartRow]:
    """Yield a row for each node of a chunk."""
    for iri in {**outgoing, **incoming}:
        yield to_row(Part(iri, source_id, outgoing.get(iri, {}), incoming.get(iri, {})))


def _unpack(rows: Iterable[Any]) -> list[Part]:
    return [
        Part(iri, source_id, unpack_links(outgoing), unpack_links(incoming), removes)
        for iri, source_id, outgoing, incoming, removes in rows
    ]


def apply_removals(parts: list[Part]) -> list[Part]:
    """Subtract the parts that remove triples from the others, and return what is left."""
    removals: dict[str, list[Part]] = {}
    for part in parts:
        if part.removes:
            removals.setdefault(part.iri, []).append(part)
    if not removals:
        return parts
    remaining = []
    for part in parts:
        if part.removes:
            continue
        outgoing, incoming = part.outgoing, part.incoming
        for removal in removals.get(part.iri, ()):
            outgoing, incoming = subtract(outgoing, removal.outgoing), subtract(incoming, removal.incoming)
        if outgoing or incoming:
            remaining.append(part._replace(outgoing=outgoing, incoming=incoming))
    return remaining


def subtract(links: Links, unwanted: Links) -> Links:
    """Return the triples of `links` that `unwanted` lacks."""
    remaining = dict(links)
    for predicate in links.keys() & unwanted.keys():
        unwanted_terms = set(unwanted[predicate])
        remaining[predicate] = [term for term in links[predicate] if term not in unwanted_terms]
        if not remaining[predicate]:
            del remaining[predicate]
    return remaining


def read(transaction: Transaction, keys: Collection[int], with_incoming: bool, graph: str = SOURCE_GRAPH) -> list[Part]:
    """Return what a graph's files say of these nodes, without what changesets have removed."""
    query = _READ_BOTH_SIDES if with_incoming else _READ_OUTGOING_SIDE
    return apply_removals(_unpack(transaction.rows(query, keys=keys, graph=graph)))


def read_outgoing(transaction: Transaction, iris: Collection[str], graph: str) -> dict[str, Links]:
    """Return the outgoing triples of those of these nodes that have any."""
    return merge_by_node((part.iri, part.outgoing) for part in read(transaction, list(map(key_of, iris)), False, graph))


def read_incoming(transaction: Transaction, iris: Collection[str], graph: str) -> dict[str, Links]:
    """Return the incoming triples of those of these nodes that have any."""
    rows = transaction.rows(_READ_INCOMING_SIDE, keys=list(map(key_of, iris)), graph=graph)
    return merge_by_node((part.iri, part.incoming) for part in apply_removals(_unpack(rows)))


def read_all_outgoing(transaction: Transaction, graph: str) -> list[Part]:
    """Return the outgoing triples of a whole graph's files."""
    its_sources = select(sources.c.id).where(sources.c.visible, sources.c.graph == graph)
    return apply_removals(_unpack(transaction.rows(_OUTGOING_SIDE.where(_parts.source_id.in_(its_sources)))))


def read_of_sources(transaction: Transaction, keys: Collection[int], source_ids: Collection[int]) -> list[Part]:
    """Return these sources' parts for these nodes as they are stored, whether the sources are visible or not."""
    # Adding 0 keeps the planner from the index on sources, which would have it read whole files.
    query = _BOTH_SIDES.where(_WITH_KEYS, among(_parts.source_id + 0, source_ids))
    return _unpack(transaction.rows(query, keys=keys))


def read_by_id(transaction: Transaction, keys: Collection[int]) -> dict[int, Part]:
    """Return the source graph's parts for these nodes as they are stored, by their ids."""
    rows = transaction.rows(_READ_BOTH_SIDES.add_columns(_parts.id), keys=keys, graph=SOURCE_GRAPH)
    return dict(zip((row[-1] for row in rows), _unpack(row[:-1] for row in rows), strict=True))


def remove(transaction: Transaction, part_ids: Collection[int]) -> None:
    transaction.execute(file_parts.delete().where(among(_parts.id, part_ids)))


def subjects_of_sources(transaction: Transaction, source_ids: Collection[int]) -> list[str]:
    return transaction.column(select(_parts.iri).where(_HAS_OUTGOING, among(_parts.source_id, source_ids)))


def keys_of_sources(transaction: Transaction, source_ids: Collection[int], limit: int) -> list[int]:
    return transaction.column(select(_parts.key).where(among(_parts.source_id, source_ids)).distinct().limit(limit))


def graphs_with(transaction: Transaction, keys: Collection[int]) -> set[str]:
    """Return the graphs whose files mention any of these nodes."""
    source_ids = transaction.column(select(_parts.source_id).where(_WITH_KEYS).distinct(), keys=keys)
    return set(transaction.column(select(sources.c.graph).where(sources.c.visible, among(sources.c.id, source_ids))))


def spellings(transaction: Transaction, iris: Iterable[str]) -> dict[str, str]:
    """For the plain spelling of each IRI, return how the files spell it: as a subject, if they have one."""
    spelled = select(_HAS_OUTGOING, _parts.iri).where(_IS_VISIBLE, ~_parts.removes)
    by_plain_key = spelled.where(_parts.plain_key.is_not(None), among_parameter(_parts.plain_key, "keys"))
    keys = [key_of(plain_spelling(iri)) for iri in iris]
    rows = transaction.rows(union(spelled.where(_WITH_KEYS), by_plain_key), keys=keys, graph=SOURCE_GRAPH)
    return {plain_spelling(iri): iri for _, iri in sorted(rows)}


def next_keys(transaction: Transaction, after: int, limit: int) -> list[int]:
    """Return, in order, the next keys of nodes that any file mentions."""
    return transaction.column(select(_parts.key).where(_parts.key > after).distinct().order_by(_parts.key).limit(limit))


def iris_of(transaction: Transaction, keys: Sequence[int]) -> dict[int, str]:
    return dict(transaction.rows(select(_parts.key, _parts.iri).where(_WITH_KEYS), keys=keys))


def first_subjects(transaction: Transaction, graph: str, limit: int) -> list[str]:
    """Return the IRIs with the lowest keys among those that a graph's files describe."""
    is_named = ~_parts.iri.startswith("_:", autoescape=True)
    query = select(_parts.key, _parts.iri).where(_HAS_OUTGOING, _IS_VISIBLE, is_named, ~_parts.removes)
    has_files = transaction.rows(select(sources.c.id).where(sources.c.visible, sources.c.graph == graph).limit(1))
    subjects: dict[str, None] = {}
    page = transaction.rows(query.order_by(_parts.key).limit(limit), graph=graph) if has_files else []
    while page and len(subjects) < limit:  # a node may have several parts
        subjects |= dict.fromkeys(iri for _, iri in page)
        following = query.where(_parts.key > page[-1][0]).order_by(_parts.key).limit(limit)
        page = transaction.rows(following, graph=graph) if len(page) == limit and len(subjects) < limit else []
    return list(subjects)[:limit]
