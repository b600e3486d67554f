"""Links, and choosing one for each mention."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from models.linking.candidates import Candidates, find_candidates
from models.linking.entries import EntityType, Entry
from models.linking.knowledge_base import KnowledgeBase
from models.linking.linker import Linker, Scores
from models.linking.passages import Passage, Span

KEPT_CANDIDATES = 4


class ScoredEntry(NamedTuple):
    entry: Entry
    score: float


class Link(NamedTuple):
    """What a mention means."""

    span: Span
    entry: Entry | None
    """None is NIL: the knowledge base has no such entity."""
    confidence: float
    entity_type: EntityType
    candidates: Sequence[ScoredEntry] = ()
    """The best few, each with its probability or score."""
    routes: int = 0
    """A bit for each `NameMatch` and `Route` that led to the entry."""
    similarity: float = 0.0
    coverage: float = 0.0
    """That of the `NearMatch` that led to it, if one did."""


def link_mentions(
    passages: Sequence[Passage],
    mentions: Sequence[Collection[Span]],
    given: Sequence[bool],
    base: KnowledgeBase,
    linker: Linker,
) -> list[list[Link]]:
    """Link every mention to its likeliest candidate, or to NIL. `given` tells whether the user marked them."""
    candidates = find_candidates(passages, mentions, given, base, linker.sources)
    scores = linker.score(candidates, passages, base)
    linked: list[list[Link]] = [[] for _ in passages]
    for query, link in zip(candidates.queries, _choose(candidates, scores), strict=True):
        linked[query.document].extend(Link(span, *link[1:]) for span in query.spans)
    return linked


def _choose(candidates: Candidates, scores: Scores) -> list[Link]:
    """The link of each query's first mention."""
    order = np.lexsort((-scores.scores, candidates.query))
    entries = [candidates.entries[entry] for entry in candidates.entry[order].tolist()]
    values, probabilities, routes, similarities, coverages = (
        column[order].tolist()
        for column in (
            scores.scores,
            scores.probabilities,
            candidates.routes,
            candidates.similarities,
            candidates.coverages,
        )
    )
    of_no_candidate = 1 - np.bincount(candidates.query, scores.probabilities, len(candidates.queries))
    nil = (scores.nil_share * np.maximum(of_no_candidate, 0)).tolist()
    links = []
    for query, (start, end), of_nil in zip(candidates.queries, pairwise(candidates.starts.tolist()), nil, strict=True):
        rows = range(start, min(end, start + KEPT_CANDIDATES))
        best = [ScoredEntry(entries[row], values[row]) for row in rows if values[row] > -np.inf]
        if best and probabilities[start] > of_nil:
            entity_type = EntityType(entries[start].entity_type or query.entity_type)
            links.append(
                Link(
                    query.spans[0],
                    entries[start],
                    probabilities[start],
                    entity_type,
                    best,
                    routes[start],
                    similarities[start],
                    coverages[start],
                )
            )
        else:
            links.append(Link(query.spans[0], None, of_nil, query.entity_type, best))
    return links
