"""Fitting the summarizer to a user's own examples."""

import io
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from api_client.rdf import read_triples
from models.arrays import Floats
from models.graph.facts import Facts
from models.graph.terms import key_of, to_ntriples
from models.summaries import ranked, weights
from models.summaries.features import extract
from models.summaries.selection import choose
from models.summaries.summarizer import Evidence, Ranking
from models.summaries.training import FOLDS, Gold, f_measure, fit_ranker, pick_rates
from workers.context import Context
from workers.errors import InputError
from workers.inputs.records import read_records
from workers.inputs.uris import to_submission
from workers.operations.reshaping import Trial, set_trained
from workers.operations.running import run
from workers.pipeline.desk import Desk
from workers.store import entities
from workers.store.jobs import Submission


def _example(record: dict[str, Any], _: int) -> tuple[Submission, list[set[str]]]:
    uri, summaries = record.get("uri"), record.get("summaries")
    is_list = isinstance(summaries, list) and all(isinstance(each, list) and each for each in summaries)
    if not (isinstance(uri, str) and summaries and is_list):
        raise ValueError('expected {"uri": ..., "summaries": [["N-Triples line", ...], ...]}')
    texts = ("\n".join(map(str, summary)).encode() for summary in summaries)
    return to_submission(uri), [
        {to_ntriples(*each) for each in read_triples(io.BytesIO(text), "lines", "")} for text in texts
    ]


def train_summarizer(context: Context, path: Path) -> Trial:
    """Fit a ranker, store it, and queue every summary to be made again with it."""
    examples = list(read_records(context, path, _example))
    run(context, [submission for submission, _ in examples])
    gold: dict[str, list[set[str]]] = {}
    for submission, summaries in examples:
        if uri := context.database.read(entities.resolve, submission.submitted):
            gold.setdefault(uri, []).extend(summaries)
        else:
            context.listener.refuse(f"{path}: {submission.submitted} is not in the source")
    with closing(Desk(context)) as desk:
        enricher, stored = desk.enricher(), desk.graph.describe(list(map(key_of, gold)))
        if enricher is None or len(stored) < FOLDS:
            raise InputError(f"training needs summaries of at least {FOLDS} entities that the source has")
        facts = enricher.tabulate([stored[uri] for uri in sorted(stored)])
        evidence = enricher.evidence(facts)
    theirs = [gold[each.iri] for each in facts.descriptions]
    features, rates = extract(facts, evidence), pick_rates(facts, theirs)
    if len(np.unique(facts.entity[rates > 0])) < FOLDS:
        raise InputError(f"{path}: its triples are not in the entities' descriptions; check their spelling")

    folds, scores = np.arange(len(theirs)) % FOLDS, np.zeros(len(theirs))
    for fold in range(FOLDS):
        context.listener.progress("cross-validating", fold, FOLDS)
        blend = weights.blend_with(fit_ranker(facts, features, rates, folds != fold), int(np.sum(folds != fold)))
        ranking = ranked.SUMMARIZER.rank(facts, replace(evidence, blend=blend))
        scores[folds == fold] = _scores(facts, evidence, ranking, theirs)[folds == fold]
    current = enricher.summarizer.rank(facts, evidence)
    stored_ranker = weights.to_bytes(fit_ranker(facts, features, rates, folds >= 0))
    context.database.write(set_trained, "summarizer", (len(theirs), stored_ranker))
    return Trial(len(theirs), float(_scores(facts, evidence, current, theirs).mean()), float(scores.mean()))


def _scores(facts: Facts, evidence: Evidence, ranking: Ranking, gold: Gold) -> Floats:
    """Each of their summaries is compared with ours of the same size."""
    chosen = choose(facts, evidence.values, ranking, max(len(summary) for each in gold for summary in each))
    ours = (list(map(facts.triple, rows)) for rows in chosen)
    return np.array(
        [
            np.mean([f_measure(lines[: len(one)], [one]) for one in theirs])
            for lines, theirs in zip(ours, gold, strict=True)
        ]
    )
