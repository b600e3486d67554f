"""What a typer is given to learn from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from models.arrays import Floats, Ints
from models.types import Classifier
from models.types.classes import Classes
from models.types.features import Features


class Lesson(NamedTuple):
    """The examples that a typer learns from. It reads either their features or their topics."""

    classes: Classes
    class_names: Sequence[str]
    keys: Ints
    labels: Ints
    read_features: Callable[[], Features]
    read_topics: Callable[[], Floats]
    classifier: Classifier
