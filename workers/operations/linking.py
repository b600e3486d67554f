"""Linking documents: submitting, reading, correcting and explaining."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import msgspec
import orjson

from models.linking.decisions import Link
from models.linking.expansion import Expansion, expanded_queries
from models.linking.linking import candidates_for
from models.linking.passages import Passage, Span
from workers.context import Context
from workers.errors import InputError, UsageError
from workers.inputs.text import refuse
from workers.operations import running
from workers.operations.waiting import Tally
from workers.pipeline.desk import Desk
from workers.pipeline.indexing import NameIndex
from workers.pipeline.link_batch import method_of, to_rows
from workers.store import backlog, documents, jobs, name_index, sources
from workers.store.documents import Correction, Document
from workers.store.reports import Record
from workers.store.transaction import Row, Transaction, in_batches

AROUND = 90
COLUMNS = ("document", "start_offset", "end_offset", "mention", "uri", "label", "confidence", "type")


def to_expansion(assignments: Iterable[str]) -> Expansion:
    """From texts such as `candidates=q+l`."""
    chosen = {
        name.strip().replace("-", "_"): value
        for name, _, value in (each.lower().partition("=") for each in assignments)
    }
    if unknown := chosen.keys() - vars(Expansion()).keys():
        raise UsageError(f"query-expansion has no setting {min(unknown)!r}; it has {', '.join(vars(Expansion()))}")
    try:
        return msgspec.convert(chosen, Expansion, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"--expansion: {error}") from error


def open_base(context: Context) -> NameIndex:
    """The knowledge base, brought up to date. Stops if it has no entities."""
    index, database = NameIndex(context), context.database
    index.catch_up()
    is_remote = not database.read(sources.of_graph, sources.REFERENCE_GRAPH) and not any(
        each.kind == "file" for each in database.read(sources.of_graph)
    )
    if not index.size():
        raise InputError("there are no entities to link to; give --reference FILE, or fetch some with `kgbrief run`")
    if is_remote:
        context.listener.note(f"linking to the {database.read(name_index.count, 'entries'):,} entities fetched so far")
    return index


def submit(context: Context, texts: Iterable[Document], expansion: Expansion | None = None) -> dict[int, str]:
    """Store documents and queue their jobs. Returns their names by key, in order."""

    def queue(transaction: Transaction, batch: list[Document]) -> None:
        documents.store(transaction, batch)
        jobs.submit_named(transaction, "link", [each.name for each in batch])

    def distinct() -> Iterator[Document]:
        for each in texts:
            if each.key in submitted:
                refuse(context, f"two documents are called {each.name!r}; the first is kept")
            else:
                submitted[each.key] = each.name
                yield each._replace(options=options)

    submitted: dict[int, str] = {}
    if context.settings.linker == "query-expansion":
        expansion = expansion or Expansion()
    options = orjson.dumps(expansion).decode()
    for batch in in_batches(distinct(), 500):
        context.database.write(queue, batch)
    return submitted


def links_of(context: Context, names: Mapping[int, str], explain: bool = False) -> Iterator[Record]:
    """Rows as in `report_links` with their `candidates`; with `explain`, also the expanded `query`."""
    for keys in in_batches(names, 500):
        places = {key: place for place, key in enumerate(keys)}
        rows = sorted(context.database.read(documents.links, keys), key=lambda row: places[row[0]])
        queries = _expanded(context, rows) if explain else {}
        for row in rows:
            yield _record(names[row[0]], row) | queries.get((row[0], row[1:3]), {})


def _record(name: str, row: Row) -> Record:
    _, *fields, method, candidates = row
    listed = [{"uri": uri, "label": label, "score": score} for uri, label, score in orjson.loads(candidates)]
    return dict(zip(COLUMNS, (name, *fields), strict=True)) | {"method": method, "candidates": listed}


def to_records(text: str, links: Sequence[Link]) -> list[Record]:
    """As `links_of`, for links that were not stored."""
    return [_record("", row) for row in to_rows(0, text, links, "")]


def mentions_in_context(context: Context, uri: str, limit: int) -> list[Record]:
    """Documents that mention an entity, each with the words around its first mention."""
    mentions = []
    for key, start, end in context.database.read(documents.first_mentions, uri, limit):
        for name, text, *_ in context.database.read(documents.read, [key]):
            before, after = text[max(start - AROUND, 0) : start], text[end : end + AROUND]
            mentions.append(
                {
                    "document": name,
                    "start": start,
                    "before": "… " + before.split(" ", 1)[-1] if start > AROUND else before,
                    "mention": text[start:end],
                    "after": after.rsplit(" ", 1)[0] + " …" if end + AROUND < len(text) else after,
                }
            )
    return sorted(mentions, key=lambda each: each["document"])


def _expanded(context: Context, rows: Sequence[Any]) -> dict[tuple[int, Span], Record]:
    explained: dict[tuple[int, Span], Record] = {}
    with closing(Desk(context)) as desk:
        for document in context.database.read(documents.read, {row[0] for row in rows}):
            method, passages = method_of(desk, document.options), [Passage(document.text)]
            candidates = candidates_for(
                passages, [[row[1:3] for row in rows if row[0] == document.key]], desk.index, method
            )
            models = expanded_queries(candidates, passages, method if isinstance(method, Expansion) else Expansion(), 8)
            for query, words in zip(candidates.queries, models, strict=True):
                explained |= {
                    (document.key, span): {"names": [query.name, *query.alternatives], "query": words}
                    for span in query.spans
                }
    return explained


def correct(context: Context, name: str, span: Span, uri: str | None) -> list[int]:
    """Fix what a span of a stored document links to, for good. Returns the job that applies it."""

    def work(transaction: Transaction) -> list[int]:
        found = documents.find(transaction, name)
        text = found.text.replace("\0", "\ufffd")
        if not 0 <= span[0] < span[1] <= len(text):
            raise InputError(f"{span[0]}-{span[1]} is not within the {len(text)} characters of {name!r}")
        mention = text[slice(*span)]
        earlier = len(re.findall(re.escape(mention), text[: span[0]]))
        iri = uri and name_index.identify(transaction, uri)
        documents.correct(transaction, found.key, Correction(*span, mention, earlier, iri))
        return jobs.submit_named(transaction, "link", [found.name])

    return context.database.write(work)


def finish(context: Context, keys: Iterable[int], concurrency: int | None = None) -> Tally:
    """Wait for link jobs, and then for the digests that their links outdated."""
    tally = running.finish(context, keys, concurrency)
    if outdated := context.database.read(backlog.open_of_kind, "digest"):
        running.finish(context, outdated)
    return tally
