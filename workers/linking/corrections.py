"""Correcting a link for good."""

import re
from collections.abc import Sequence

from models.graph.terms import key_of
from models.graph.wording import name_from_iri
from models.linking.passages import Span
from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import InputError
from workers.graph.store import sources
from workers.inputs.uris import require_uri
from workers.linking.catalogue import Catalogue
from workers.linking.rows import storable
from workers.linking.store import documents
from workers.linking.store.documents import LINK, Correction, StoredDocument
from workers.queue.store import submissions

SUGGESTIONS = 3


def correct(context: Context, name: str, span: Span, uri: str | None, repeats: Sequence[Span] = ()) -> list[int]:
    """Set what a span of a stored document and its `repeats` link to, with None for NIL. Returns the job's key."""
    mention = _to_correction(context.database.read(documents.find, name), span, None).mention
    iri = _known_iri(context, uri, mention) if uri else None

    def store(transaction: Transaction) -> list[int]:
        transaction.lock_exclusive()
        document = documents.find(transaction, name)
        for place in (span, *repeats):
            documents.correct(transaction, document.key, _to_correction(document, place, iri))
        return submissions.submit_named(transaction, LINK, [document.name])

    return context.database.write(store)


def _to_correction(document: StoredDocument, span: Span, iri: str | None) -> Correction:
    text, (start, end) = storable(document.text), span
    if not 0 <= start < end <= len(text):
        raise InputError(f"{start}-{end} is not within the {len(text)} characters of {document.name!r}")
    mention = text[start:end]
    return Correction(start, end, mention, len(re.findall(re.escape(mention), text[:start])), iri)


def _known_iri(context: Context, typed: str, mention: str) -> str:
    """Return the IRI as the graph spells it, or raise an error that suggests entities of its name or the mention's."""
    require_uri(typed)
    catalogue = Catalogue(context)
    with catalogue.current():
        iri = catalogue.identify(typed)
        if catalogue.entries([key_of(iri)]) or catalogue.incoming(iri):
            return iri
        found = catalogue.search([name_from_iri(iri), mention], ["", ""])
    titles = {option.entry.iri: option.entry.title for options in found for option in options}
    suggestions = " or ".join(f"<{other}> ({title})" for other, title in list(titles.items())[:SUGGESTIONS])
    read = context.database.read
    problem = f"the graph has no entity <{iri}>"
    if any(source.is_remote for source in read(sources.of_graph, read(sources.linked_graph))):
        problem = f"<{iri}> is not among the entities fetched so far; `kgbrief run` fetches it"
    raise InputError(f"{problem}; did you mean {suggestions}?" if suggestions else problem)
