"""Model versions, each entity's share in them, and the changes that the next one must take in.

A version is written in many small transactions and appears in one, so learning blocks nobody.
"""

from collections.abc import Collection, Sequence
from importlib.metadata import version as package_version
from typing import NamedTuple

from workers.store import state
from workers.store.transaction import Transaction

KEPT_VERSIONS = 2


class Version(NamedTuple):
    id: int
    fingerprint: str
    entities: int
    base_id: int
    published_at: float


def newest(transaction: Transaction) -> Version | None:
    rows = transaction.rows(
        f"SELECT {', '.join(Version._fields)} FROM model_versions "
        "WHERE published_at IS NOT NULL ORDER BY id DESC LIMIT 1"
    )
    return Version._make(rows[0]) if rows else None


def has_model(transaction: Transaction) -> bool:
    """Whether the newest version serves the current recipe."""
    version = newest(transaction)
    return version is not None and version.fingerprint == state.read(transaction).recipe().fingerprint()


def begin(transaction: Transaction, fingerprint: str) -> int:
    """Start a version, after clearing away what a learner that died left behind."""
    if abandoned := transaction.column("DELETE FROM model_versions WHERE published_at IS NULL RETURNING id"):
        for table in ("shares", "model_chunks"):
            transaction.execute(f"DELETE FROM {table} WHERE version_id IN :ids", ids=abandoned)
    return int(
        transaction.value(
            "INSERT INTO model_versions (fingerprint, made_by) VALUES (:fingerprint, :made_by) RETURNING id",
            fingerprint=fingerprint,
            made_by=f"kgbrief {package_version('kgbrief')}",
        )
    )


def is_under_way(transaction: Transaction, version_id: int) -> bool:
    """False once another learner has taken over. If true, it stays so until the transaction ends."""
    return bool(transaction.value("SELECT 1 FROM model_versions WHERE id = :id FOR UPDATE", id=version_id))


def publish(transaction: Transaction, version_id: int, base_id: int, entities: int, changes: Collection[int]) -> None:
    transaction.execute(
        "UPDATE model_versions SET published_at = :now, base_id = :base, entities = :entities WHERE id = :id",
        id=version_id,
        base=base_id,
        entities=entities,
        now=transaction.now,
    )
    transaction.execute("DELETE FROM changes WHERE id IN :ids", ids=changes)
    transaction.execute(
        """DELETE FROM model_chunks WHERE version_id < (SELECT min(id) FROM (
            SELECT id FROM model_versions ORDER BY id DESC LIMIT :kept) AS kept)""",
        kept=KEPT_VERSIONS,
    )


def add_chunk(transaction: Transaction, version_id: int, name: str, position: int, data: bytes) -> None:
    transaction.insert("model_chunks", "version_id, name, position, data", [(version_id, name, position, data)])


def chunks(transaction: Transaction, version_id: int) -> dict[str, bytes]:
    """Empty if newer versions have pushed this one out."""
    pieces: dict[str, list[bytes]] = {}
    query = "SELECT name, data FROM model_chunks WHERE version_id = :id ORDER BY name, position"
    for name, data in transaction.rows(query, id=version_id):
        pieces.setdefault(name, []).append(data)
    return {name: b"".join(each) for name, each in pieces.items()}


def add_shares(transaction: Transaction, shares: Sequence[tuple[int, int, bytes | None]]) -> None:
    transaction.insert("shares", "version_id, key, data", shares)


def shares(transaction: Transaction, version: Version, keys: Collection[int] | None = None) -> dict[int, bytes]:
    """What each entity, or each of these, contributes to `version`."""
    latest = dict(
        transaction.rows(
            f"""SELECT key, data FROM shares WHERE version_id IN :ids {"" if keys is None else "AND key IN :keys"}
            ORDER BY version_id""",
            keys=keys,
            ids=range(version.base_id, version.id + 1),
        )
    )
    return {key: data for key, data in latest.items() if data is not None}


def drop_replaced_shares(transaction: Transaction, keys: Collection[int], version: Version) -> None:
    transaction.execute(
        "DELETE FROM shares WHERE version_id IN :ids AND key IN :keys AND (version_id < :id OR data IS NULL)",
        ids=range(version.base_id, version.id + 1),
        keys=keys,
        id=version.id,
    )


def drop_void_shares(transaction: Transaction, base_id: int) -> bool:
    """Delete some of the shares from before a whole fit, and tell whether there may be more."""
    deleted = transaction.execute(
        """DELETE FROM shares WHERE (version_id, key) IN (
            SELECT version_id, key FROM shares WHERE version_id < :base LIMIT 20000)""",
        base=base_id,
    )
    return deleted.rowcount > 0


def note_changes(transaction: Transaction, keys: Collection[int]) -> None:
    """Tell the learner, and the name index if there is one."""
    has_index = keys and transaction.value("SELECT index_stamp FROM state")
    for table in ("changes", "index_changes") if has_index else ("changes",):
        transaction.insert(table, "key", [(key,) for key in keys])


def changes(transaction: Transaction) -> dict[int, int]:
    """The changed entity's key, for each change's id."""
    return dict(transaction.rows("SELECT id, key FROM changes"))


def count_changes(transaction: Transaction) -> int:
    return int(transaction.value("SELECT count(*) FROM changes"))
