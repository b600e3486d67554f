"""The client of `kgbrief serve`."""

import os
import random
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

import httpx
import msgspec

from api_client.iris import without_credentials
from api_client.records import (
    MAX_BATCH,
    NO_ROUTE,
    Entity,
    Job,
    Link,
    LinkedDocument,
    Page,
    Pair,
    Problem,
    Receipt,
    Refusal,
    Requeued,
    Sentence,
    Status,
)

if TYPE_CHECKING:
    import rdflib

T = TypeVar("T")
BATCH_CHARACTERS = 4_000_000
"""The most text in one request. At six bytes for an escaped character, it is within the service's limit."""
JOBS_PER_POLL = 1000
_RETRIED_STATUSES = (429, 502, 503, 504)
_FINAL_STATES = ("done", "not_found", "failed")


class ServiceError(Exception):
    """Something went wrong between this client and the service."""


class Unavailable(ServiceError):
    """The service could not be reached, even after retries. The same call may work later."""


class Refused(ServiceError):
    """The service will not do this until the request, or the token, is mended."""


class NotStored(Refused):
    """The service has no such entity, document or job."""


class Client:
    """A connection to the service at `url`. The token defaults to `KGBRIEF_TOKEN`.

    Every call is safe to repeat, and is repeated `retries` times while the service is unavailable.
    """

    def __init__(
        self, url: str = "http://127.0.0.1:8000", token: str | None = None, timeout: float = 120, retries: int = 6
    ) -> None:
        token = (token or os.environ.get("KGBRIEF_TOKEN", "")).strip()
        # A proxy from the environment cannot reach this machine's loopback, and should not see the token.
        is_local = httpx.URL(url).host in ("localhost", "127.0.0.1", "::1")
        headers = {b"Authorization": b"Bearer " + token.encode()} if token else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout, trust_env=not is_local)
        self._retries = retries

    def close(self) -> None:
        """Close the connections."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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

    def graph(self, uris: str | Iterable[str] | None = None) -> "rdflib.Graph":
        """The summaries, types and matches of these entities, or of all, as triples."""
        from api_client.graphs import to_graph

        return to_graph(self.entities() if uris is None else map(self.entity, _listed(uris)))

    def link(self, text: str, mentions: Sequence[tuple[int, int]] | None = None) -> list[Link]:
        """Link a text at once, and store nothing. Without `mentions` they are spotted."""
        spans = None if mentions is None else [{"start": start, "end": end} for start, end in mentions]
        return self._call(list[Link], "POST", "/api/link", json={"text": text, "mentions": spans})

    def links(self, document: str) -> list[Link]:
        """The links of the stored document with this id."""
        return self._call(LinkedDocument, "GET", "/api/document", params={"id": document}).links

    def digest(
        self, texts: str | Iterable[str] = (), entity: str | None = None, words: int | None = None, timeout: float = 600
    ) -> list[Sentence]:
        """The sentences that best sum up `texts`, or all that is written about `entity`, in reading order."""
        asked = {"documents": [{"text": text} for text in _listed(texts)], "entity": entity, "words": words}
        (job,) = self.wait(self._call(Receipt, "POST", "/api/digests", json=asked), timeout)
        if job.state != "done":
            raise ServiceError(f"the digest failed: {job.error}")
        return self._call(list[Sentence], "GET", "/api/digest", params={"id": job.submitted})

    def matches(self, uri: str) -> list[Pair]:
        """The matches of an entity or a term, and its candidates, the likeliest first."""
        return self._call(list[Pair], "GET", "/api/matches", params={"uri": uri})

    def decide(
        self, decision: Literal["accept", "reject", "undo"], uri: str, match: str | None = None, type: str | None = None
    ) -> Receipt:
        """Accept or reject a match or a type of `uri`, or undo that. `wait` for the receipt to see the results."""
        asked = {"uri": uri, "match": match, "type": type, "decision": decision}
        return self._call(Receipt, "POST", "/api/decisions", json={"decisions": [asked]})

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

    def _call(self, result_type: type[T], method: str, path: str, **request: Any) -> T:
        response = self._send(method, path, request)
        try:
            if response.is_success:
                return msgspec.json.decode(response.content, type=result_type)
            detail = msgspec.json.decode(response.content, type=Problem).detail
        except msgspec.DecodeError as error:
            url = without_credentials(str(self._http.base_url))
            message = f"{url} answered {response.status_code} {response.reason_phrase}, and not with kgbrief's JSON"
            if response.is_client_error:
                raise Refused(message) from error
            raise ServiceError(message) from error
        if response.status_code == 404 and detail != NO_ROUTE:
            raise NotStored(detail)
        raise Refused(detail)

    def _send(self, method: str, path: str, request: dict[str, Any]) -> httpx.Response:
        attempt = 0
        while True:
            try:
                response = self._http.request(method, path, **request)
                return response.raise_for_status() if response.status_code in _RETRIED_STATUSES else response
            except httpx.LocalProtocolError:
                raise Refused("the token cannot be sent in a header") from None  # its message would quote it
            except (ValueError, httpx.InvalidURL) as error:
                raise Refused(f"this cannot be sent: {error}") from error
            except httpx.UnsupportedProtocol as error:
                raise Refused("the service's URL must begin with http:// or https://") from error
            except (httpx.TransportError, httpx.HTTPStatusError) as error:
                if attempt >= self._retries:
                    raise Unavailable(without_credentials(f"{self._http.base_url}: {error}")) from error
            time.sleep(min(0.1 * 2**attempt, 10) * random.uniform(1, 1.5))
            attempt += 1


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
