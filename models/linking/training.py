"""Fitting the ranked linker to documents whose links are known."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from models.arrays import Floats
from models.forest import fit_forest, join_forests
from models.linking.candidates import CandidateSources, find_candidates
from models.linking.examples import Example, ExampleNames, MarkedName
from models.linking.knowledge_base import KnowledgeBase
from models.linking.linking import Text, link_all_spots, to_passage
from models.linking.mentions import MentionTable, mention_table
from models.linking.names import base_forms
from models.linking.passages import Passage
from models.linking.ranked import FeatureTable, RankedLinker, Trees, Weights, weighted_sum
from models.linking.spotting import spot

# Chosen by cross-validation on the dev splits of the news and the places, and the training split of the concepts.
RANKING_SHRINKAGE = 3.0
MENTION_SHRINKAGE = 2.0
NIL_SHARE_SMOOTHING = 20
MIN_MODIFIED_NAMES = 2
NAME_FOLDS = 5
CANDIDATES_FOR_TREES = 1000
BOOSTING_STEPS = 8
TREES_A_STEP = 10
TREE_DEPTH = 6
LEARNING_RATE = 0.25
FULLY_MARKED_FROM = 0.6
"""If examples mark less than this share of the surest spots, they are taken to mark only selected mentions."""
SURE_SPOT = 0.8


@dataclass(frozen=True)
class RankingSet:
    """The candidates of some examples' mentions, with the answers."""

    table: FeatureTable
    hits: Floats
    """For each candidate, how many of its query's mentions link to it."""
    mentions: Floats
    """For each candidate, how many mentions its query has. Both are scaled down for a name that recurs."""
    nil: int
    missed: int
    """How many mentions are NIL, and how many mean an entry that is not among their candidates."""


@dataclass(frozen=True)
class MentionSet:
    """The linked spots of some examples, and whether each is right."""

    table: MentionTable
    is_right: Floats


def train(examples: Sequence[Example], base: KnowledgeBase, start: RankedLinker) -> RankedLinker:
    """Adjust a linker to a user's examples, and teach it their names.

    Weights are fitted on each fold with the names of the other folds, or every name would seem to be known.
    """
    passages = _passages(examples, base)
    marked = [_marked_names(example, passage) for example, passage in zip(examples, passages, strict=True)]
    first_guess = mention_set(examples, base, start)
    is_fully_marked = first_guess is not None and _is_fully_marked(first_guess, start)
    all_names = _example_names(marked, []).added_to(base)
    unmarked = _unmarked_names(examples, passages, all_names) if is_fully_marked else []

    folds = []
    for fold in range(min(NAME_FOLDS, len(examples))):
        others = [number for number in range(len(examples)) if number % NAME_FOLDS != fold]
        names = _example_names(
            [marked[number] for number in others], [unmarked[number] for number in others if unmarked]
        )
        folds.append((examples[fold::NAME_FOLDS], names.added_to(base)))
    ranking_sets = list(filter(None, (ranking_set(*fold) for fold in folds)))
    linker = start
    if ranking_sets:
        with_trees = sum(len(own.hits) for own in ranking_sets) >= CANDIDATES_FOR_TREES
        linker = fit_ranking(ranking_sets, start, with_trees)
        nil, missed = sum(own.nil for own in ranking_sets), sum(own.missed for own in ranking_sets)
        nil_share = (nil + NIL_SHARE_SMOOTHING * start.nil_share_in(base)) / (nil + missed + NIL_SHARE_SMOOTHING)
        linker = replace(linker, nil_share=nil_share)
    if is_fully_marked:
        linker = fit_mentions(list(filter(None, (mention_set(*fold, linker) for fold in folds))), linker)
    return replace(
        linker, examples=replace(_example_names(marked, unmarked), modifiers=_modifiers(examples, passages, base))
    )


def _passages(examples: Sequence[Example], base: KnowledgeBase) -> list[Passage]:
    return [to_passage(Text(example.text), base) for example in examples]


def _marked_names(example: Example, passage: Passage) -> set[MarkedName]:
    """What a document's mentions mean. An abbreviation that it defines teaches the long form too."""
    names = set()
    for span, iris in example.answers.items():
        name = passage.name_at(span)
        definition = passage.definitions.get(name)
        for text in (name, definition.long_form) if definition else (name,):
            names.add(MarkedName(text, passage.language, iris[0] if iris else None, documents=1))
    return names


