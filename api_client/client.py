"""The client of kgbrief's service, which `kgbrief.open` and `kgbrief.connect` both give."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from api_client.connection import Connection, NotStored, ServiceError
from api_client.progress import ProgressLine
from api_client.records import (
    MAX_BATCH,
    Brief,
    Entity,
    Job,
    Link,
    LinkedDocument,
    Member,
    Page,
    Pair,
    Progress,
    Receipt,
    Refusal,
    Report,
    Requeued,
    Sentence,
    SimilarEntity,
    Status,
    StoredLink,
    Topic,
    ViewRows,
)
from api_client.results import LinkedText, Results, View
from api_client.uploads import Data, Documents, Upload, documents_upload, graph_upload

if TYPE_CHECKING:
    import rdflib

T = TypeVar("T")
BATCH_CHARACTERS = 4_000_000
"""The most text in one request. At six bytes for an escaped character, it is within the service's limit."""
JOBS_PER_POLL = 1000
_FINAL_STATES = ("done", "not_found", "failed")


class InputWarning(UserWarning):
    """Some of the input was left out, or could not be enriched, while the rest went through."""


class Client:
    """A connection to the service at `url`. The token defaults to `KGBRIEF_TOKEN`.

    Every call is safe to repeat, and is repeated `retries` times while the service is unavailable.
    A long call shows its progress, or passes it to `progress`. Interrupting one loses nothing: call it again to go on.
    """

    _shares_files = False
    """Whether the service is this user's own, and reads files where they are. Any other is sent their content."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        token: str | None = None,
        timeout: float = 120,
        retries: int = 6,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._connection = Connection(url, token, timeout, retries)
        self._call = self._connection.call
        self.progress = progress

    def close(self) -> None:
        """Close the connections."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Graphs and their entities

    def load(
        self,
        data: Data,
        name: str | None = None,
        *,
        reference: bool = False,
        encoding: str | None = None,
        allow_shrink: bool = False,
    ) -> str:
        """Add a graph or table to the source graph, or to the `reference`, and return its location for `drop`.

        Data that is not a file needs a `name`. Loading a file or a name again replaces what it held.
        """
        options = {"allow_shrink": allow_shrink} | ({"encoding": encoding} if encoding else {})
        if not name and (location := self._location_of(data)):
            return self._operate(str, "load", json={"location": location, "reference": reference, **options})
        role = "reference" if reference else "source"
        return self._upload(str, "graph", graph_upload(data, name), role=role, **options)

    def drop(self, location: str) -> Report:
        """Remove a source, with all that rests on it. `status` lists the locations."""
        return self._operate(Report, "drop", json={"location": location})

    def run(
        self,
        data: Data | None = None,
        name: str | None = None,
        *,
        uris: str | Iterable[str] | None = None,
        encoding: str | None = None,
        allow_shrink: bool = False,
    ) -> Report:
        """Load `data`, if there is any, and enrich these `uris`, or else all entities of the loaded graphs."""
        if data is not None:
            self.load(data, name, encoding=encoding, allow_shrink=allow_shrink)
        asked = {"uris": None if uris is None else list(_listed(uris)), "allow_shrink": allow_shrink}
        return _warn_of_failures(self._operate(Report, "run", json=asked))

    def recompute(self, refit: bool = False, **settings: Any) -> Report:
        """Work out all results again, with new values for stored settings such as `k` or `language`."""
        return _warn_of_failures(self._operate(Report, "recompute", json={"settings": settings, "refit": refit}))

    def cards(self, uris: str | Iterable[str] | None = None) -> Results[Entity]:
        """The results for these entities, or for all."""
        return Results(Entity, self.entities() if uris is None else map(self.entity, _listed(uris)))

    def entity(self, uri: str) -> Entity:
        """The results for one entity. Raises NotStored if it has none."""
        return self._call(Entity, "GET", "/api/entity", params={"uri": uri})

    def entities(self) -> Iterator[Entity]:
        """All entities that have results, fetched a page at a time."""
        after: str | None = "0"
        while after:
            page = self._call(Page[Entity], "GET", "/api/entities", params={"after": after, "limit": 1000})
            yield from page.items
            after = page.next

    def search(self, query: str, limit: int = 20) -> Results[Entity]:
        """The entities that have this name, alias or identifier, or one like it, the likeliest first."""
        return Results(Entity, self._call(list[Entity], "GET", "/api/search", params={"q": query, "limit": limit}))

    def graph(self, uris: str | Iterable[str] | None = None) -> "rdflib.Graph":
        """The summaries, types and matches of these entities, or of all, as triples."""
        return self.cards(uris).to_rdflib()

    def view(self, name: str) -> View:
        """All rows of a SQL view, such as `summaries` or `report_links`."""
        first, *rest = self._connection.lines(ViewRows, "GET", "/api/view", params={"name": name})
        rows = (dict(zip(first.columns, row, strict=True)) for part in rest for row in part.rows)
        return View(first.name, first.columns, rows)

    # Text for language models

    def describe(self, entity: str, max_tokens: int = 200, about: str | None = None) -> str:
        """An entity's best facts as compact text, at four characters a token. An ambiguous name gives the choices.

        `entity` is a name or an IRI. Facts that bear on the question `about` come first.
        """
        asked = {"entity": entity, "max_tokens": max_tokens} | ({"about": about} if about else {})
        return self._call(Brief, "GET", "/api/describe", params=asked).text

    def context(self, text: str, max_tokens: int = 500) -> str:
        """Link a question, and describe the entities that it names. The text is empty if it names none."""
        return self._call(Brief, "POST", "/api/context", json={"text": text, "max_tokens": max_tokens}).text

    # Documents

    def link(self, text: str, mentions: Sequence[tuple[int, int]] | None = None) -> LinkedText:
        """Link a text at once, and store nothing. Without `mentions` they are spotted."""
        spans = None if mentions is None else [{"start": start, "end": end} for start, end in mentions]
        return LinkedText(text, self._call(list[Link], "POST", "/api/link", json={"text": text, "mentions": spans}))

    def link_documents(self, documents: Documents, encoding: str | None = None) -> Results[StoredLink]:
        """Store and link many documents, and return all their links."""
        options = {"encoding": encoding} if encoding else {}
        return Results(StoredLink, self._upload(list[StoredLink], "documents", documents_upload(documents), **options))

    def links(self, document: str) -> Results[Link]:
        """The links of the stored document with this id."""
        return Results(Link, self._call(LinkedDocument, "GET", "/api/document", params={"id": document}).links)

    def correct(self, document: str, start: int, end: int, uri: str | None) -> Results[Link]:
        """Set what a span of a stored document links to, or with None that it is NIL. Returns the new links."""
        asked = {"document": document, "start": start, "end": end, "uri": uri}
        self.wait(self._call(Receipt, "POST", "/api/corrections", json=asked))
        return self.links(document)

    def digest(
        self, texts: str | Iterable[str] = (), entity: str | None = None, words: int | None = None, timeout: float = 600
    ) -> Results[Sentence]:
        """The sentences that best sum up `texts`, or all that is written about `entity`, in reading order."""
        asked = {"documents": [{"text": text} for text in _listed(texts)], "entity": entity, "words": words}
        (job,) = self.wait(self._call(Receipt, "POST", "/api/digests", json=asked), timeout)
        if job.state != "done":
            raise ServiceError(f"the digest failed: {job.error}")
        return Results(Sentence, self._call(list[Sentence], "GET", "/api/digest", params={"id": job.submitted}))

    # Whole graphs

    def match(
        self,
        first: Data,
        second: Data,
        *,
        names: tuple[str, str] = ("first", "second"),
        classes: tuple[str | None, str | None] = (None, None),
        many: bool = False,
    ) -> Results[Pair]:
        """The same entities in two graphs or tables. `names` are for data that is not a file."""
        return self._pairs(zip((first, second), names, strict=True), classes=classes, many=many)

    def align(self, first: Data, second: Data) -> Results[Pair]:
        """The same classes, properties and concepts in two ontologies or thesauri."""
        return self._pairs([(first, "first"), (second, "second")], terms=True)

    def duplicates(self, data: Data, name: str = "rows") -> Results[Pair]:
        """The duplicates in one graph or table. The `match` of each is the representative of its group."""
        return self._pairs([(data, name)])

    def matches(self, uri: str) -> Results[Pair]:
        """The matches of an entity or a term, and its candidates, the likeliest first."""
        return Results(Pair, self._call(list[Pair], "GET", "/api/matches", params={"uri": uri}))

    def decide(
        self, decision: Literal["accept", "reject", "undo"], uri: str, match: str | None = None, type: str | None = None
    ) -> Receipt:
        """Accept or reject a match or a type of `uri`, or undo that. `wait` for the receipt to see the results."""
        asked = {"uri": uri, "match": match, "type": type, "decision": decision}
        return self._call(Receipt, "POST", "/api/decisions", json={"decisions": [asked]})

    def topics(self) -> Results[Topic]:
        """The graph's topics, the largest first."""
        return Results(Topic, self._operate(list[Topic], "topics"))

    def similar(self, uri: str, limit: int = 10) -> Results[SimilarEntity]:
        """The entities whose topics are nearest to this one's."""
        return Results(SimilarEntity, self._operate(list[SimilarEntity], "similar", json={"uri": uri, "limit": limit}))

    def communities(self, count: int | None = None) -> Results[Member]:
        """Each entity with its community, of which there are `count`, or as many as fit best."""
        return Results(Member, self._operate(list[Member], "communities", json={"count": count}))

    # The queue

    def submit(self, uris: str | Iterable[str]) -> Receipt:
        """Queue entities. A bad URI is listed in `refused`, and the rest go through."""
        return self._submit("/api/entities", "uris", _listed(uris))

    def submit_documents(self, texts: Mapping[str, str]) -> Receipt:
        """Store texts by id, and queue them to be linked."""
        documents = ({"id": name, "text": text} for name, text in texts.items())
        return self._submit("/api/documents", "documents", documents)

    def wait(self, receipt: Receipt, timeout: float = 600) -> list[Job]:
        """Wait until every job is done, not found or failed, and return them. After a TimeoutError they go on."""
        deadline = time.monotonic() + timeout
        pause = 0.01
        pending = dict.fromkeys(job for job in receipt.jobs if job is not None)
        ended: dict[int | None, Job] = {}
        while pending:
            asked = list(islice(pending, JOBS_PER_POLL))
            found = self._call(list[Job], "POST", "/api/jobs/lookup", json={"ids": asked})
            ended |= {job.id: job for job in found if job.state in _FINAL_STATES}
            still_open = {job.id for job in found if job.state not in _FINAL_STATES}
            for job_id in set(asked) - still_open:
                del pending[job_id]
            if still_open:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"up to {len(pending):,} jobs are unfinished after {timeout:g} s; see status()")
                pause = min(pause * 1.3, 1.0)
                time.sleep(pause)
        if gone := set(receipt.jobs) - ended.keys() - {None}:
            raise NotStored(f"{len(gone):,} of these jobs were pruned, or their entities forgotten")
        return [ended[job] for job in dict.fromkeys(receipt.jobs) if job is not None]

    def status(self) -> Status:
        """The state of the queue, the model, the sources and the feeds."""
        return self._call(Status, "GET", "/api/status")

    def retry(
        self, uris: str | Iterable[str] = (), host: str | None = None, cause: str | None = None, not_found: bool = False
    ) -> int:
        """Requeue failed and waiting jobs: all, or those that meet every condition given. Returns how many."""
        asked = {"uris": list(_listed(uris)), "host": host, "cause": cause, "not_found": not_found}
        return self._call(Requeued, "POST", "/api/retry", json=asked).requeued

    def _submit(self, path: str, field: str, items: Iterable[Any]) -> Receipt:
        receipt = Receipt(jobs=[], refused=[])
        for batch in _batches(items):
            part = self._call(Receipt, "POST", path, json={field: batch})
            offset = len(receipt.jobs)
            receipt.refused += [Refusal(offset + refusal.index, refusal.reason) for refusal in part.refused]
            receipt.jobs += part.jobs
        return receipt

    def _location_of(self, data: Data) -> str | None:
        """Return how the service can be told of `data` without being sent it, if it can."""
        if not (self._shares_files and isinstance(data, str | os.PathLike)):
            return None
        path = Path(data).expanduser()
        return str(path.absolute()) if path.exists() else os.fspath(data)  # which may be an endpoint

    def _pairs(self, inputs: Iterable[tuple[Data, str]], **options: Any) -> Results[Pair]:
        locations = []
        for data, name in inputs:
            location = self._location_of(data)
            if location is None:
                upload = graph_upload(data, None if isinstance(data, str | os.PathLike) else name)
                location = self._upload(str, "graph", upload, role="input")
            locations.append(location)
        return Results(Pair, self._operate(list[Pair], "match", json={"inputs": locations, **options}))

    def _upload(self, result_type: type[T], kind: str, upload: Upload, **options: Any) -> T:
        return self._operate(result_type, f"upload/{kind}", body=upload.body, params={"name": upload.name, **options})

    def _operate(self, result_type: type[T], name: str, **request: Any) -> T:
        refusals: list[str] = []
        with closing(ProgressLine()) as line:
            result = self._connection.operate(result_type, name, self.progress or line, refusals.append, **request)
        if refusals:
            warnings.warn("left out:\n" + "\n".join(refusals), InputWarning, stacklevel=4)
        return result


def _warn_of_failures(report: Report) -> Report:
    if report.failed or report.unfinished:
        causes = "".join(f"\n{group.jobs:,} {group.state}: {group.example}" for group in report.failures)
        warnings.warn(f"{report.failed + report.unfinished:,} jobs did not succeed{causes}", InputWarning, stacklevel=3)
    return report


def _listed(texts: str | Iterable[str]) -> Iterable[str]:
    return [texts] if isinstance(texts, str) else texts


def _batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    batch: list[Any] = []
    characters = 0
    for item in items:
        size = len(str(item))
        if batch and (len(batch) == MAX_BATCH or characters + size > BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(item)
        characters += size
    if batch:
        yield batch
