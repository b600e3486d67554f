"""Digests: submitting and reading."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from models.digests import Method
from models.graph.wording import printable
from models.text.wordnet import open_wordnet
from workers.context import Context
from workers.errors import Unknown
from workers.inputs.documents import read_documents, to_document
from workers.inputs.records import read_records
from workers.inputs.text import name_of, refuse
from workers.settings import Settings
from workers.store import backlog, entities, name_index, tasks
from workers.store.jobs import job_key
from workers.store.reports import Record
from workers.store.transaction import in_batches

USUAL_WORDS = 100
COLUMNS = ("digest", "position", "rank", "sentence", "document")


class Subject(NamedTuple):
    """What one digest is of: named texts, or an entity."""

    name: str
    documents: Sequence[tuple[str, str]] = ()
    entity: str | None = None


def check_method(settings: Settings, method: Method) -> None:
    """With a broker, only the workers know what they have."""
    if method == "pca" and not settings.broker:
        open_wordnet(settings.wordnet)


def of_files(context: Context, paths: Sequence[Path]) -> Subject:
    documents = [document[:2] for path in paths for document in read_documents(context, path)]
    return Subject(" + ".join(map(name_of, paths)), documents)


def of_entity(context: Context, typed: str) -> Subject:
    uri = context.database.read(entities.resolve, typed) or context.database.read(name_index.identify, typed)
    return Subject(uri, entity=uri)


def read_sets(context: Context, path: Path) -> Iterator[Subject]:
    def to_subject(record: dict[str, Any], number: int) -> Subject:
        name = printable(str(record.get("id", f"{name_of(path)}:{number}")))
        members = record.get("documents", [record])
        if not isinstance(members, list):
            raise ValueError("'documents' must be a list of objects with 'text'")
        fields = (
            {key.lower(): value for key, value in each.items()} if isinstance(each, dict) else {"text": each}
            for each in members
        )
        return Subject(name, [to_document(each, f"{name}:{place}")[:2] for place, each in enumerate(fields, 1)])

    return read_records(context, path, to_subject)


def submit(
    context: Context,
    subjects: Iterable[Subject],
    words: int | None = None,
    sentences: int | None = None,
    method: Method = "coverage",
) -> dict[int, str]:
    """Queue a job for each. Returns their names by key."""
    language = context.settings.named_recipe().get("language")
    how = {
        "words": words or (None if sentences else USUAL_WORDS),
        "sentences": sentences,
        "method": method,
        "language": language,
    }
    submitted: dict[int, str] = {}
    for batch in in_batches(subjects, 200):
        requests = {}
        for name, documents, entity in batch:
            if job_key(name, "digest") in submitted:
                refuse(context, f"two sets are called {name!r}; the first is kept")
            else:
                submitted[job_key(name, "digest")] = name
                requests[name] = {"documents": documents, "entity": entity, **how}
        context.database.write(tasks.submit, "digest", requests)
    return submitted


def digests_of(context: Context, names: Mapping[int, str]) -> Iterator[Record]:
    for key, name in names.items():
        rows = context.database.read(tasks.results, "digests", key, "position")
        if not rows:
            context.listener.note(f"{name}: there is no text, or no sentence within the budget")
        yield from ({"digest": name} | row for row in rows)


def read(context: Context, name: str) -> list[Record]:
    database = context.database
    job = database.read(backlog.outcome, "digest", name)
    if job and job.state != "done":
        raise Unknown(f"the digest {name!r} is not ready: its job is {job.state}")
    rows = database.read(tasks.digest, name)
    if not (job or rows):
        raise Unknown(f"there is no digest {name!r}")
    return rows
