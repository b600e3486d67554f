"""Correcting all repeats of a name at once, and undoing corrections."""

from models.linking.passages import Span
from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import InputError
from workers.linking import corrections
from workers.linking.marking import read_marked
from workers.linking.rows import place_corrections, storable
from workers.linking.store import documents, library
from workers.linking.store.documents import LINK
from workers.queue.store import submissions

MAX_REPEATS = 1000


def correct_with_repeats(context: Context, name: str, span: Span, uri: str | None) -> list[int]:
    """Correct a span, and the other places with its words. Returns the key of the job that applies that."""
    document = read_marked(context, name)
    repeats = document.repeats(span) if 0 <= span[0] < span[1] <= len(document.text) else []
    if len(repeats) > MAX_REPEATS:
        raise InputError(
            f"these words occur {len(repeats):,} more times, and at most {MAX_REPEATS:,} are corrected at once"
        )
    return corrections.correct(context, name, span, uri, repeats)


def undo(context: Context, name: str, span: Span, *, with_repeats: bool = False) -> list[int]:
    """Take back the correction of a span, and perhaps all that link the same words to the same entity.

    The linker then decides again. Returns the key of its job.
    """

    def remove(transaction: Transaction) -> list[int]:
        transaction.lock_exclusive()
        document = documents.find(transaction, name)
        text, made = (
            storable(document.text),
            documents.read_corrections(transaction, [document.key]).get(document.key, []),
        )
        undone = [one for one in made if any(place[:2] == span for place in place_corrections(text, [one]))]
        if not undone:
            raise InputError(f"{span[0]}-{span[1]} of {document.name!r} has no correction to undo")
        if with_repeats:
            undone = [one for one in made if (one.mention, one.uri) == (undone[0].mention, undone[0].uri)]
        library.remove_corrections(transaction, document.key, undone)
        return submissions.submit_named(transaction, LINK, [document.name])

    return context.database.write(remove)
