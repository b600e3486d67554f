"""The one interface of all feeds."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple, Protocol

ChangeKind = Literal["created", "edited", "deleted", "published"]


class Announcement(NamedTuple):
    """A feed's news about one entity."""

    iri: str
    kind: ChangeKind = "published"
    """`published` where a feed does not tell new entities from edited ones."""
    at: float | None = None
    """When it happened by the publisher's clock, which puts events that arrive out of order right."""
    revision: int | None = None


class Update(NamedTuple):
    """A step through a feed: the changes in it, the position after it, and what could not be read."""

    changes: Sequence[Announcement] = ()
    marks: Mapping[str, str | None] = {}
    """What to remember in order to go on from here. It is saved with the jobs; None forgets a mark."""
    problems: Sequence[str] = ()


class Feed(Protocol):
    """A resumable sequence of changes."""

    pause: float | None
    """Seconds between the end of one `read` and the next; None if there is no next."""

    def read(self, marks: Mapping[str, str]) -> Iterator[Update]:
        """Yield what has happened since `marks`, for one connection or one poll. May raise FetchError."""


def parse_timestamp(moment: object) -> float | None:
    """Seconds since 1970, from a number or ISO 8601 text. None for anything else."""
    if isinstance(moment, int | float):
        return float(moment)
    try:
        parsed = datetime.fromisoformat(str(moment))
    except ValueError:
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
