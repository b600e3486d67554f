"""Reading cards. A card is an entity's row of `report_entities` with its types, summary, matches and digest."""

from collections.abc import Collection
from contextlib import suppress

from models.graph.wording import printable
from workers.context import Context
from workers.db.transaction import Transaction
from workers.db.views import Record
from workers.enrichment.store import cards
from workers.errors import InputError, NotStoredError
from workers.inputs.uris import is_uri, spellings

SUGGESTIONS = 5


def read_card(context: Context, uri: str) -> Record:
    """Return one entity's card, or raise an error that says why it has none."""

    def read(transaction: Transaction) -> Record:
        found = cards.read(transaction, spellings(uri)[:1]) or cards.read(transaction, [cards.find(transaction, uri)])
        if not found:
            raise NotStoredError(f"{uri} has just been removed")
        return found[0]

    return context.database.read(read)


def list_cards(context: Context, after: int, limit: int) -> tuple[list[Record], list[int]]:
    """Return a page of cards, the oldest first, and their positions. The last is the next page's `after`."""
    uris = context.database.read(cards.page, after, limit)
    return context.database.read(cards.read, list(uris.values())), list(uris)


def search(context: Context, query: str, skip: int, limit: int) -> list[Record]:
    """Return the cards of the entities that `query` names, by words of their label or as a URI."""

    def read(transaction: Transaction) -> list[Record]:
        with suppress(InputError):
            if uri := cards.resolve(transaction, query):
                return cards.read(transaction, [uri][skip:])
        return cards.read(transaction, cards.search(transaction, printable(query), skip, limit))

    return context.database.read(read)


def examples(context: Context, limit: int, job_keys: Collection[int]) -> list[Record]:
    """Return a few cards of these jobs that have much to show."""
    return context.database.read(cards.read, context.database.read(cards.richest_of_jobs, job_keys, limit))


def uri_for(context: Context, typed: str) -> str:
    """Return a URI as it is, or the URI of the one entity that has this label."""
    if is_uri(typed):
        return typed
    found = search(context, typed, 0, SUGGESTIONS)
    exact = [str(card["uri"]) for card in found if card["label"].casefold() == typed.strip().casefold()]
    if len(exact) != 1:
        raise not_one_entity(typed, found)
    return exact[0]


def not_one_entity(typed: str, similar: list[Record]) -> InputError:
    """Make the error for a name that several entities have, or none. It suggests these cards."""
    advice = "; did you mean " + " or ".join(f"<{card['uri']}>" for card in similar) + "?" if similar else ""
    return InputError(f"{typed[:80]!r} is not a URI, nor the label of exactly one entity{advice}")
