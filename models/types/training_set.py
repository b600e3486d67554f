"""What a typer is given to learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints, empty_field
from models.types import Classifier
from models.types.classes import Classes
from models.types.features import Features, stack_features

MAX_UNTYPED = 10_000


@dataclass(frozen=True)
class TrainingSet:
    """Entities whose types are asserted. A typer reads either their features or their topics, and only once."""

    classes: Classes
    class_names: Sequence[str]
    """The name of each label."""
    keys: Ints
    """The examples' entity keys, in ascending order."""
    labels: Ints
    """The label of each example."""
    read_features: Callable[[], Features]
    read_topics: Callable[[], Floats]
    classifier: Classifier
    untyped_keys: Ints = empty_field(np.int64)
    """A sample of the entities that have no type, of at most `MAX_UNTYPED`."""
    read_untyped_features: Callable[[], Features] = lambda: stack_features([])
