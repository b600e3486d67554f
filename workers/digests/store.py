"""The stored requests and sentences of digests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from models.digests import Method
from workers.db import tables
from workers.queue.store.results import ResultTable
from workers.queue.tasks import TaskKind


@dataclass(frozen=True)
class DigestRequest:
    documents: Sequence[tuple[str, str]]
    """The name and text of each. There are none in the digest of an entity."""
    entity: str | None
    words: int | None
    sentences: int | None
    method: Method
    language: str | None
    """None if it is that of the stored settings."""


class SentenceRow(NamedTuple):
    rank: int
    position: int
    sentence: str
    document: str
    method: str


DIGEST = TaskKind("digest", DigestRequest, subject_of=lambda request: request.entity)
SENTENCES = ResultTable(tables.digests, SentenceRow)
