"""What a remote source gives for an entity, however it is asked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from api_client.errors import FetchError

Links = dict[str, list[str]]
"""For each predicate, the terms at its other end."""
Document = dict[str, Links]
"""For each subject, its outgoing triples."""


@dataclass(slots=True)
class Fetched:
    """One source's description of an entity."""

    iri: str
    """The entity's IRI as the source spells it, which need not be as it was asked for."""
    outgoing: Links = field(default_factory=dict)
    incoming: Links | None = field(default_factory=dict)
    """None if the source could not tell in time."""
    truncated: bool = False
    """Whether some triples were left out."""
    mentioned: Document = field(default_factory=dict)
    """What the same answer said about other subjects."""
    helpers: Document = field(default_factory=dict)
    """The triples of the blank nodes that `outgoing` leads to."""


class RemoteSource(Protocol):
    """A source that is asked over the network, a batch of IRIs at a time."""

    def describe(self, iris: Sequence[str]) -> dict[str, Fetched | FetchError]:
        """The outcome for each IRI. One that is left out was not tried, and can be asked for again."""

    def look_up(self, iris: Sequence[str], predicates: Collection[str]) -> Document:
        """The outgoing triples with these predicates. An IRI that is left out could not be looked up."""


@runtime_checkable
class NodeSource(Protocol):
    """A remote source that can also describe named helper nodes, at less cost than entities."""

    def describe_nodes(self, iris: Sequence[str]) -> Document:
        """The outgoing triples of these nodes and of their blank nodes. Raises TryLater if any cannot be had now."""


@runtime_checkable
class MultilingualSource(Protocol):
    """A remote source that can leave out of `look_up` the languages that nobody reads."""

    @property
    def omits_languages(self) -> bool:
        """Whether it has begun to leave any out."""

    def use_languages(self, languages: Collection[str]) -> None:
        """Name the languages that are wanted, by primary tags such as `de`."""
