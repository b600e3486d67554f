"""Fitting the summarizer to the user's own examples."""

import io
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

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
from workers.db.transaction import Transaction
from workers.enrichment import running
from workers.enrichment.inference import EnricherCache
from workers.enrichment.spool import SubmissionSpool
from workers.enrichment.store import cards
from workers.errors import InputError
from workers.graph.cache import GraphCache
from workers.graph.invalidation import change_recipe
from workers.inputs.records import read_records
from workers.inputs.uris import to_submission
from workers.queue.job import Submission
from workers.training.corpus import tabulate_nodes
from workers.training.store import trained
from workers.training.store.trained import TrainedWeights
from workers.training.weights import Evaluation


class _Example(NamedTuple):
    entity: Submission
    summaries: list[set[str]]
    """Each is a set of N-Triples lines."""


def train_summarizer(context: Context, path: Path) -> Evaluation:
    """Fit a ranker to the summaries in a file, store it, and queue every summary to be made again with it."""
    gold_by_uri = _read_gold(context, path)
    cache = GraphCache(context)
    enricher, stored = EnricherCache(context).current(cache), cache.graph.read(list(map(key_of, gold_by_uri)))
    if enricher is None or len(stored) < FOLDS:
        raise InputError(f"training needs summaries of at least {FOLDS} entities that the source has")
    facts = tabulate_nodes(cache.graph, (stored[uri] for uri in sorted(stored)))
    evidence = enricher.evidence(facts)
    gold = [gold_by_uri[description.iri] for description in facts.descriptions]
    features, rates = extract(facts, evidence), pick_rates(facts, gold)
    if len(np.unique(facts.entity[rates > 0])) < FOLDS:
        raise InputError(f"{path}: its triples are not in the entities' descriptions; check their spelling")

    folds, held_out_scores = np.arange(len(gold)) % FOLDS, np.zeros(len(gold))
    for fold in range(FOLDS):
        context.listener.progress("cross-validating", fold, FOLDS)
        is_held_out = folds == fold
        blend = weights.blend_with(fit_ranker(facts, features, rates, ~is_held_out), int(np.sum(~is_held_out)))
        ranking = ranked.SUMMARIZER.rank(facts, replace(evidence, blend=blend))
        held_out_scores[is_held_out] = _score(facts, evidence, ranking, gold)[is_held_out]
    current_scores = _score(facts, evidence, enricher.summarizer.rank(facts, evidence), gold)
    ranker = fit_ranker(facts, features, rates, np.ones(len(gold), bool))
    _store(context, TrainedWeights(len(gold), weights.to_bytes(ranker)))
    return Evaluation(len(gold), float(current_scores.mean()), float(held_out_scores.mean()))


def reset_summarizer(context: Context) -> None:
    """Go back to the shipped ranker, and queue every summary to be made again with it."""
    _store(context, None)


def _store(context: Context, fitted: TrainedWeights | None) -> None:
    def store(transaction: Transaction) -> None:
        trained.replace(transaction, "summarizer", fitted)
        change_recipe(context, transaction, {"summarizer_checksum": crc32(fitted.weights) if fitted else None})

    context.database.write(store)


def _read_gold(context: Context, path: Path) -> dict[str, list[set[str]]]:
    """Read the examples, enrich their entities, and return the summaries by the URIs that those resolved to."""
    examples = list(read_records(context, path, _to_example))
    with closing(SubmissionSpool(example.entity for example in examples)) as spool:
        running.enrich(context, spool)
    gold: dict[str, list[set[str]]] = {}
    for entity, summaries in examples:
        if uri := context.database.read(cards.resolve, entity.submitted):
            gold.setdefault(uri, []).extend(summaries)
        else:
            context.listener.refuse(f"{path}: {entity.submitted} is not in the source")
    return gold


def _to_example(record: dict[str, Any], _line_number: int) -> _Example:
    uri, summaries = record.get("uri"), record.get("summaries")
    are_lists = isinstance(summaries, list) and all(isinstance(summary, list) and summary for summary in summaries)
    if not (isinstance(uri, str) and summaries and are_lists):
        raise ValueError('expected {"uri": ..., "summaries": [["N-Triples line", ...], ...]}')
    return _Example(to_submission(uri), list(map(_normalize, summaries)))


def _normalize(lines: list[Any]) -> set[str]:
    text = "\n".join(map(str, lines)).encode()
    return {to_ntriples(*triple) for triple in read_triples(io.BytesIO(text), "lines", "")}


def _score(facts: Facts, evidence: Evidence, ranking: Ranking, gold: Gold) -> Floats:
    """Return each entity's mean F. Each of the user's summaries is compared with ours of the same size."""
    longest = max(len(summary) for summaries in gold for summary in summaries)
    scores = []
    chosen = choose(facts, evidence.values, ranking, longest, standalone=evidence.standalone)
    for rows, summaries in zip(chosen, gold, strict=True):
        lines = list(map(facts.triple, rows))
        scores.append(np.mean([f_measure(lines[: len(summary)], [summary]) for summary in summaries]))
    return np.array(scores)
