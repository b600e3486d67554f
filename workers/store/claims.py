"""Taking jobs under a lease, and giving them back with an outcome."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from workers.store import throughput
from workers.store.jobs import Lane
from workers.store.transaction import Transaction

MAX_CRASHES = 3
_LET_GO = f"holder = NULL, lane = CASE WHEN lane = {Lane.SUSPECT} THEN {Lane.NORMAL} ELSE lane END"


class Job(NamedTuple):
    id: int
    submitted: str
    uri: str
    refetch: bool
    attempts: int
    lane: int
    revision: int | None
    heard_at: float | None
    kind: str = "entity"


class Setback(NamedTuple):
    """An outcome other than done."""

    state: str
    cause: str
    host: str
    error: str
    delay: float = 0.0
    counts: bool = True
    """Whether it uses up an attempt."""


def claim(transaction: Transaction, holder: str, limit: int, lease_seconds: float) -> list[Job]:
    """The jobs at the head of the queue that are of one kind."""
    for lanes, size in ((f"= {Lane.SUSPECT}", 1), (f"BETWEEN {Lane.FRESH} AND {Lane.BACKGROUND}", limit)):
        due = transaction.rows(
            f"""SELECT id, kind FROM jobs WHERE state = 'queued' AND lane {lanes}
            ORDER BY lane, due_at, id LIMIT :size FOR UPDATE SKIP LOCKED""",
            size=size,
        )
        if ids := [job_id for job_id, kind in due if kind == due[0][1]]:
            rows = transaction.rows(
                f"""UPDATE jobs SET state = 'running', holder = :holder, due_at = :ends, again = false
                WHERE id IN :ids RETURNING {", ".join(Job._fields)}""",
                ids=ids,
                holder=holder,
                ends=transaction.now + lease_seconds,
            )
            return sorted(map(Job._make, rows))
    return []


def still_held(transaction: Transaction, holder: str) -> set[int]:
    """The jobs whose lease nobody has taken away. They stay so until the transaction ends."""
    return set(
        transaction.column(
            "SELECT id FROM jobs WHERE state = 'running' AND holder = :holder ORDER BY id FOR UPDATE", holder=holder
        )
    )


def renew(transaction: Transaction, holder: str, lease_seconds: float) -> None:
    transaction.execute(
        """UPDATE jobs SET due_at = :ends WHERE id IN (
            SELECT id FROM jobs WHERE state = 'running' AND holder = :holder FOR UPDATE SKIP LOCKED)""",
        holder=holder,
        ends=transaction.now + lease_seconds,
    )


def rename(transaction: Transaction, uris: dict[int, str]) -> None:
    """Record what jobs resolved to."""
    for job_id, uri in uris.items():
        transaction.execute("UPDATE jobs SET uri = :uri WHERE id = :id", id=job_id, uri=uri)


def finish(transaction: Transaction, ids: Collection[int]) -> None:
    renewed = transaction.column(
        f"""UPDATE jobs SET {_ending("CASE WHEN cause IS NULL THEN 'done' ELSE 'failed' END")}
        WHERE id IN :ids AND renewal RETURNING id""",
        ids=ids,
        now=transaction.now,
    )
    throughput.note(transaction, "done", len(renewed))
    _end(transaction, set(ids).difference(renewed), "done", None, None, None, 0.0, True)


def set_back(transaction: Transaction, ids: Collection[int], setback: Setback) -> None:
    _end(transaction, ids, *setback)


def _ending(state: str) -> str:
    """A job that was asked for again while it ran goes back to the queue."""
    return f"""state = CASE WHEN again THEN 'queued' ELSE {state} END,
        due_at = CASE WHEN again THEN :now END, finished_at = CASE WHEN NOT again THEN :now END, {_LET_GO}"""


def _end(
    transaction: Transaction,
    ids: Collection[int],
    state: str,
    cause: str | None,
    host: str | None,
    error: str | None,
    delay: float,
    counts: bool,
) -> None:
    if not ids:
        return
    outcome = {"state": state, "cause": cause, "host": host, "error": error, "now": transaction.now}
    if state == "waiting":
        moves = f"state = :state, due_at = :now + :delay, attempts = attempts + :used, {_LET_GO}"
    else:
        moves = f"{_ending(':state')}, attempts = CASE WHEN again THEN 0 ELSE attempts + :used END"
    transaction.execute(
        f"UPDATE jobs SET {moves}, renewal = false, cause = :cause, host = :host, error = :error WHERE id IN :ids",
        ids=ids,
        delay=float(delay),
        used=int(counts),
        **outcome,
    )
    if counts:
        throughput.note(transaction, state, len(ids))
        transaction.execute(
            """INSERT INTO attempts (job_id, ended_at, outcome, cause, host, error)
            SELECT id, :now, :state, :cause, :host, :error FROM jobs WHERE id IN :ids""",
            ids=ids,
            **outcome,
        )


def hold(transaction: Transaction, ids: Collection[int]) -> None:
    """Set fetched jobs aside until there is a model."""
    transaction.execute(
        f"""UPDATE jobs SET state = 'queued', holder = NULL, due_at = :now, refetch = again AND refetch,
            lane = {Lane.HELD} WHERE id IN :ids""",
        ids=ids,
        now=transaction.now,
    )


def give_back(transaction: Transaction, holder: str, as_suspects: bool = False) -> None:
    """Return whatever `holder` has not ended to the back of the queue, at no cost."""
    transaction.execute(
        f"""UPDATE jobs SET state = 'queued', holder = NULL, due_at = :now,
            lane = {Lane.SUSPECT if as_suspects else "lane"}
        WHERE state = 'running' AND holder = :holder""",
        holder=holder,
        now=transaction.now,
    )


def recover(transaction: Transaction, dead_holders: Sequence[str] = ()) -> None:
    """Queue the jobs whose wait is over, and those whose worker is gone.

    Only a crash while running alone counts against a job.
    """
    transaction.execute(
        """UPDATE jobs SET state = 'queued' WHERE id IN (SELECT id FROM jobs
            WHERE state = 'waiting' AND due_at <= :now FOR UPDATE SKIP LOCKED)""",
        now=transaction.now,
    )
    crashed = transaction.rows(
        f"""UPDATE jobs SET state = 'queued', holder = NULL, again = false, lane = {Lane.SUSPECT},
            crashes = crashes + CASE WHEN lane = {Lane.SUSPECT} THEN 1 ELSE 0 END
        WHERE id IN (SELECT id FROM jobs WHERE state = 'running' AND (due_at <= :now OR holder IN :dead)
            FOR UPDATE SKIP LOCKED)
        RETURNING id, crashes""",
        now=transaction.now,
        dead=dead_holders,
    )
    hopeless = [job_id for job_id, crashes in crashed if crashes >= MAX_CRASHES]
    set_back(
        transaction, hopeless, Setback("failed", "crash", "", f"its worker died {MAX_CRASHES} times while running it")
    )


class Outlook(NamedTuple):
    """What the queue holds, from its indexes alone."""

    claimable: bool
    running: bool
    held_for: float | None
    """Seconds since the oldest held job was set aside."""
    recoverable: bool


def outlook(transaction: Transaction) -> Outlook:
    lane, running, held_since, due = transaction.rows(
        f"""SELECT (SELECT min(lane) FROM jobs WHERE state = 'queued'),
            (SELECT min(due_at) FROM jobs WHERE state = 'running'),
            (SELECT min(due_at) FROM jobs WHERE state = 'queued' AND lane = {Lane.HELD}),
            (SELECT min(due_at) FROM jobs WHERE state = 'waiting')"""
    )[0]
    return Outlook(
        lane is not None and lane < Lane.HELD,
        running is not None,
        held_since and transaction.now - held_since,
        any(moment is not None and moment <= transaction.now for moment in (running, due)),
    )


def holders(transaction: Transaction) -> list[str]:
    return transaction.column("SELECT holder FROM jobs WHERE state = 'running' UNION SELECT holder FROM leases")


def is_any_on_first_attempt(transaction: Transaction) -> bool:
    """Whether a live worker is doing something other than trying again."""
    return bool(
        transaction.value(
            "SELECT EXISTS (SELECT 1 FROM jobs WHERE state = 'running' AND due_at > :now AND cause IS NULL)",
            now=transaction.now,
        )
    )
