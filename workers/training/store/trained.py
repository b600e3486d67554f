"""Weights that were fitted to the user's own examples."""

from typing import Literal, NamedTuple

from sqlalchemy import select

from workers.db.tables import trained
from workers.db.transaction import Transaction

Step = Literal["summarizer", "linker"]


class TrainedWeights(NamedTuple):
    examples: int
    weights: bytes


def replace(transaction: Transaction, step: Step, fitted: TrainedWeights | None) -> None:
    """Store a step's weights, or with None go back to the shipped ones."""
    transaction.execute(trained.delete().where(trained.c.step == step))
    if fitted:
        transaction.execute(trained.insert().values(step=step, **fitted._asdict()))


def read(transaction: Transaction, step: Step) -> TrainedWeights | None:
    rows = transaction.rows(select(trained.c.examples, trained.c.weights).where(trained.c.step == step))
    return TrainedWeights._make(rows[0]) if rows else None