def _unmarked_names(examples: Sequence[Example], passages: Sequence[Passage], base: KnowledgeBase) -> list[set[str]]:
    unmarked = []
    for example, passage, spots in zip(examples, passages, spot(passages, base), strict=True):
        spans = {found.span for found in spots}
        names = [
            {"".join(base_forms(passage.name_at(span), passage.language)) for span in own}
            for own in (spans, example.answers)
        ]
        unmarked.append(names[0] - names[1])
    return unmarked


def _modifiers(examples: Sequence[Example], passages: Sequence[Passage], base: KnowledgeBase) -> list[str]:
    """The words that more documents mark with a name that follows than leave out, and that do so for several names."""
    inside: Counter[str] = Counter()
    outside: Counter[str] = Counter()
    modified: dict[str, set[str]] = {}
    for example, passage, spots in zip(examples, passages, spot(passages, base), strict=True):
        marked_words = {end: passage.words_in((start, end)) for start, end in example.answers}
        taken, left = set(), set()
        for found in spots:
            if marked := marked_words.get(found.span[1]):
                for word in map(str.lower, passage.words[marked.start : found.words.start]):
                    taken.add(word)
                    modified.setdefault(word, set()).add(passage.name_at(found.span).lower())
                if marked.start and passage.gaps[marked.start] in (" ", "-"):
                    left.add(passage.words[marked.start - 1].lower())
        inside.update(taken)
        outside.update(left)
    return sorted(
        word
        for word, count in inside.items()
        if count > outside[word] and min(count, len(modified[word])) >= MIN_MODIFIED_NAMES
    )


def _example_names(marked: Sequence[set[MarkedName]], unmarked: Sequence[set[str]]) -> ExampleNames:
    counts = Counter(name for document in marked for name in document)
    return ExampleNames(
        sorted((MarkedName(name.name, name.language, name.iri, count) for name, count in counts.items()), key=repr),
        dict(sorted(Counter(name for document in unmarked for name in document).items())),
    )


def _is_fully_marked(spots: MentionSet, linker: RankedLinker) -> bool:
    is_sure = spots.table.probabilities(linker.mention_weights) >= SURE_SPOT
    return bool(is_sure.any() and spots.is_right[is_sure].mean() >= FULLY_MARKED_FROM)


def ranking_set(examples: Sequence[Example], base: KnowledgeBase) -> RankingSet | None:
    """Find the candidates of the examples' mentions. Return None if there are none."""
    passages = _passages(examples, base)
    mentions = [example.answers for example in examples]
    candidates = find_candidates(passages, mentions, [True] * len(examples), base, CandidateSources())
    if not len(candidates):
        return None
    nil = missed = 0
    hits, counts = np.zeros(len(candidates)), np.zeros(len(candidates))
    for number, query in enumerate(candidates.queries):
        rows = range(candidates.starts[number], candidates.starts[number + 1])
        row_of = {candidates.entries[candidates.entry[row]].iri: row for row in rows}
        counts[rows.start : rows.stop] = len(query.spans)
        for span in query.spans:
            right = [row_of[iri] for iri in mentions[query.document][span] if iri in row_of]
            hits[right] += 1 / max(len(right), 1)
            if not mentions[query.document][span]:
                nil += 1
            elif not right:
                missed += 1
    return RankingSet(FeatureTable(candidates, passages, base), hits / np.sqrt(counts), np.sqrt(counts), nil, missed)


def mention_set(examples: Sequence[Example], base: KnowledgeBase, linker: RankedLinker) -> MentionSet | None:
    """Spot and link the examples' texts, which must mark every mention. Return None if nothing is linked."""
    passages = _passages(examples, base)
    _, linked = link_all_spots(passages, [None] * len(examples), base, linker)
    if not linked:
        return None
    is_right = [
        link.entry and link.entry.iri in examples[document].answers.get(link.span, ()) for document, _, link in linked
    ]
    return MentionSet(mention_table(linked, passages, base), np.array(is_right, np.float64))


