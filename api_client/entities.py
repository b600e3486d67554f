"""What a remote source gives for an entity, however it is asked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from api_client.errors import FetchError

Links = dict[str, list[str]]
"""For each predicate, the terms at its other end."""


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
    mentioned: dict[str, Links] = field(default_factory=dict)
    """What the same answer said about other subjects."""


class RemoteSource(Protocol):
    """A source that is asked over the network, a batch of IRIs at a time."""

    def describe(self, iris: Sequence[str]) -> dict[str, Fetched | FetchError]:
        """The outcome for each IRI. One that is left out was not tried, and can be asked for again."""

    def look_up(self, iris: Sequence[str], predicates: Collection[str]) -> dict[str, Links]:
        """The outgoing triples with these predicates. An IRI that is left out could not be looked up."""
