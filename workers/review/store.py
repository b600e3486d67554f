"""The stored decisions."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, or_, select

from models.graph.terms import key_of
from workers.db.bulk import BulkInsert, overwrite
from workers.db.expressions import among
from workers.db.tables import decisions, entities
from workers.db.transaction import Transaction

Kind = Literal["match", "type"]


class Decision(NamedTuple):
    """A user's word on whether `uri` is the same as `other`, or has `other` as a type."""

    kind: Kind
    uri: str
    other: str
    accepted: bool | None
    """None takes an earlier decision back, and is never stored."""

    @property
    def key(self) -> int:
        """A match is the same whichever of its IRIs comes first."""
        return key_of(" ".join([self.kind, *(sorted(self.iris) if self.kind == "match" else self.iris)]))

    @property
    def iris(self) -> tuple[str, str]:
        return self.uri, self.other

    @property
    def subjects(self) -> tuple[str, ...]:
        """The entities whose results it bears on."""
        return self.iris if self.kind == "match" else (self.uri,)


_store = BulkInsert(decisions, ("key", *Decision._fields), unique=["key"], merge=overwrite("accepted"))


def store(transaction: Transaction, made: Iterable[Decision]) -> None:
    """Store decisions in place of earlier ones about the same pairs."""
    last = {decision.key: decision for decision in made}
    undone = [key for key, decision in last.items() if decision.accepted is None]
    transaction.execute(decisions.delete().where(among(decisions.c.key, undone)))
    _store(transaction, [(key, *decision) for key, decision in last.items() if decision.accepted is not None])


def of_matches(transaction: Transaction) -> list[Decision]:
    return _read(transaction, decisions.c.kind == "match")


def by_subject(transaction: Transaction, uris: Collection[str]) -> dict[str, list[Decision]]:
    """Return the decisions that bear on each of these entities, for those that have any."""
    found: dict[str, list[Decision]] = {}
    if transaction.rows(select(decisions.c.key).limit(1)):
        for decision in _read(transaction, _mention(uris)):
            for uri in decision.subjects:
                found.setdefault(uri, []).append(decision)
    return found


def remove_about(transaction: Transaction, iris: Collection[str]) -> None:
    transaction.execute(decisions.delete().where(_mention(iris)))


def enriched_among(transaction: Transaction, iris: Collection[str]) -> list[str]:
    return transaction.column(select(entities.c.uri).where(among(entities.c.uri, iris)))


def _mention(iris: Collection[str]) -> ColumnElement[bool]:
    return or_(among(decisions.c.uri, iris), among(decisions.c.other, iris))


def _read(transaction: Transaction, condition: ColumnElement[bool]) -> list[Decision]:
    query = select(*decisions.c[Decision._fields]).where(condition).order_by(decisions.c.key)
    return [Decision(kind, uri, other, bool(accepted)) for kind, uri, other, accepted in transaction.rows(query)]
