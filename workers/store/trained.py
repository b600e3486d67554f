"""Weights that were fitted to a user's own examples."""

from workers.store.transaction import Transaction


def store(transaction: Transaction, step: str, examples: int, weights: bytes) -> None:
    transaction.insert("trained", "step, examples, weights", [(step, examples, weights)])


def remove(transaction: Transaction, step: str) -> None:
    transaction.execute("DELETE FROM trained WHERE step = :step", step=step)


def read(transaction: Transaction) -> dict[str, tuple[int, bytes]]:
    """For each step, how many examples it had, and its weights."""
    return {
        step: (examples, weights)
        for step, examples, weights in transaction.rows("SELECT step, examples, weights FROM trained")
    }
