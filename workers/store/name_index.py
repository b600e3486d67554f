"""The stored names and entries of the knowledge base, and the nodes that they have yet to take in."""

from collections.abc import Collection, Sequence

from models.graph.terms import key_of
from workers.inputs.uris import named, spellings
from workers.store.transaction import Row, Transaction

FROM_USER = 0
NameRow = tuple[int, int, int, float, int]


def restart(transaction: Transaction, stamp: str) -> None:
    transaction.execute(
        "UPDATE state SET index_stamp = :stamp, index_version = index_version + 1, word_counts = NULL", stamp=stamp
    )
    transaction.execute(f"DELETE FROM names WHERE origin <> {FROM_USER}")
    transaction.execute("DELETE FROM entries")
    transaction.execute("DELETE FROM index_changes")
    transaction.execute("INSERT INTO index_changes (key) SELECT key FROM file_parts UNION SELECT key FROM descriptions")


def note_sources(transaction: Transaction, source_ids: Collection[int]) -> None:
    if transaction.value("SELECT index_stamp FROM state"):
        transaction.execute(
            """INSERT INTO index_changes (key) SELECT key FROM file_parts WHERE source_id IN :ids
            UNION SELECT key FROM descriptions WHERE source_id IN :ids""",
            ids=source_ids,
        )


def changes(transaction: Transaction, limit: int) -> dict[int, int]:
    return dict(transaction.rows("SELECT id, key FROM index_changes ORDER BY id LIMIT :limit", limit=limit))


def count(transaction: Transaction, table: str, most: int = 2**62) -> int:
    return int(transaction.value(f"SELECT count(*) FROM (SELECT 1 FROM {table} LIMIT :most) AS counted", most=most))


def word_counts(transaction: Transaction) -> bytes | None:
    counts: bytes | None = transaction.value("SELECT word_counts FROM state")
    return counts


def replace(
    transaction: Transaction,
    changed: dict[int, int],
    entries: Sequence[tuple[int, str, bytes]],
    names: Sequence[NameRow],
    counts: bytes,
) -> None:
    transaction.execute("UPDATE state SET index_version = index_version + 1, word_counts = :counts", counts=counts)
    transaction.execute("DELETE FROM entries WHERE key IN :keys", keys=changed.values())
    transaction.execute("DELETE FROM names WHERE origin IN :keys", keys=changed.values())
    transaction.insert("entries", "key, search_words, data", entries)
    transaction.insert("names", "key, entity, kind, weight, origin", names)
    transaction.execute("DELETE FROM index_changes WHERE id IN :ids", ids=changed)


def replace_priors(transaction: Transaction, names: Sequence[NameRow]) -> None:
    transaction.execute("UPDATE state SET index_version = index_version + 1")
    transaction.execute(f"DELETE FROM names WHERE origin = {FROM_USER}")
    transaction.insert("names", "key, entity, kind, weight, origin", names)


def names(transaction: Transaction, keys: Collection[int]) -> list[Row]:
    return transaction.rows("SELECT key, entity, kind, weight FROM names WHERE key IN :keys", keys=keys)


def entries(transaction: Transaction, keys: Collection[int]) -> list[Row]:
    return transaction.rows("SELECT key, data FROM entries WHERE key IN :keys", keys=keys)


def titles_from(transaction: Transaction, start: str, limit: int, backwards: bool = False) -> dict[int, str]:
    """The entries whose titles come next to `start` in the alphabet."""
    side = "< :start ORDER BY search_words DESC" if backwards else ">= :start ORDER BY search_words"
    query = f"SELECT key, search_words FROM entries WHERE search_words {side} LIMIT :limit"
    return dict(transaction.rows(query, start=start, limit=limit))


def sample(transaction: Transaction, size: int) -> list[int]:
    """Keys are hashes, so the first are as good as any."""
    return transaction.column("SELECT key FROM entries ORDER BY key LIMIT :size", size=size)


def identify(transaction: Transaction, typed: str) -> str:
    """The IRI for what was typed, as the knowledge base spells it if it has it."""
    iris = spellings(typed)
    known = transaction.column("SELECT key FROM entries WHERE key IN :keys", keys=map(key_of, iris))
    return next((iri for iri in iris if key_of(iri) in known), named(typed).uri)


def titles_with(transaction: Transaction, start: str, limit: int) -> list[int]:
    query = "SELECT key FROM entries WHERE search_words LIKE :pattern LIMIT :limit"
    return transaction.column(query, pattern=f"% {start}%", limit=limit)
