"""Teaching the linker: a user's own prior for names, and a user's own examples."""

import math
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from models.graph.terms import key_of
from models.linking import ranked
from models.linking.entries import Match, name_key
from models.linking.linking import link
from models.linking.passages import Span
from workers.context import Context
from workers.errors import InputError
from workers.inputs.documents import to_document
from workers.inputs.records import read_records
from workers.inputs.text import check_encoding, name_of, read_lines, refuse
from workers.inputs.uris import to_iri
from workers.operations.linking import open_base
from workers.operations.reshaping import Trial, set_trained
from workers.pipeline.desk import Desk
from workers.store import name_index

FOLDS = 4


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

    def right(linker: ranked.RankedLinker, tested: list[tuple[str, dict[Span, str | None]]]) -> list[bool]:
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
