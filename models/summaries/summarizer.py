"""What a summarizer is given, and what it returns."""

from dataclasses import dataclass
from typing import Protocol

from models.arrays import Flags, Floats, Ints
from models.graph.facts import Facts
from models.graph.frequencies import Frequencies
from models.summaries.ranker import Blend
from models.summaries.values import Values


@dataclass(frozen=True)
class Evidence:
    """What summarizers know besides the facts."""

    theta: Floats
    """For each row, ES-LDA's θ: the probability of its predicate in its entity."""
    phi: Floats
    """For each row, ES-LDA's φ: the probability of its value under its predicate."""
    frequencies: Frequencies
    values: Values
    blend: Blend = ()
    """The rankers to use in place of the shipped one, if the user has trained one."""
    standalone: bool = False
    """Whether summaries stand with no heading above them."""


@dataclass(frozen=True)
class Ranking:
    """An order of the facts, with the scores behind it."""

    order: Ints
    """The rows of the fact table, entity by entity, best first."""
    scores: Floats
    """For each row."""
    is_taught: Flags | None = None
    """For each row, whether the user's own examples ask for such a fact, even if it is only an identifier."""


class Summarizer(Protocol):
    """A method of ranking facts."""

    def rank(self, facts: Facts, evidence: Evidence) -> Ranking:
        """Order the facts of each entity. An entity's order must not depend on the rest of the batch."""

    def why(self, facts: Facts, evidence: Evidence, row: int) -> str:
        """Explain the score of one fact in a few words."""
