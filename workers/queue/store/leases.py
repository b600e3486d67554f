"""Named leases: roles and seats that one owner has at a time, until it lets go or stops renewing."""

from collections.abc import Collection

from sqlalchemy import bindparam, or_, select

from workers.db.bulk import BulkInsert
from workers.db.expressions import among
from workers.db.tables import leases
from workers.db.transaction import Transaction

LEARNER = "learner"
INDEXER = "indexer"
LOADER = "loader"
# Any number of processes hold these at once, each with its own name after the prefix.
FOLLOWER = "follower "
WORKER = "worker "
FIRST_FETCH = "first fetch "
"""Held by a command that wants its whole input fetched before the first model is fitted."""

_EXPIRED_KEPT_SECONDS = 3600
_LIVE = select(leases.c.name).where(leases.c.ends_at >= bindparam("now"))
_add = BulkInsert(leases, ("name", "owner", "ends_at"), unique=["name"])


def acquire(transaction: Transaction, name: str, owner: str, seconds: float) -> bool:
    """Take the lease if it is free, expired or already this owner's. Returns whether that worked."""
    ends_at = transaction.now + seconds
    _add(transaction, [(name, owner, ends_at)])
    is_available = or_(leases.c.ends_at < transaction.now, leases.c.owner == owner)
    take = leases.update().where(leases.c.name == name, is_available).values(owner=owner, ends_at=ends_at)
    return transaction.execute(take).rowcount > 0


def confirm(transaction: Transaction, name: str, owner: str, seconds: float) -> bool:
    """Return whether nobody has taken the lease from `owner`. If so, nobody can until the commit."""
    extend = leases.update().where(leases.c.name == name, leases.c.owner == owner)
    return transaction.execute(extend.values(ends_at=transaction.now + seconds)).rowcount > 0


def renew(transaction: Transaction, owner: str, seconds: float) -> None:
    """Extend the leases of `owner`, except one that its own transaction has just confirmed."""
    unlocked = select(leases.c.name).where(leases.c.owner == owner).with_for_update(skip_locked=True)
    transaction.execute(leases.update().where(leases.c.name.in_(unlocked)).values(ends_at=transaction.now + seconds))


def release(transaction: Transaction, owners: Collection[str]) -> None:
    transaction.execute(leases.delete().where(among(leases.c.owner, owners)))


def live(transaction: Transaction, prefix: str) -> list[str]:
    """Return the names of the unexpired leases that start with `prefix`."""
    return sorted(name for name in transaction.column(_LIVE, now=transaction.now) if name.startswith(prefix))


def prune(transaction: Transaction) -> None:
    transaction.execute(leases.delete().where(leases.c.ends_at < transaction.now - _EXPIRED_KEPT_SECONDS))
