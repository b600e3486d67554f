"""Typers predict the types that a graph leaves out, from those that it asserts.

A typer is a module that fits `TyperMethod`. To add one, name it in `Method` and in `load`.
"""

from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from models.types.model import Typer
    from models.types.training_set import TrainingSet

Method = Literal["linear", "topics", "miao"]
"""The typers, with the default first."""
Classifier = Literal["forest", "bayes", "svm"]
"""The classifiers that the `miao` typer can use."""


class TyperMethod(Protocol):
    def fit(self, training_set: "TrainingSet") -> "Typer":
        """Learn a typer, with calibrated probabilities, from entities whose types are asserted."""


def load(method: Method) -> TyperMethod:
    """Return the typer of that name. The imports wait until now, so that listing the names loads no NumPy."""
    from models.types import linear, miao, topics

    methods: dict[Method, TyperMethod] = {"linear": linear, "topics": topics, "miao": miao}
    return methods[method]
