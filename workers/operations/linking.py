"""Linking documents: submitting, reading, correcting, explaining and training."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import orjson

from models.graph.terms import key_of
from models.linking import ranked
from models.linking.decisions import Link
from models.linking.entries import Match, name_key
from models.linking.expansion import Expansion, expanded_queries
from models.linking.linking import candidates_for, link
from models.linking.passages import Passage, Span
from workers.context import Context
from workers.errors import InputError, UsageError
from workers.inputs.documents import to_document
from workers.inputs.records import read_records
from workers.inputs.text import check_encoding, name_of, read_lines, refuse
from workers.inputs.uris import named, to_iri
from workers.operations import running
from workers.operations.reshaping import Trial, set_trained
from workers.operations.waiting import Tally
from workers.pipeline.desk import Desk
from workers.pipeline.indexing import NameIndex
from workers.pipeline.link_batch import method_of, to_rows
from workers.store import documents, jobs, name_index, sources
from workers.store.documents import Correction, Document
from workers.store.reports import Record
from workers.store.transaction import Row, Transaction, in_batches

FOLDS = 4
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


def set_names(context: Context, path: Path) -> None:
    """Replace the prior with a file of name, IRI and weight."""
    rows = []
    for number, line in enumerate(read_lines(path), 1):
        cells = [cell.strip() for cell in line.split("\t")]
        try:
            check_encoding(line)
            if len(cells) < 3 or not 0 <= (weight := float(cells[2].replace(",", "."))) < math.inf:
                raise ValueError("expected a name, an IRI and a weight, with tabs between them")
            rows.append((name_key(cells[0]), key_of(to_iri(cells[1])), int(Match.PRIOR), weight, name_index.FROM_USER))
        except ValueError as error:
            if any(cells) and (rows or "://" in line):  # else it is empty, or a heading
                refuse(context, f"{name_of(path)}: line {number}: {error}")
    if not rows:
        raise InputError(f"{name_of(path)} has no line of a name, an IRI and a weight, with tabs between them")
    context.database.write(name_index.replace_priors, rows)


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
        documents.correct(transaction, found.key, Correction(*span, mention, earlier, uri and named(uri).uri))
        return jobs.submit_named(transaction, "link", [name])

    return context.database.write(work)


def _example(record: dict[str, Any], _: int) -> tuple[str, dict[Span, str | None]]:
    document = to_document(record, "")
    if document.mentions is None or not all("uri" in each for each in record.get("mentions", [{}])):
        raise ValueError("expected 'mentions', each with 'start', 'end' and a 'uri' that may be null")
    return document.text, {span: each["uri"] for span, each in zip(document.mentions, record["mentions"], strict=True)}


def train_linker(context: Context, path: Path) -> Trial:
    """Fit a linker, store it, and queue every document to be linked again with it."""
    from models.linking.training import fit_to_documents  # brings in scikit-learn

    base = open_base(context)
    examples = [each for each in read_records(context, path, _example) if each[1]]
    if len(examples) < FOLDS:
        raise InputError(f"training needs at least {FOLDS} documents with mentions")

    def right(linker: ranked.Linker, tested: list[tuple[str, dict[Span, str | None]]]) -> list[bool]:
        found = link([text for text, _ in tested], [list(gold) for _, gold in tested], base, linker)
        return [
            (each.entry and each.entry.iri) == gold[each.span]
            for links, (_, gold) in zip(found, tested, strict=True)
            for each in links
        ]

    held_out = []
    for fold in range(FOLDS):
        context.listener.progress("cross-validating", fold, FOLDS)
        taught = [each for place, each in enumerate(examples) if place % FOLDS != fold]
        held_out += right(fit_to_documents(taught, base, ranked.shipped()), examples[fold::FOLDS])
    with closing(Desk(context)) as desk:
        current = right(desk.linker, examples)
    context.database.write(
        set_trained, "linker", (len(examples), fit_to_documents(examples, base, ranked.shipped()).to_bytes())
    )
    return Trial(len(current), float(np.mean(current)), float(np.mean(held_out)))


def finish(context: Context, keys: Iterable[int], concurrency: int | None = None) -> Tally:
    """Wait for link jobs, and then for the digests that their links outdated."""
    tally = running.finish(context, keys, concurrency)
    if outdated := context.database.read(jobs.open_of_kind, "digest"):
        running.finish(context, outdated)
    return tally
