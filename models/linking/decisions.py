"""Choosing each query's entry, or NIL."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from models.linking import expansion
from models.linking.candidates import Candidates
from models.linking.entries import EntityType, Entry, KnowledgeBase
from models.linking.expansion import Expansion
from models.linking.passages import Passage, Span
from models.linking.ranked import RankedLinker, Table, softmax_with_nil


class Link(NamedTuple):
    span: Span
    entry: Entry | None
    """None is NIL: the knowledge base has no such entity."""
    confidence: float
    entity_type: EntityType
    candidates: Sequence[tuple[Entry, float]] = ()
    """The best few, each with its chance or score."""


def decide(
    candidates: Candidates,
    passages: Sequence[Passage],
    base: KnowledgeBase,
    method: RankedLinker | Expansion,
    kept: int,
) -> Iterator[tuple[Entry | None, float, EntityType, list[tuple[Entry, float]]]]:
    scores: Floats = np.zeros(0)
    chances = scores
    if len(candidates.entry) and isinstance(method, RankedLinker):
        scores = chances = method.chances(Table(candidates, passages, base))
    elif isinstance(method, Expansion) and len(candidates.entry):
        scores = expansion.score(candidates, passages, base.background(), method)
        chances = softmax_with_nil(candidates, scores - method.threshold)
    nil = (1 - np.bincount(candidates.query, chances, len(candidates.queries))).tolist()
    order = np.lexsort((-scores, candidates.query))
    ranked = list(
        zip(
            [candidates.entries[each] for each in candidates.entry[order].tolist()], scores[order].tolist(), strict=True
        )
    )
    best_chances = chances[order].tolist()
    for query, (start, end), of_nil in zip(candidates.queries, pairwise(candidates.starts.tolist()), nil, strict=True):
        best = [each for each in ranked[start : min(end, start + kept)] if each[1] > -np.inf]
        if best and best_chances[start] > of_nil:
            yield best[0][0], best_chances[start], EntityType(best[0][0].entity_type or query.entity_type), best
        else:
            yield None, max(of_nil, 0.0), query.entity_type, best
