"""Finding enriched entities, and reading all that is stored of them."""

from collections.abc import Collection, Sequence

from models.graph.terms import key_of
from models.text.words import search_words
from workers.errors import Unknown
from workers.inputs.uris import named, spellings
from workers.store import tombstones
from workers.store.jobs import job_key
from workers.store.reports import Record, records
from workers.store.transaction import Row, Transaction

MAX_SEARCH_WORDS = 12
_PARTS = {
    "types": "SELECT * FROM report_types WHERE uri IN :uris ORDER BY rank",
    "summary": "SELECT * FROM report_summaries WHERE uri IN :uris ORDER BY rank",
    "matches": "SELECT uri, match, confidence FROM report_matches WHERE uri IN :uris ORDER BY job",
    "digest": "SELECT digest AS uri, sentence, document FROM report_digests WHERE digest IN :uris ORDER BY position",
}


def resolve(transaction: Transaction, typed: str) -> str | None:
    """The IRI under which results are kept for what somebody typed or once submitted."""
    submitted, iri, *_ = named(typed)
    exact, *others = spellings(typed)
    rows = transaction.rows(
        """SELECT uri, false FROM entities WHERE uri IN :uris
        UNION ALL SELECT e.uri, true FROM jobs j JOIN entities e ON e.uri = j.uri WHERE j.key IN :keys""",
        uris=[exact, *others],
        keys=map(job_key, (submitted, iri)),
    )
    stored, resolved = {uri for uri, _ in rows}, [uri for uri, by_job in rows if by_job]
    return next((uri for uri in (exact, *resolved, *others) if uri in stored), None)


def find(transaction: Transaction, typed: str) -> str:
    """As `resolve`, but says why there is no result."""
    if uri := resolve(transaction, typed):
        return uri
    submitted, iri, *_ = named(typed)
    for state, error in transaction.rows("SELECT state, error FROM jobs WHERE uri = :uri", uri=iri):
        raise Unknown(f"{submitted} has no results: its job is {state}" + (f" ({error})" if error else ""))
    if tombstones.among(transaction, list(map(key_of, spellings(typed)))):
        raise Unknown(f"{submitted} was deleted or forgotten, and stays out until it is submitted by name")
    raise Unknown(f"{submitted} is not in the database; submit it first")


def cards(transaction: Transaction, uris: Sequence[str]) -> list[Record]:
    """Those of these entities that there are, each with its types, summary, matches and digest."""
    rows = records(
        transaction,
        """SELECT *, EXISTS (SELECT 1 FROM matches WHERE uri = e.uri) AS matches,
            EXISTS (SELECT 1 FROM tasks WHERE name = e.uri) AS digest
        FROM report_entities e WHERE uri IN :uris""",
        uris=uris,
    )
    found: dict[str, Record] = {row["uri"]: row | {part: [] for part in _PARTS} for row in rows}
    for part, query in _PARTS.items():
        # Few entities have matches or a digest, and each query is another wait for the server.
        having = [row["uri"] for row in rows if row.get(part, True)]
        for row in records(transaction, query, uris=having) if having else ():
            found[row["uri"]][part].append(row)
    return [found[uri] for uri in uris if uri in found]


def page(transaction: Transaction, after: int, limit: int) -> list[Row]:
    query = "SELECT id, uri FROM entities WHERE id > :after ORDER BY id LIMIT :limit"
    return transaction.rows(query, after=after, limit=limit)


def search(transaction: Transaction, query: str, skip: int, limit: int) -> list[str]:
    """Entities whose label has a word that begins with each of these: the very label first, then the richest."""
    words = search_words(query)
    patterns = {f"word_{'x' * place}": f"% {word}%" for place, word in enumerate(words.split()[:MAX_SEARCH_WORDS])}
    conditions = " AND ".join(f"' ' || search_words LIKE :{name}" for name in patterns) or "false"
    return transaction.column(
        f"""SELECT uri FROM entities WHERE {conditions}
        ORDER BY label <> :query, search_words <> :words, triples DESC, id LIMIT :limit OFFSET :skip""",
        query=query,
        words=words,
        skip=skip,
        limit=limit,
        **patterns,
    )


def latest(transaction: Transaction, limit: int) -> list[str]:
    """A few of the newest that have much to show."""
    return transaction.column(
        """SELECT uri FROM (SELECT uri, triples FROM entities ORDER BY id DESC LIMIT 500) AS newest
        ORDER BY triples DESC, uri LIMIT :limit""",
        limit=limit,
    )


def richest(transaction: Transaction, keys: Collection[int], limit: int) -> list[str]:
    """Of these jobs' entities, a few that have much to show."""
    return transaction.column(
        """SELECT uri FROM entities WHERE uri IN (SELECT uri FROM jobs WHERE key IN :keys AND state = 'done')
        ORDER BY truncated, triples DESC, uri LIMIT :limit""",
        keys=keys,
        limit=limit,
    )


def predicted_types(transaction: Transaction, uris: Collection[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    query = "SELECT uri, type FROM report_types WHERE uri IN :uris AND origin <> 'asserted'"
    for uri, of_class in transaction.rows(query, uris=uris):
        found.setdefault(uri, []).append(of_class)
    return found
