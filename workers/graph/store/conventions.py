"""What was discovered of each graph, and how far the graph has moved on since."""

from typing import NamedTuple

import msgspec
from sqlalchemy import bindparam, select

from models.graph.vocabulary import Conventions, Vocabulary
from workers.config.store import read_recipe
from workers.db.bulk import BulkInsert, overwrite
from workers.db.tables import conventions
from workers.db.transaction import Transaction


class Survey(NamedTuple):
    """A row of `conventions`, where the columns are explained."""

    edits: int = 0
    found: str | None = None
    settings: str | None = None
    edits_seen: int = 0
    sample_size: int = 0

    @property
    def conventions(self) -> Conventions:
        return msgspec.json.decode(self.found or "{}", type=Conventions)


_RESULT = Survey._fields[1:]
_READ = select(*conventions.c[Survey._fields]).where(conventions.c.graph == bindparam("graph"))
_store = BulkInsert(conventions, ("graph", *_RESULT), unique=["graph"], merge=overwrite(*_RESULT))
_add_edits = BulkInsert(
    conventions,
    ("graph", "edits"),
    unique=["graph"],
    merge=lambda incoming: {"edits": conventions.c.edits + incoming.edits},
)


def read(transaction: Transaction, graph: str) -> Survey:
    rows = transaction.rows(_READ, graph=graph)
    return Survey._make(rows[0]) if rows else Survey()


def store(
    transaction: Transaction, graph: str, found: Conventions, *, settings: str, edits_seen: int, sample_size: int
) -> None:
    _store(transaction, [(graph, msgspec.json.encode(found).decode(), settings, edits_seen, sample_size)])


def add_edits(transaction: Transaction, graph: str, count: int) -> None:
    """Record that so many more nodes of a graph have changed."""
    _add_edits(transaction, [(graph, count)])


def read_vocabulary(transaction: Transaction, graph: str) -> Vocabulary:
    """Return the vocabulary that a graph is read with: the stored settings, and its conventions."""
    return Vocabulary(read_recipe(transaction).vocabulary, read(transaction, graph).conventions)
