"""Finding enriched entities, and reading all that is stored of them."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, exists, false, select, true, union_all

from models.graph.terms import key_of
from models.text.words import search_words
from workers.db import tables, views
from workers.db.expressions import among, among_parameter
from workers.db.tables import entities, jobs
from workers.db.transaction import Transaction
from workers.db.views import Record
from workers.errors import NotStoredError
from workers.graph.store import tombstones
from workers.inputs.uris import require_uri, spellings
from workers.queue.job import ENTITY, JobState, job_key
from workers.queue.store import backlog
from workers.queue.transitions import in_state

MAX_SEARCH_WORDS = 12
_HEADINGS = select(
    views.entities,
    exists().where(tables.matches.c.uri == views.entities.c.uri).label("matches"),
    exists().where(tables.tasks.c.name == views.entities.c.uri).label("digest"),
).where(among_parameter(views.entities.c.uri, "uris"))
_SECTIONS = {
    "types": views.types.select().where(among_parameter(views.types.c.uri, "uris")).order_by("rank"),
    "summary": views.summaries.select().where(among_parameter(views.summaries.c.uri, "uris")).order_by("rank"),
    "matches": select(*views.matches.c["uri", "match", "confidence", "kind", "match_label"])
    .where(among_parameter(views.matches.c.uri, "uris"))
    .order_by(views.matches.c.job),
    "digest": select(views.digests.c.digest.label("uri"), views.digests.c.sentence, views.digests.c.document)
    .where(among_parameter(views.digests.c.digest, "uris"))
    .order_by(views.digests.c.position),
}
_RESOLVE = union_all(
    select(entities.c.uri, false()).where(among_parameter(entities.c.uri, "uris")),
    select(entities.c.uri, true()).where(entities.c.uri == jobs.c.uri, among_parameter(jobs.c.key, "keys")),
)


def resolve(transaction: Transaction, typed: str) -> str | None:
    """Return the IRI under which results are kept for what somebody typed or once submitted."""
    submission = require_uri(typed)
    exact, *others = spellings(typed)
    job_keys = [job_key(submission.submitted), job_key(submission.uri)]
    rows = transaction.rows(_RESOLVE, uris=[exact, *others], keys=job_keys)
    stored, resolved = {uri for uri, _ in rows}, [uri for uri, is_by_job in rows if is_by_job]
    return next((uri for uri in (exact, *resolved, *others) if uri in stored), None)


def find(transaction: Transaction, typed: str) -> str:
    """Return what `resolve` does, or raise an error that says why there are no results."""
    if uri := resolve(transaction, typed):
        return uri
    submission = require_uri(typed)
    if job := backlog.status_of(transaction, ENTITY, submission.uri):
        reason = f" ({job.error})" if job.error else ""
        raise NotStoredError(f"{submission.submitted} has no results: its job is {job.state}{reason}")
    if tombstones.read(transaction, list(map(key_of, spellings(typed)))):
        message = "was deleted or forgotten, and stays out until it is submitted by name"
        raise NotStoredError(f"{submission.submitted} {message}")
    raise NotStoredError(f"{submission.submitted} is not in the database; submit it first")


def read(transaction: Transaction, uris: Sequence[str]) -> list[Record]:
    """Return the cards of those of these entities that have results: their types, summary, matches and digest."""
    headings = views.records(transaction, _HEADINGS, uris=uris)
    cards: dict[str, Record] = {row["uri"]: row | {section: [] for section in _SECTIONS} for row in headings}
    for section, query in _SECTIONS.items():
        # Few entities have matches or a digest, and each query is another wait for the server.
        if having := [row["uri"] for row in headings if row.get(section, True)]:
            for row in views.records(transaction, query, uris=having):
                cards[row["uri"]][section].append(row)
    return [cards[uri] for uri in uris if uri in cards]


def having_results(transaction: Transaction, uris: Collection[str]) -> set[str]:
    """Return those of these entities that have a card."""
    return set(transaction.column(select(entities.c.uri).where(among(entities.c.uri, uris))))


def page(transaction: Transaction, after: int, limit: int) -> dict[int, str]:
    """Return the URIs of the entities that follow the id `after`, by id."""
    query = select(entities.c.id, entities.c.uri).where(entities.c.id > after).order_by(entities.c.id).limit(limit)
    return dict(transaction.rows(query))


def search(transaction: Transaction, query: str, skip: int, limit: int) -> list[str]:
    """Return entities whose label has a word that begins with each of these: the very label first, then the richest."""
    words = search_words(query)
    if not words:
        return []
    has_words = map(_has_word_beginning, words.split()[:MAX_SEARCH_WORDS])
    order = entities.c.label != query, entities.c.search_words != words, entities.c.triples.desc(), entities.c.id
    return transaction.column(select(entities.c.uri).where(*has_words).order_by(*order).limit(limit).offset(skip))


def labels_with(transaction: Transaction, beginnings: Collection[str]) -> dict[str, str]:
    """Return the labels, as they are searched, that have a word with each of these beginnings, the richest first."""
    query = select(entities.c.uri, entities.c.search_words).where(*map(_has_word_beginning, beginnings))
    return dict(transaction.rows(query.order_by(entities.c.triples.desc(), entities.c.id)))


def _has_word_beginning(letters: str) -> ColumnElement[bool]:
    """The first test is the cheaper, and spares most labels the second."""
    return entities.c.search_words.like(f"%{letters}%") & (" " + entities.c.search_words).like(f"% {letters}%")


def richest_of_jobs(transaction: Transaction, job_keys: Collection[int], limit: int) -> list[str]:
    """Return a few of these jobs' entities that have much to show."""
    done = select(jobs.c.uri).where(among(jobs.c.key, job_keys), in_state(JobState.DONE))
    order = entities.c.truncated, entities.c.triples.desc(), entities.c.uri
    return transaction.column(select(entities.c.uri).where(entities.c.uri.in_(done)).order_by(*order).limit(limit))


def predicted_types(transaction: Transaction, uris: Collection[str]) -> dict[str, list[str]]:
    """Return, for those of these entities that have any, the types that the graph does not assert."""
    found: dict[str, list[str]] = {}
    columns = views.types.c
    query = select(columns.uri, columns.type).where(among(columns.uri, uris), columns.origin != "asserted")
    for uri, class_iri in transaction.rows(query):
        found.setdefault(uri, []).append(class_iri)
    return found
