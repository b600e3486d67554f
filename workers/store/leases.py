"""Named things that one holder has at a time, until it lets go or stops renewing."""

from collections.abc import Collection

from workers.store.transaction import Transaction

LEARNER = "learner"
INDEXER = "indexer"
LOADER = "loader"
FOLLOWER = "follower "
WORKER = "worker "
FIRST_FETCH = "first fetch "
"""Held by a command that wants its whole input fetched before the first model is fitted."""


def acquire(transaction: Transaction, name: str, holder: str, seconds: float) -> bool:
    taken = transaction.value(
        """INSERT INTO leases (name, holder, ends_at) VALUES (:name, :holder, :ends)
        ON CONFLICT (name) DO UPDATE SET holder = :holder, ends_at = :ends
            WHERE leases.ends_at < :now OR leases.holder = :holder
        RETURNING holder""",
        name=name,
        holder=holder,
        now=transaction.now,
        ends=transaction.now + seconds,
    )
    return taken is not None


def renew(transaction: Transaction, holder: str, seconds: float) -> None:
    ends = transaction.now + seconds
    transaction.execute("UPDATE leases SET ends_at = :ends WHERE holder = :holder", holder=holder, ends=ends)


def release(transaction: Transaction, holders: Collection[str]) -> None:
    transaction.execute("DELETE FROM leases WHERE holder IN :holders", holders=holders)


def live(transaction: Transaction, prefix: str) -> list[str]:
    names = transaction.column("SELECT name FROM leases WHERE ends_at >= :now", now=transaction.now)
    return sorted(name for name in names if name.startswith(prefix))


def prune(transaction: Transaction) -> None:
    transaction.execute("DELETE FROM leases WHERE ends_at < :before", before=transaction.now - 3600)
