"""Questions about the jobs table."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from workers.store.jobs import Lane, job_key
from workers.store.transaction import Transaction


class Outcome(NamedTuple):
    state: str
    error: str | None


def has_entity_work(transaction: Transaction) -> bool:
    return bool(transaction.value("SELECT EXISTS (SELECT 1 FROM jobs WHERE state = 'queued' AND kind = 'entity')"))


def open_keys(transaction: Transaction, states: Sequence[str] = ("queued", "running", "waiting")) -> list[int]:
    # One query for each state, because each has its own index.
    return transaction.column(" UNION ALL ".join(f"SELECT key FROM jobs WHERE state = '{each}'" for each in states))


def any_submitted(transaction: Transaction) -> bool:
    return bool(transaction.value("SELECT EXISTS (SELECT 1 FROM jobs) OR EXISTS (SELECT 1 FROM entities)"))


def count_states(transaction: Transaction, keys: Collection[int]) -> Counter[str]:
    rows = transaction.rows(
        f"""SELECT CASE WHEN lane = {Lane.HELD} THEN 'held' ELSE state END, count(*) FROM jobs
        WHERE key IN :keys GROUP BY 1""",
        keys=keys,
    )
    return Counter(dict(rows))


def count_open(transaction: Transaction) -> tuple[int, int]:
    """How many of all jobs are unfinished, and how many of those are held. Reads only small indexes."""
    unfinished, held = transaction.rows(
        f"""SELECT (SELECT count(*) FROM jobs WHERE state = 'queued')
            + (SELECT count(*) FROM jobs WHERE state = 'running') + (SELECT count(*) FROM jobs WHERE state = 'waiting'),
            (SELECT count(*) FROM jobs WHERE state = 'queued' AND lane = {Lane.HELD})"""
    )[0]
    return unfinished, held


def active_since(transaction: Transaction, moment: float) -> list[int]:
    return transaction.column("SELECT key FROM jobs WHERE finished_at IS NULL OR finished_at >= :at", at=moment)


def last_published(transaction: Transaction, uris: Collection[str]) -> dict[str, float | None]:
    """For those of `uris` that have a job or results, the time of the latest event about them."""
    with_results = transaction.column("SELECT uri FROM entities WHERE uri IN :uris", uris=uris)
    with_jobs = transaction.rows("SELECT uri, max(published_at) FROM jobs WHERE uri IN :uris GROUP BY uri", uris=uris)
    return dict.fromkeys(with_results) | dict(with_jobs)


def open_of_kind(transaction: Transaction, kind: str) -> list[int]:
    """Among the fresh jobs, where all but entity jobs are."""
    query = f"SELECT key FROM jobs WHERE state = 'queued' AND lane = {Lane.FRESH} AND kind = :kind"
    return transaction.column(query, kind=kind)


def ids_of(transaction: Transaction, keys: Collection[int]) -> dict[int, int]:
    return dict(transaction.rows("SELECT key, id FROM jobs WHERE key IN :keys", keys=keys))


def outcome(transaction: Transaction, kind: str, name: str) -> Outcome | None:
    """How the job of this name stands. An entity's may have been submitted under another."""
    rows = transaction.rows(
        """SELECT state, error FROM jobs WHERE key = :key
        UNION ALL SELECT state, error FROM jobs WHERE uri = :name AND kind = :kind""",
        key=job_key(name, kind),
        name=name,
        kind=kind,
    )
    return Outcome(*rows[0]) if rows else None
