"""What all workers must agree on about a remote host: whose turn it is, and whether it is paused."""

from typing import NamedTuple

from workers.store import leases
from workers.store.transaction import Transaction

LONGEST_PAUSE_IN_BACKOFFS = 64


class Pause(NamedTuple):
    host: str
    seconds_left: float
    down_for: float
    cause: str
    error: str


def pauses(transaction: Transaction, host: str | None = None) -> list[Pause]:
    """Hosts that have not answered since they were paused, whether or not the pause is over."""
    rows = transaction.rows(
        f"""SELECT host, paused_until - :now, :now - down_since, cause, error FROM hosts
        WHERE down_since IS NOT NULL {"AND host = :host" if host else ""}""",
        host=host,
        now=transaction.now,
    )
    return list(map(Pause._make, rows))


def pause(
    transaction: Transaction, host: str, cause: str, error: str, retry_after: float | None, backoff: float
) -> Pause:
    """Pause `host`, for twice as long as last time. Workers that meet the same outage share one pause."""
    _ensure(transaction, host)
    until, count = transaction.rows("SELECT paused_until, pauses FROM hosts WHERE host = :host FOR UPDATE", host=host)[
        0
    ]
    if until <= transaction.now:
        until = transaction.now + backoff * min(2 ** min(count, 30), LONGEST_PAUSE_IN_BACKOFFS)
        count += 1
    transaction.execute(
        """UPDATE hosts SET paused_until = :until, pauses = :count, down_since = COALESCE(down_since, :now),
            asked_to_wait = :asked OR (asked_to_wait AND paused_until > :now), cause = :cause, error = :error
        WHERE host = :host""",
        host=host,
        until=max(until, transaction.now + (retry_after or 0)),
        count=count,
        asked=retry_after is not None,
        cause=cause,
        error=error,
        now=transaction.now,
    )
    return pauses(transaction, host)[0]


def mark_up(transaction: Transaction, host: str) -> None:
    transaction.execute(
        "UPDATE hosts SET pauses = 0, down_since = NULL WHERE host = :host AND paused_until <= :now",
        host=host,
        now=transaction.now,
    )


def lift_pauses(transaction: Transaction) -> None:
    """End the pauses that were kgbrief's own idea."""
    transaction.execute("UPDATE hosts SET paused_until = 0, pauses = 0, down_since = NULL WHERE NOT asked_to_wait")


def take_seat(transaction: Transaction, host: str, seats: int, holder: str, seconds: float) -> bool:
    """Become one of the `seats` holders that may talk to `host`, leaving any other host's seat."""
    transaction.execute("DELETE FROM leases WHERE holder = :holder", holder=holder)
    return any(leases.acquire(transaction, f"host {host} {seat}", holder, seconds) for seat in range(seats))


def reserve_turn(transaction: Transaction, host: str, interval: float) -> float:
    """Book the next moment for a request, and return the seconds until then."""
    _ensure(transaction, host)
    following = transaction.value(
        """UPDATE hosts SET next_request_at =
            :interval + CASE WHEN next_request_at > :now THEN next_request_at ELSE :now END
        WHERE host = :host RETURNING next_request_at""",
        host=host,
        interval=interval,
        now=transaction.now,
    )
    return float(following) - interval - transaction.now


def _ensure(transaction: Transaction, host: str) -> None:
    transaction.execute("INSERT INTO hosts (host) VALUES (:host) ON CONFLICT DO NOTHING", host=host)
