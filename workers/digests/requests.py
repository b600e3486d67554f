"""Asking for digests, and reading them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from models.digests import Method
from models.graph.wording import printable
from models.text.wordnet import open_wordnet
from workers.batching import in_batches
from workers.config.settings import Settings
from workers.context import Context
from workers.db.views import Record
from workers.digests.store import DIGEST, SENTENCES, DigestRequest
from workers.enrichment.store import cards
from workers.errors import NotStoredError
from workers.inputs.documents import Document, read_documents, to_document, without_markup
from workers.inputs.records import read_records
from workers.inputs.text import name_of
from workers.linking.store import index
from workers.queue.store import backlog

KIND = DIGEST.name
DEFAULT_WORDS = 100
COLUMNS = ("digest", "position", "rank", "sentence", "document")


class Subject(NamedTuple):
    """What one digest is of: named texts, or an entity."""

    name: str
    documents: Sequence[tuple[str, str]] = ()
    entity: str | None = None


def check_method(settings: Settings, method: Method) -> None:
    """Stop now if the method needs WordNet and there is none. With a broker, only the workers know what they have."""
    if method == "pca" and not settings.broker:
        open_wordnet(settings.wordnet)


def of_files(context: Context, paths: Sequence[Path]) -> Subject:
    """Return one subject with the documents of all these files."""
    texts = [(document.name, document.text) for path in paths for document in read_documents(context, path)]
    return Subject(" + ".join(map(name_of, paths)), texts)


def of_entity(context: Context, typed: str) -> Subject:
    """Return the subject for all that is written about an entity."""
    uri = context.database.read(cards.resolve, typed) or context.database.read(index.identify, typed)
    return Subject(uri, entity=uri)


def read_sets(context: Context, path: Path) -> Iterator[Subject]:
    """Yield a subject for each line of a JSON Lines file."""

    def to_subject(record: dict[str, Any], line_number: int) -> Subject:
        name = printable(str(record.get("id", f"{name_of(path)}:{line_number}")))
        members = record.get("documents", [record])
        if not isinstance(members, list):
            raise ValueError("'documents' must be a list of objects with 'text'")
        texts = []
        for place, member in enumerate(members, 1):
            fields = member if isinstance(member, dict) else {"text": member}
            document = to_document({key.lower(): value for key, value in fields.items()}, f"{name}:{place}")
            texts.append((document.name, document.text))
        return Subject(name, texts)

    return read_records(context, path, to_subject)


def submit(
    context: Context,
    subjects: Iterable[Subject],
    words: int | None = None,
    sentences: int | None = None,
    method: Method = "coverage",
    language: str | None = None,
) -> dict[int, str]:
    """Queue a job for each subject. Returns their names by key."""
    if not (words or sentences):
        words = DEFAULT_WORDS
    submitted: dict[int, str] = {}
    for batch in in_batches(subjects, 200):
        requests = {}
        for name, texts, entity in batch:
            if DIGEST.key(name) in submitted:
                context.refuse(f"two sets are called {name!r}; the first is kept")
            else:
                submitted[DIGEST.key(name)] = name
                visible = [without_markup(Document(*named))[:2] for named in texts]
                requests[name] = DigestRequest(visible, entity, words, sentences, method, language)
        context.database.write(DIGEST.submit, requests)
    return submitted


def sentences_of(context: Context, names: Mapping[int, str]) -> Iterator[Record]:
    """Yield the sentences of these digests, given by key, in reading order."""
    for key, name in names.items():
        rows = sorted(context.database.read(SENTENCES.read, key), key=lambda row: row.position)
        if not rows:
            context.listener.note(f"{name}: there is no text, or no sentence within the budget")
        yield from ({"digest": name, **row._asdict()} for row in rows)


def read_digest(context: Context, name: str) -> list[Record]:
    """Return a digest's sentences in reading order, or raise an error that says why there are none yet."""
    key, job = DIGEST.key(name), context.database.read(backlog.status_of, KIND, name)
    if job and context.database.read(backlog.is_pending, key):
        raise NotStoredError(f"the digest {name!r} is not ready: its job is {job.state}")
    sentences = list(sentences_of(context, {key: name}))
    if not (job or sentences):
        raise NotStoredError(f"there is no digest {name!r}")
    return sentences
