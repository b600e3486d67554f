"""Fitting the linker to the user's own examples."""

from pathlib import Path
from typing import Any

import numpy as np

from models.linking import weights
from models.linking.examples import Example
from models.linking.linking import Text, link
from models.linking.passages import Span
from models.linking.ranked import RankedLinker
from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import InputError
from workers.inputs.documents import to_document
from workers.inputs.records import read_records
from workers.linking.dependencies import report_index_change
from workers.linking.index import NameIndex, open_base
from workers.training.store import trained
from workers.training.store.trained import TrainedWeights
from workers.training.weights import Evaluation

FOLDS = 4


def train_linker(context: Context, path: Path) -> Evaluation:
    """Fit a linker to the documents in a file, store it, and queue every document to be linked again with it."""
    from models.linking.training import train  # brings in SciPy's optimisers

    base = open_base(context)
    examples = [example for example in read_records(context, path, _to_example) if example.answers]
    if len(examples) < FOLDS:
        raise InputError(f"training needs at least {FOLDS} documents with mentions")
    held_out = []
    for fold in range(FOLDS):
        context.listener.progress("cross-validating", fold, FOLDS)
        others = [example for place, example in enumerate(examples) if place % FOLDS != fold]
        held_out += _check(train(others, base, weights.shipped()), examples[fold::FOLDS], base)
    current = _check(base.linker, examples, base)
    _store(context, TrainedWeights(len(examples), weights.to_bytes(train(examples, base, weights.shipped()))))
    return Evaluation(len(current), float(np.mean(current)), float(np.mean(held_out)))


def reset_linker(context: Context) -> None:
    """Go back to the shipped weights, and queue every document to be linked again with them."""
    _store(context, None)


def _store(context: Context, fitted: TrainedWeights | None) -> None:
    def store(transaction: Transaction) -> None:
        trained.replace(transaction, "linker", fitted)
        report_index_change(transaction, None)

    context.database.write(store)


def _to_example(record: dict[str, Any], _line_number: int) -> Example:
    document = to_document(record, "")
    if document.mentions is None or not all("uri" in mention for mention in record.get("mentions", [{}])):
        raise ValueError("expected 'mentions', each with 'start', 'end' and a 'uri' that may be null")
    answers: dict[Span, list[str]] = {span: [] for span in document.mentions}
    for span, mention in zip(document.mentions, record["mentions"], strict=True):
        if mention["uri"]:
            answers[span].append(str(mention["uri"]))
    return Example(document.text, answers)


def _check(linker: RankedLinker, examples: list[Example], base: NameIndex) -> list[bool]:
    """Return for each mention whether `linker` gets it right."""
    linked = link([Text(example.text, list(example.answers)) for example in examples], base, linker)
    return [
        found.entry.iri in example.answers[found.span] if found.entry else not example.answers[found.span]
        for links, example in zip(linked, examples, strict=True)
        for found in links
    ]
