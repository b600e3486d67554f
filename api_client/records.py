"""What the service answers with. The service and its client both take the shapes from here."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, Literal, TypeVar

from api_client import notebook

T = TypeVar("T")
State = Literal["queued", "running", "waiting", "done", "not_found", "failed"]
NO_ROUTE = "there is no such route; /openapi.json lists them"
MAX_BATCH = 10_000
"""The most URIs, documents or job ids in one request."""


def _in_utc(moment: datetime) -> datetime:
    """`moment` with a time zone. SQLite's times have none, and are in UTC."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@dataclass
class Page(Generic[T]):
    """A part of a long list."""

    items: list[T]
    next: str | None
    """Pass it as `after` for the next page. None on the last."""


@dataclass
class Refusal:
    """An input that was not queued, by its position among the inputs."""

    index: int
    reason: str


@dataclass
class Receipt:
    """What became of the inputs of one submission."""

    jobs: list[int | None]
    """The job of each input, in order; None where it was refused."""
    refused: list[Refusal]


@dataclass
class Job:
    """A unit of work in the queue."""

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
        if self.next_attempt_at:
            self.next_attempt_at = _in_utc(self.next_attempt_at)
        if self.finished_at:
            self.finished_at = _in_utc(self.finished_at)


@dataclass
class Fact:
    """One line of an entity's summary."""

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
    path: str
    """The N-Triples lines that lead from the entity to the value."""
    other_values: int | None
    """How many more values the entity has under this label. None in a summary that release 0.1.0 made."""


@dataclass
class EntityType:
    """A class that an entity belongs to."""

    type: str
    type_label: str
    confidence: float
    origin: Literal["asserted", "accepted", "predicted", "linked"]


@dataclass
class Match:
    """The entity of another graph that is the same thing."""

    match: str
    confidence: float
    kind: str = "instance"
    match_label: str | None = None


@dataclass
class Pair:
    """Two entities or terms that are the same, or that were candidates for it."""

    uri: str
    label: str | None
    match: str
    match_label: str | None
    confidence: float
    kind: Literal["instance", "concept", "class", "property"]
    method: str
    accepted: bool


@dataclass
class Sentence:
    """A sentence of a digest, with the document that it came from."""

    sentence: str
    document: str


@dataclass
class Entity:
    """An entity with all its results."""

    uri: str
    label: str
    source: str
    fetched_at: datetime
    triples: int
    truncated: bool
    description: str | None
    types: list[EntityType]
    summary: list[Fact]
    matches: list[Match]
    digest: list[Sentence]

    def __post_init__(self) -> None:
        self.fetched_at = _in_utc(self.fetched_at)

    def _repr_html_(self) -> str:
        return notebook.card(self)


@dataclass
class Candidate:
    """An entity that a mention may refer to."""

    uri: str
    label: str
    score: float


@dataclass
class Link:
    """A mention in a text, and the entity that it refers to.

    Offsets are code points, end exclusive. With no `uri`, the knowledge base has no such entity.
    """

    start_offset: int
    end_offset: int
    mention: str
    uri: str | None
    label: str | None
    confidence: float
    type: str
    candidates: list[Candidate]


@dataclass
class StoredLink(Link):
    """A link, with the id of the document that it is in."""

    document: str


@dataclass
class LinkedDocument:
    """A stored document's links, which are empty until its job is done."""

    id: str
    links: list[Link]


@dataclass
class Failure:
    """Jobs that failed, or wait, for one cause at one host."""

    state: State
    cause: str
    host: str
    jobs: int
    example: str


@dataclass
class Report:
    """How the jobs of a long call ended."""

    done: int
    not_found: int
    failed: int
    unfinished: int
    failures: list[Failure]


@dataclass
class Progress:
    """How far one stage of a long call has come."""

    stage: str
    done: int
    total: int | None


@dataclass
class Brief:
    """Text for a language model, and the entities that it describes. There are none if it only lists choices."""

    text: str
    entities: list[str]


@dataclass
class Topic:
    """A topic, with its share of all words, its commonest words and its typical entities."""

    topic: int
    share: float
    words: str
    entities: str


@dataclass
class SimilarEntity:
    """An entity, with the cosine between its topics and those of the one that was asked about."""

    uri: str
    label: str
    similarity: float


@dataclass
class Member:
    """An entity, with the number and the typical words of its community."""

    uri: str
    community: int
    name: str


@dataclass
class ViewRows:
    """Some rows of a SQL view."""

    name: str
    columns: list[str]
    rows: list[list[Any]]


@dataclass
class Model:
    """The newest model version, and how much it has yet to learn."""

    version: int | None
    entities: int
    changes_to_learn: int


@dataclass
class Status:
    """The state of the queue, the model, the sources and the feeds."""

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
    """How many jobs a retry put back in the queue."""

    requeued: int


@dataclass
class Problem:
    """The body of an error response."""

    detail: str
