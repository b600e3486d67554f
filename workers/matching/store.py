"""The stored requests and results of `match`, `align` and `communities`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import or_, select

from models import communities, matching
from workers.db import tables, views
from workers.db.expressions import among
from workers.db.transaction import Transaction
from workers.queue.store.results import ResultTable
from workers.queue.tasks import TaskKind


@dataclass(frozen=True)
class MatchRequest:
    graphs: tuple[str, ...]
    """Two graphs to match, or one in which to find duplicates."""
    method: matching.Method
    classes: tuple[str | None, str | None]
    many: bool


@dataclass(frozen=True)
class AlignRequest:
    graphs: tuple[str, str]
    method: matching.Method


@dataclass(frozen=True)
class CommunitiesRequest:
    count: int | None
    method: communities.Method
    shared_topics: int = 1


class MatchRow(NamedTuple):
    uri: str
    match: str
    confidence: float
    kind: str
    accepted: bool
    label: str | None
    match_label: str | None
    method: str


class MemberRow(NamedTuple):
    uri: str
    community: int
    name: str
    method: str


MATCH = TaskKind("match", MatchRequest)
ALIGN = TaskKind("align", AlignRequest)
COMMUNITIES = TaskKind("communities", CommunitiesRequest)
MATCHES = ResultTable(tables.matches, MatchRow)
MEMBERS = ResultTable(tables.communities, MemberRow)


def remove_members(transaction: Transaction, uris: Collection[str]) -> None:
    """Take these entities out of their communities."""
    transaction.execute(tables.communities.delete().where(among(tables.communities.c.uri, uris)))


def pairs_with(transaction: Transaction, iris: Collection[str]) -> list[views.Record]:
    """Return the accepted pairs and the candidates that have one of these IRIs on either side, the likeliest first."""
    columns = tables.matches.c
    query = select(*columns[MatchRow._fields]).where(or_(among(columns.uri, iris), among(columns.match, iris)))
    return views.records(transaction, query.order_by(columns.confidence.desc(), columns.uri, columns.match))
