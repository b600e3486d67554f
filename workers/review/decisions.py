"""Making decisions, and taking them back."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from models.graph.terms import key_of
from models.matching import Decisions
from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import InputError
from workers.graph.changes import DecisionsChanged
from workers.graph.invalidation import invalidate
from workers.graph.store import parts
from workers.inputs.tables import read_table
from workers.inputs.text import name_of, read_lines
from workers.inputs.uris import spellings
from workers.review import store
from workers.review.store import Decision as Decision


def to_decision(context: Context, uri: str, match: str | None, of_type: str | None, accepted: bool | None) -> Decision:
    """Read a decision as somebody has typed it. Its entities must be in the database, so that a typo is noticed."""
    other = match or of_type
    if not other or (match and of_type):
        raise InputError("give either a match or a type")

    def identify(typed: str, must_exist: bool) -> str:
        known = context.database.read(_known_spelling, typed)
        if not known and must_exist and accepted is not None:
            raise InputError(f"{typed} is in none of this database's graphs")
        return known or spellings(typed)[0]

    decision = Decision("match" if match else "type", identify(uri, True), identify(other, bool(match)), accepted)
    if decision.uri == decision.other:
        raise InputError(f"{uri} cannot be its own {decision.kind}")
    return decision


def read_decisions(context: Context, path: Path, accepted: bool | None) -> list[Decision]:
    """Read a table with the column `uri`, and `match` or `type`. A row that is at fault goes to the listener."""
    name, made = name_of(path), []
    try:
        table = read_table(
            read_lines(path, context.settings.encoding), lambda fault: context.refuse(f"{name}: {fault}")
        )
        header = [heading.lower() for heading in table.header]
        if "uri" not in header or ("match" in header) == ("type" in header):
            raise ValueError("it needs the column uri, and either match or type")
        for line, cells in table.rows:
            row = dict(zip(header, cells, strict=True))
            try:
                made.append(to_decision(context, row["uri"], row.get("match"), row.get("type"), accepted))
            except InputError as error:
                context.refuse(f"{name}: line {line}: {error}")
    except ValueError as error:
        raise InputError(f"{name}: {error}") from error
    return made


def decide(context: Context, decisions: Sequence[Decision]) -> list[int]:
    """Store decisions, and queue the results that they bear on. Returns the keys of those jobs."""

    def write(transaction: Transaction) -> list[int]:
        transaction.lock_exclusive()
        store.store(transaction, decisions)
        matched = [key_of(iri) for decision in decisions if decision.kind == "match" for iri in decision.iris]
        subjects = {iri for decision in decisions for iri in decision.subjects}
        return invalidate(context, transaction, DecisionsChanged(subjects, parts.graphs_with(transaction, matched)))

    return context.database.write(write)


def as_pairs(decisions: Iterable[Decision]) -> Decisions:
    """Return the decisions about matches, as the models take them."""
    matches = [decision for decision in decisions if decision.kind == "match"]
    return Decisions(
        accepted=[decision.iris for decision in matches if decision.accepted],
        rejected=[decision.iris for decision in matches if not decision.accepted],
    )


def _known_spelling(transaction: Transaction, typed: str) -> str | None:
    for iri in spellings(typed):
        if parts.graphs_with(transaction, [key_of(iri)]) or store.enriched_among(transaction, [iri]):
            return iri
    return None
