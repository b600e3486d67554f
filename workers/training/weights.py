"""Loading the weights that the user has trained, and reporting how they score."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from models.storage import UnreadableModel
from workers.db.database import Database
from workers.errors import StoreError
from workers.training.store import trained
from workers.training.store.trained import Step, TrainedWeights

T = TypeVar("T")


class Evaluation(NamedTuple):
    """How a step scores on the user's examples, before and after training: mean F for summaries, accuracy for links."""

    examples: int
    current: float
    cross_validated: float


def load_trained(database: Database, step: Step, decode: Callable[[TrainedWeights], T]) -> T | None:
    """Return what `decode` makes of the user's weights for a step, or None if there are none."""
    stored = database.read(trained.read, step)
    try:
        return None if stored is None else decode(stored)
    except UnreadableModel as error:
        raise StoreError(f"{error}; `kgbrief train {step} --reset` goes back to the shipped weights") from error
