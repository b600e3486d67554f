"""Finding the same instances, concepts, classes and properties in two graphs, and the duplicates in one.

A method is a module that fits `MatchMethod`. To add one, name it in `Method` and in `load`.
"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from models.matching.pairs import Networks
    from models.matching.results import Match

Method = Literal["propagation", "topics"]
"""The methods, with the default first."""
Kind = Literal["instance", "concept", "class", "property"]
IriPair = tuple[str, str]


class Decisions(NamedTuple):
    """The pairs that a user has accepted or rejected. It does not matter which IRI of a pair comes first."""

    accepted: Collection[IriPair] = ()
    rejected: Collection[IriPair] = ()


NO_DECISIONS = Decisions()


@dataclass(frozen=True)
class Scope:
    """Which entities are matched, and how many partners each may have."""

    classes: tuple[str | None, str | None] = None, None
    """For each graph, the class whose members are matched. None stands for all entities."""
    many: bool = False


class MatchMethod(Protocol):
    def match(self, networks: "Networks", scope: Scope, decisions: Decisions) -> list["Match"]:
        """Pair the entities of two graphs."""

    def align(self, networks: "Networks", wordnet: Path | None, decisions: Decisions) -> list["Match"]:
        """Pair the classes, properties and concepts of two ontologies or thesauri."""


def load(method: Method) -> MatchMethod:
    """Return the method of that name. The imports wait until now, so that listing the names loads no NumPy."""
    from models.matching import default, topics

    methods: dict[Method, MatchMethod] = {"propagation": default, "topics": topics}
    return methods[method]
