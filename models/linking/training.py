"""Fitting the ranked linker to documents whose links are known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize
from sklearn.linear_model import LogisticRegression

from models.arrays import Floats
from models.forest import fit_forest, join_forests
from models.linking.belief import linked_places, place_traits
from models.linking.entries import KnowledgeBase
from models.linking.linking import candidates_for, link_spans
from models.linking.passages import Passage, Span
from models.linking.ranked import ROUNDS, RankedLinker, Table, softmax_with_nil
from models.linking.spotting import known_spans, spot

SHRINKAGE = 3.0
BASELINE = {"bias": 2.0, "log prior": 1.5, "log share of fame": 1.0, "TITLE": 1.0, "LONGER_NAME": 2.0}
ENOUGH_FOR_TREES = 1000
STEPS, TREES, DEPTH, RATE = 8, 10, 4, 0.25

Examples = Sequence[tuple[str, Mapping[Span, str | None]]]
"""Texts, each with what its mentions link to."""


@dataclass(frozen=True)
class Lesson:
    table: Table
    hits: Floats
    """For each candidate, how many of its query's mentions link to it."""
    mentions: Floats
    """For each candidate, how many mentions its query has. Both are scaled down for a name that recurs."""


def to_lesson(examples: Examples, base: KnowledgeBase) -> Lesson:
    passages = [Passage(text) for text, _ in examples]
    candidates = candidates_for(passages, [gold for _, gold in examples], base)
    table = Table(candidates, passages, base)
    answers = [[examples[query.document][1][span] for span in query.spans] for query in candidates.queries]
    pairs = zip(candidates.query.tolist(), candidates.entry.tolist(), strict=True)
    hits = np.array([answers[query].count(candidates.entries[entry].iri) for query, entry in pairs], np.float64)
    mentions = np.array(list(map(len, answers)), np.float64)[candidates.query]
    return Lesson(table, hits / np.sqrt(mentions), np.sqrt(mentions))


def fit_to_documents(examples: Examples, base: KnowledgeBase, start: RankedLinker) -> RankedLinker:
    lesson = to_lesson(examples, base)
    return fit_linker([lesson], len(lesson.hits) >= ENOUGH_FOR_TREES, start)


def fit_linker(lessons: Sequence[Lesson], with_trees: bool, start: RankedLinker | None = None) -> RankedLinker:
    """With `start`, weights are drawn towards its own, so that a few examples adjust it and do not replace it."""
    beliefs: list[Floats] = [np.zeros(len(lesson.hits)) for lesson in lessons]
    rounds, place_weights = [], start.place_weights if start else np.zeros(0)
    for number in range(ROUNDS):
        rows = [lesson.table.rows(belief) for lesson, belief in zip(lessons, beliefs, strict=True)]
        centre = start.weights[number] if start else _baseline(lessons[0].table.names, rows[0].shape[1])
        rounds.append(optimize.minimize(_loss, centre, (centre, lessons, rows), jac=True, method="L-BFGS-B").x)
        beliefs = [
            softmax_with_nil(lesson.table.candidates, each @ rounds[-1] + lesson.table.smallness)
            for lesson, each in zip(lessons, rows, strict=True)
        ]
    if not with_trees:
        return RankedLinker(np.array(rounds), place_weights)
    scores, forests = (
        [each @ rounds[-1] + lesson.table.smallness for lesson, each in zip(lessons, rows, strict=True)],
        [],
    )
    for _ in range(STEPS):  # each fits what the softmax still gets wrong
        errors = [
            lesson.hits - lesson.mentions * softmax_with_nil(lesson.table.candidates, each)
            for lesson, each in zip(lessons, scores, strict=True)
        ]
        forests.append(fit_forest(np.vstack(rows), np.concatenate(errors), TREES, DEPTH, RATE))
        scores = [each + forests[-1].predict(own) for each, own in zip(scores, rows, strict=True)]
    return RankedLinker(np.array(rounds), place_weights, join_forests(forests))


def fit_place_weights(examples: Examples, base: KnowledgeBase, linker: RankedLinker) -> RankedLinker:
    """`examples` must mark every place that they name."""
    passages = [Passage(text) for text, _ in examples]
    spots = spot(passages, base)
    rows, right = [], []
    for passage, its, links, (_, gold) in zip(
        passages, spots, link_spans(passages, list(map(known_spans, spots)), base, linker), examples, strict=True
    ):
        places, linked = linked_places(its, links)
        if places:
            rows.append(place_traits(passage, places, linked))
            right += [bool(each.entry and each.entry.iri == gold.get(each.span)) for each in linked]
    return replace(
        linker,
        place_weights=LogisticRegression(C=0.5, fit_intercept=False, max_iter=500).fit(np.vstack(rows), right).coef_[0],
    )


def _baseline(names: Sequence[str], width: int) -> Floats:
    """What is left where the data says nothing: link to the commonest meaning, or to the text's longer name."""
    return np.pad([BASELINE.get(name, 0.0) for name in names], (0, width - len(names)))


def _loss(weights: Floats, centre: Floats, lessons: Sequence[Lesson], rows: Sequence[Floats]) -> tuple[float, Floats]:
    value, slope = SHRINKAGE * float(np.sum((weights - centre) ** 2)), 2 * SHRINKAGE * (weights - centre)
    for lesson, own in zip(lessons, rows, strict=True):
        scores, candidates = own @ weights + lesson.table.smallness, lesson.table.candidates
        chances = softmax_with_nil(lesson.table.candidates, scores)
        # Every candidate of a query knows its normaliser; sharing it out counts it once.
        normalisers = scores - np.log(np.maximum(chances, 1e-300))
        value += float(
            lesson.mentions / np.diff(candidates.starts)[candidates.query] @ normalisers - lesson.hits @ scores
        )
        slope += own.T @ (lesson.mentions * chances - lesson.hits)
    return value, slope
