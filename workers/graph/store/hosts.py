"""What all workers must agree on about a remote host: whose turn it is, and whether it is paused."""

from sqlalchemy import and_, case, func, select

from workers.db.bulk import BulkInsert
from workers.db.tables import hosts
from workers.db.transaction import Transaction
from workers.queue.retries import HostPause
from workers.queue.store import leases

LONGEST_PAUSE_IN_BACKOFFS = 64
_add = BulkInsert(hosts, ("host",), unique=["host"])
_DOWN = select(*hosts.c["host", "paused_until", "down_since", "cause", "error"]).where(hosts.c.down_since.is_not(None))


def pauses(transaction: Transaction, host: str | None = None) -> list[HostPause]:
    """Return the hosts that have not answered since they were paused, whether or not the pause is over."""
    rows = transaction.rows(_DOWN if host is None else _DOWN.where(hosts.c.host == host))
    return [
        HostPause(name, paused_until - transaction.now, transaction.now - down_since, cause, error)
        for name, paused_until, down_since, cause, error in rows
    ]


def pause(
    transaction: Transaction, host: str, cause: str, error: str, retry_after: float | None, backoff: float
) -> HostPause:
    """Pause `host`, for twice as long as last time. Workers that meet the same outage share one pause."""
    _add(transaction, [(host,)])
    now, is_host = transaction.now, hosts.c.host == host
    until, count = transaction.rows(select(hosts.c.paused_until, hosts.c.pauses).where(is_host).with_for_update())[0]
    if until <= now:
        until = now + backoff * min(2 ** min(count, 30), LONGEST_PAUSE_IN_BACKOFFS)
        count += 1
    has_asked = retry_after is not None or and_(hosts.c.asked_to_wait, hosts.c.paused_until > now)
    values = {
        "paused_until": max(until, now + (retry_after or 0)),
        "pauses": count,
        "down_since": func.coalesce(hosts.c.down_since, now),
        "asked_to_wait": has_asked,
        "cause": cause,
        "error": error,
    }
    transaction.execute(hosts.update().where(is_host).values(values))
    return pauses(transaction, host)[0]


def mark_up(transaction: Transaction, host: str) -> None:
    """Record that a host has answered after its pause."""
    is_over = hosts.c.paused_until <= transaction.now
    transaction.execute(hosts.update().where(hosts.c.host == host, is_over).values(pauses=0, down_since=None))


def lift_pauses(transaction: Transaction) -> None:
    """End the pauses that were kgbrief's own idea."""
    transaction.execute(hosts.update().where(~hosts.c.asked_to_wait).values(paused_until=0, pauses=0, down_since=None))


def take_seat(transaction: Transaction, host: str, seats: int, owner: str, seconds: float) -> bool:
    """Try to become one of the `seats` owners that may talk to `host`, leaving any other host's seat."""
    leases.release(transaction, [owner])
    return any(leases.acquire(transaction, f"host {host} {seat}", owner, seconds) for seat in range(seats))


def reserve_turn(transaction: Transaction, host: str, interval: float) -> float:
    """Book the next moment for a request, and return the seconds until then."""
    _add(transaction, [(host,)])
    now = transaction.now
    turn = case((hosts.c.next_request_at > now, hosts.c.next_request_at), else_=now)
    book = hosts.update().where(hosts.c.host == host).values(next_request_at=turn + interval)
    return float(transaction.value(book.returning(hosts.c.next_request_at))) - interval - now
