"""What the service answers with. The service and its client both take the shapes from here."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, Literal, TypeVar

T = TypeVar("T")
State = Literal["queued", "running", "waiting", "done", "not_found", "failed"]
NO_ROUTE = "there is no such route; /openapi.json lists them"
MAX_BATCH = 10_000
"""URIs, documents or job ids in one request."""


def _in_utc(moment: datetime) -> datetime:
    """SQLite's times have no zone."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@dataclass
class Page(Generic[T]):
    items: list[T]
    next: str | None
    """Pass it as `after` for the next page. None on the last."""


@dataclass
class Refusal:
    index: int
    reason: str


@dataclass
class Receipt:
    jobs: list[int | None]
    """The job of each input, in order; None where it was refused."""
    refused: list[Refusal]


@dataclass
class Job:
    id: int
    kind: str
    submitted: str
    uri: str | None
    state: State
    attempts: int
    cause: str | None
    host: str | None
    error: str | None
    next_attempt_at: datetime | None
    finished_at: datetime | None

    def __post_init__(self) -> None:
        self.next_attempt_at = self.next_attempt_at and _in_utc(self.next_attempt_at)
        self.finished_at = self.finished_at and _in_utc(self.finished_at)


@dataclass
class Fact:
    rank: int
    triple: str
    predicate: str
    incoming: bool
    value: str
    predicate_label: str
    value_label: str
    score: float
    method: str
    model_version: int


@dataclass
class EntityType:
    type: str
    type_label: str
    confidence: float
    origin: Literal["asserted", "predicted", "linked"]


@dataclass
class Match:
    match: str
    confidence: float


@dataclass
class Sentence:
    sentence: str
    document: str


@dataclass
class Entity:
    uri: str
    label: str
    source: str
    fetched_at: datetime
    triples: int
    truncated: bool
    types: list[EntityType]
    summary: list[Fact]
    matches: list[Match]
    digest: list[Sentence]

    def __post_init__(self) -> None:
        self.fetched_at = _in_utc(self.fetched_at)


@dataclass
class Candidate:
    uri: str
    label: str
    score: float


@dataclass
class Link:
    """Offsets are code points, end exclusive. With no `uri`, the knowledge base has no such entity."""

    start_offset: int
    end_offset: int
    mention: str
    uri: str | None
    label: str | None
    confidence: float
    type: str
    candidates: list[Candidate]


@dataclass
class LinkedDocument:
    """Its links are empty until its job is done."""

    id: str
    links: list[Link]


@dataclass
class Failure:
    state: State
    cause: str
    host: str
    jobs: int
    example: str


@dataclass
class Model:
    version: int | None
    entities: int
    changes_to_learn: int


@dataclass
class Status:
    jobs: dict[str, int]
    lag_seconds: float
    last_minute: dict[str, int]
    """Jobs that ended, by outcome."""
    entities: int
    workers: int
    model: Model
    failures: list[Failure]
    settings: dict[str, Any]
    sources: list[dict[str, Any]]
    feeds: list[dict[str, Any]]
    paused_hosts: list[dict[str, Any]]


@dataclass
class Requeued:
    requeued: int


@dataclass
class Problem:
    detail: str
