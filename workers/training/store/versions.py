"""Model versions, each entity's share in them, and the changes that the next one must take in.

A version is written in many small transactions and appears in one, so learning blocks nobody.
"""

from collections.abc import Collection
from importlib.metadata import version as package_version
from typing import NamedTuple

from sqlalchemy import func, or_, select, tuple_

from workers.config.store import read_recipe
from workers.db.bulk import BulkInsert
from workers.db.expressions import among
from workers.db.tables import changes, model_chunks, model_versions, shares
from workers.db.transaction import Transaction

KEPT_VERSIONS = 2
_DELETED_AT_A_TIME = 20_000


class Version(NamedTuple):
    """A published model version. The fields are columns of `model_versions`."""

    id: int
    fingerprint: str
    entities: int
    base_id: int
    published_at: float


_NEWEST = (
    select(*model_versions.c[Version._fields])
    .where(model_versions.c.published_at.is_not(None))
    .order_by(model_versions.c.id.desc())
    .limit(1)
)
_COUNT_CHANGES = select(func.count()).select_from(changes)
_add_changes = BulkInsert(changes, ("key",))

add_chunks = BulkInsert(model_chunks, ("version_id", "name", "position", "data"))
add_shares = BulkInsert(shares, ("version_id", "key", "data"))


def newest(transaction: Transaction) -> Version | None:
    rows = transaction.rows(_NEWEST)
    return Version._make(rows[0]) if rows else None


def has_model(transaction: Transaction) -> bool:
    """Whether the newest version serves the current recipe."""
    version = newest(transaction)
    return version is not None and version.fingerprint == read_recipe(transaction).fingerprint()


def begin(transaction: Transaction, fingerprint: str) -> int:
    """Start a version and return its id, after clearing away what a learner that died has left."""
    unpublished = model_versions.delete().where(model_versions.c.published_at.is_(None))
    if abandoned := transaction.column(unpublished.returning(model_versions.c.id)):
        for table in (shares, model_chunks):
            transaction.execute(table.delete().where(among(table.c.version_id, abandoned)))
    row = {"fingerprint": fingerprint, "made_by": f"kgbrief {package_version('kgbrief')}"}
    return int(transaction.value(model_versions.insert().values(row).returning(model_versions.c.id)))


def publish(transaction: Transaction, version_id: int, base_id: int, entities: int, learned: Collection[int]) -> None:
    """Make a version the newest. `learned` are the ids of the changes that it has taken in."""
    values = {"published_at": transaction.now, "base_id": base_id, "entities": entities}
    transaction.execute(model_versions.update().where(model_versions.c.id == version_id).values(values))
    transaction.execute(changes.delete().where(among(changes.c.id, learned)))
    kept = transaction.column(select(model_versions.c.id).order_by(model_versions.c.id.desc()).limit(KEPT_VERSIONS))
    transaction.execute(model_chunks.delete().where(model_chunks.c.version_id < min(kept)))


def read_parts(transaction: Transaction, version_id: int) -> dict[str, bytes]:
    """Return the stored parts of a version by name. There are none once newer versions have pushed it out."""
    chunks: dict[str, list[bytes]] = {}
    query = select(model_chunks.c.name, model_chunks.c.data).where(model_chunks.c.version_id == version_id)
    for name, data in transaction.rows(query.order_by(model_chunks.c.name, model_chunks.c.position)):
        chunks.setdefault(name, []).append(data)
    return {name: b"".join(its_chunks) for name, its_chunks in chunks.items()}


def read_shares(transaction: Transaction, version: Version, keys: Collection[int] | None = None) -> dict[int, bytes]:
    """Return what each entity, or each of these, contributes to `version`."""
    query = select(shares.c.key, shares.c.data).where(among(shares.c.version_id, _lineage(version)))
    if keys is not None:
        query = query.where(among(shares.c.key, keys))
    latest = dict(transaction.rows(query.order_by(shares.c.version_id)))
    return {key: data for key, data in latest.items() if data is not None}


def drop_replaced_shares(transaction: Transaction, keys: Collection[int], version: Version) -> None:
    """Delete what these entities contributed before `version`."""
    is_replaced = or_(shares.c.version_id < version.id, shares.c.data.is_(None))
    theirs = among(shares.c.version_id, _lineage(version)), among(shares.c.key, keys)
    transaction.execute(shares.delete().where(*theirs, is_replaced))


def drop_void_shares(transaction: Transaction, base_id: int) -> bool:
    """Delete some of the shares from before a whole fit, and return whether there may be more."""
    primary_key = shares.c.version_id, shares.c.key
    some = select(*primary_key).where(shares.c.version_id < base_id).limit(_DELETED_AT_A_TIME)
    return transaction.execute(shares.delete().where(tuple_(*primary_key).in_(some))).rowcount > 0


def _lineage(version: Version) -> range:
    # Listed, and not given as bounds, so that the primary key serves the search by entity too.
    return range(version.base_id, version.id + 1)


def add_changes(transaction: Transaction, keys: Collection[int]) -> None:
    _add_changes(transaction, [(key,) for key in keys])


def read_changes(transaction: Transaction) -> dict[int, int]:
    """Return the changed node's key for each change's id."""
    return dict(transaction.rows(select(changes.c.id, changes.c.key)))


def count_changes(transaction: Transaction) -> int:
    return int(transaction.value(_COUNT_CHANGES))
