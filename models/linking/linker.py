"""What every method of linking provides."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from models.arrays import Floats
from models.linking import Method
from models.linking.candidates import Candidates, CandidateSources
from models.linking.knowledge_base import KnowledgeBase
from models.linking.passages import Passage


class Scores(NamedTuple):
    """A linker's verdict, with a value for each candidate."""

    scores: Floats
    """What orders a query's candidates, and is shown beside them. Minus infinity rules a candidate out."""
    probabilities: Floats
    nil_share: float = 1.0
    """What a query's probabilities leave of 1 is that of no candidate. This share of it is NIL, and the rest is an
    entry that was not found."""


class Linker(Protocol):
    """A method of choosing among the candidates for a mention."""

    @property
    def name(self) -> Method: ...

    @property
    def sources(self) -> CandidateSources:
        """Where its candidates come from."""

    def score(self, candidates: Candidates, passages: Sequence[Passage], base: KnowledgeBase) -> Scores:
        """Score the candidates of a batch, which may have none."""
