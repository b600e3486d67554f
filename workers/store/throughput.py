"""How many jobs ended lately, and how."""

from workers.store.transaction import Transaction

OUTCOMES = ("done", "not_found", "waiting", "failed")
KEPT_SECONDS = 3600


def note(transaction: Transaction, outcome: str, jobs: int) -> None:
    if jobs:
        transaction.execute(
            "INSERT INTO throughput VALUES (:now, :outcome, :jobs)", now=transaction.now, outcome=outcome, jobs=jobs
        )


def prune(transaction: Transaction) -> None:
    transaction.execute("DELETE FROM throughput WHERE ended_at < :before", before=transaction.now - KEPT_SECONDS)


def by_minute(transaction: Transaction, minutes: int) -> list[dict[str, int]]:
    """For each of the last minutes, the latest first: jobs by outcome."""
    counts = [dict.fromkeys(OUTCOMES, 0) for _ in range(minutes)]
    now, query = transaction.now, "SELECT ended_at, outcome, jobs FROM throughput WHERE ended_at >= :since"
    for ended_at, outcome, jobs in transaction.rows(query, since=now - 60 * minutes):
        counts[min(int((now - ended_at) / 60), minutes - 1)][outcome] += jobs
    return counts