def fit_ranking(
    sets: Sequence[RankingSet], start: RankedLinker, with_trees: bool, shrinkage: float = RANKING_SHRINKAGE
) -> RankedLinker:
    """Fit each round's weights. They are drawn towards those of `start`, so that a few examples only adjust them."""
    beliefs: list[Floats] = [np.zeros(len(own.hits)) for own in sets]
    rounds = []
    for start_weights in start.rounds:
        features = [own.table.features(belief) for own, belief in zip(sets, beliefs, strict=True)]
        ids = list(features[0])
        rows = [np.column_stack(list(own.values())) for own in features]
        centre = _as_vector(start_weights, ids)
        fitted = optimize.minimize(
            _ranking_loss, centre, (centre, shrinkage, sets, rows), jac=True, method="L-BFGS-B"
        ).x
        rounds.append(dict(zip(ids, fitted.tolist(), strict=True)))
        scores = [
            weighted_sum(values, rounds[-1]) + own.table.bonus for own, values in zip(sets, features, strict=True)
        ]
        beliefs = [own.table.candidates.softmax_with_nil(values) for own, values in zip(sets, scores, strict=True)]
    return replace(start, rounds=rounds, trees=_fit_trees(sets, ids, rows, scores) if with_trees else None)


def _as_vector(weights: Weights, ids: Sequence[str]) -> Floats:
    return np.array([weights.get(name, 0.0) for name in ids])


def _ranking_loss(
    weights: Floats, centre: Floats, shrinkage: float, sets: Sequence[RankingSet], rows: Sequence[Floats]
) -> tuple[float, Floats]:
    """The negative log likelihood with its penalty, and the gradient."""
    loss = shrinkage * float(np.sum((weights - centre) ** 2))
    gradient = 2 * shrinkage * (weights - centre)
    for own, features in zip(sets, rows, strict=True):
        candidates = own.table.candidates
        scores = features @ weights + own.table.bonus
        probabilities = candidates.softmax_with_nil(scores)
        # Every candidate of a query knows its normaliser; sharing it out counts it once.
        normalisers = scores - np.log(np.maximum(probabilities, 1e-300))
        loss += float(own.mentions / np.diff(candidates.starts)[candidates.query] @ normalisers - own.hits @ scores)
        gradient += features.T @ (own.mentions * probabilities - own.hits)
    return loss, gradient


def _fit_trees(sets: Sequence[RankingSet], ids: list[str], rows: Sequence[Floats], scores: list[Floats]) -> Trees:
    """Each step fits what the softmax still gets wrong."""
    all_rows = np.vstack(rows)
    forests = []
    for _ in range(BOOSTING_STEPS):
        errors = [
            own.hits - own.mentions * own.table.candidates.softmax_with_nil(values)
            for own, values in zip(sets, scores, strict=True)
        ]
        forests.append(fit_forest(all_rows, np.concatenate(errors), TREES_A_STEP, TREE_DEPTH, LEARNING_RATE))
        scores = [values + forests[-1].predict(features) for values, features in zip(scores, rows, strict=True)]
    return Trees(join_forests(forests), ids)


def fit_mentions(sets: Sequence[MentionSet], start: RankedLinker) -> RankedLinker:
    """Fit the weights that tell a mention from ordinary words, drawn towards those of `start`."""
    if not sets:
        return start
    ids = list(sets[0].table.features)
    rows = np.vstack([np.column_stack(list(own.table.features.values())) for own in sets])
    is_right = np.concatenate([own.is_right for own in sets])
    bonus = np.concatenate([own.table.bonus for own in sets])
    centre = _as_vector(start.mention_weights, ids)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        scores = rows @ weights + bonus
        penalty = MENTION_SHRINKAGE * np.sum((weights - centre) ** 2)
        loss = np.sum(np.logaddexp(0, scores) - is_right * scores) + penalty
        return loss, rows.T @ (special.expit(scores) - is_right) + 2 * MENTION_SHRINKAGE * (weights - centre)

    fitted = optimize.minimize(loss_and_gradient, centre, jac=True, method="L-BFGS-B").x
    return replace(start, mention_weights=dict(zip(ids, fitted.tolist(), strict=True)))
