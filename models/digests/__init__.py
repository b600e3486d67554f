"""Extractive summaries of many documents (Vikas et al. 2008, and a stronger default).

Importing this package loads no method, so that commands start quickly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from models.digests.sentences import Budget, Sentence

Method = Literal["coverage", "pca"]


@dataclass(frozen=True)
class DigestOptions:
    """What a method may need besides the sentences."""

    opens_with_definition: bool = False
    """Whether the first sentence says what the digest is about, as that of an entity's abstract does."""
    wordnet: Path | None = None


class Digester(Protocol):
    """A digest method: a module with this function."""

    def choose(self, sentences: "Sequence[Sentence]", budget: "Budget", options: DigestOptions) -> list[int]:
        """Return the numbers of the sentences that make the digest, the best first. There is at least one sentence."""


def digester(method: Method) -> Digester:
    """Load the method of this name."""
    match method:
        case "coverage":
            from models.digests import coverage

            return coverage
        case "pca":
            from models.digests import pca

            return pca
