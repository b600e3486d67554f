"""Precision on the user's own graph, from verdicts on a random sample of a queue."""

import math
from dataclasses import dataclass
from itertools import takewhile

from workers.context import Context
from workers.curation import store
from workers.curation.store import Queue

SAMPLE_SIZE = 50
MAX_SAMPLE_SIZE = 1000
_Z_95 = 1.959964


@dataclass(frozen=True)
class Precision:
    """How many of a sample's predictions were right. The figures are null until one has been judged."""

    judged: int
    right: int
    left: int
    """How many of the sample still await a verdict."""
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    """With `low`, the 95% Wilson score interval."""


def draw_sample(context: Context, queue: Queue, size: int = SAMPLE_SIZE) -> None:
    """Draw a new sample of the predictions that have no verdict yet. Verdicts on the last sample stay in force."""
    context.database.write(store.draw_sample, queue, size)


def leave_out(context: Context, queue: Queue, uri: str, other: str) -> None:
    """Take a prediction that cannot be judged out of the sample."""
    context.database.write(store.remove_from_sample, queue, uri, other)


def estimate(context: Context, queue: Queue) -> Precision:
    """Count the sample's verdicts, up to the first prediction that still awaits one.

    Verdicts further on were given out of turn, mostly to the least sure predictions, and would bias the figure.
    """
    waiting = {(row.uri, row.other) for row in context.database.read(store.undecided_of_sample, queue)}
    in_turn = takewhile(
        lambda row: (row.uri, row.other) not in waiting, context.database.read(store.read_sample, queue)
    )
    verdicts = [row.accepted for row in in_turn if row.accepted is not None]
    right = verdicts.count(queue != "doubts")  # a doubt is right if the type is rejected
    if not verdicts:
        return Precision(0, 0, len(waiting))
    return Precision(len(verdicts), right, len(waiting), right / len(verdicts), *wilson_interval(right, len(verdicts)))


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval, which holds for small samples and for shares near 1."""
    spread = _Z_95 * math.sqrt(successes * (trials - successes) / trials + _Z_95**2 / 4)
    middle, scale = successes + _Z_95**2 / 2, trials + _Z_95**2
    return max((middle - spread) / scale, 0.0), min((middle + spread) / scale, 1.0)
