"""Asking for two graphs to be matched or aligned, and reading the pairs."""

from collections.abc import Sequence
from pathlib import Path

from models.matching import Method
from workers.context import Context
from workers.db.views import Record
from workers.errors import UsageError
from workers.graph import loading
from workers.graph.store.sources import INPUT_PREFIX
from workers.graph.uploads import Upload
from workers.inputs.uris import spellings
from workers.matching.store import ALIGN, MATCH, MATCHES, AlignRequest, MatchRequest, pairs_with

Input = Path | Upload
COLUMNS = ("uri", "match", "confidence", "kind", "method", "label", "match_label")


def locate_input(name: str) -> Path:
    """Return the file or folder that `name` stands for."""
    location = loading.locate(name)
    if not isinstance(location, Path):
        raise UsageError(f"match and align take RDF files, and {location} is none")
    return location


def submit_match(
    context: Context,
    inputs: Sequence[Input],
    method: Method = "propagation",
    classes: tuple[str | None, str | None] = (None, None),
    many: bool = False,
) -> int:
    """Load two graphs and queue the matching of their entities, or of those of `classes`. Returns the job's key.

    With one graph, the job finds its duplicates.
    """
    if len(inputs) == 1 and (classes[1] or many or method != "propagation"):
        raise UsageError("--class-b, --many and --method are for two graphs")
    request = MatchRequest(_load(context, inputs), method, classes, many)
    name = " ".join([_name(inputs), *filter(None, classes)])
    return context.database.write(MATCH.submit, {name: request})[0]


def submit_alignment(context: Context, inputs: tuple[Input, Input], method: Method = "propagation") -> int:
    """Load two ontologies and queue the alignment of their terms. Returns the job's key."""
    first, second = _load(context, inputs)
    request = AlignRequest((first, second), method)
    return context.database.write(ALIGN.submit, {_name(inputs): request})[0]


def accepted_pairs(context: Context, key: int) -> list[Record]:
    """Return the pairs that a job has accepted."""
    rows = [row for row in context.database.read(MATCHES.read, key) if row.accepted]
    rows.sort(key=lambda row: (row.kind, row.uri, -row.confidence, row.match))
    return [{column: getattr(row, column) for column in COLUMNS} for row in rows]


def pairs_of(context: Context, uri: str) -> list[Record]:
    """Return all that was found for an entity or a term, accepted or not."""
    return context.database.read(pairs_with, spellings(uri))


def _load(context: Context, inputs: Sequence[Input]) -> tuple[str, ...]:
    """Load each input as a graph of its own, and return the graphs' names."""
    graphs = tuple(INPUT_PREFIX + _location(given) for given in inputs)
    for given, graph in zip(inputs, graphs, strict=True):
        if isinstance(given, Upload):
            given.require_loaded(context)
        else:
            loading.load(context, [given], graph)
    return graphs


def _location(given: Input) -> str:
    return given.location if isinstance(given, Upload) else str(given.resolve())


def _name(inputs: Sequence[Input]) -> str:
    return " ~ ".join(map(_location, inputs))
