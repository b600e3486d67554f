"""Fit the linker's weights that kgbrief ships."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from benchmarks import linking_sets as sets
from benchmarks.common import arguments
from models.linking import weights
from models.linking.linking import Text, link_all_spots, to_passage
from models.linking.mentions import MentionTable, mention_table
from models.linking.ranked import RankedLinker
from models.linking.training import MentionSet, fit_mentions, fit_ranking, mention_set, ranking_set

ROUNDS = 3
SHRINKAGE = 4.0
"""Stronger than for a user's own examples, because these weights must carry over to other bases."""
CONCEPT_ABSTRACTS = 300
"""Only so many are used, so that one field does not outweigh the others."""
LABEL_REPEATS = {"dbpedia": 3, "stw": 3, "unesco": 3}
"""The labelled links are few, but they alone show general bases and thesauri."""

# Where fitting starts, and so what stands wherever the data says little. Set by judgement, with the dev splits in view.
RANKING = {
    "bias": 2.0,
    "log_prior": 1.5,
    "log_popularity_share": 1.0,
    "title": 1.0,
    "longer_name": 2.0,
    "variant_beside_exact": -2.0,
    "defined": 2.0,
    "against_definition": -2.0,
    "lower_case": -1.0,
    "term": 1.0,
    "near": -3.0,
    "near_term": 2.0,
    "similarity": 1.0,
    "similarity_behind": 2.0,
    "coverage": 1.0,
    "containment": 0.5,
    "joined_place": 1.0,
    "context_words_behind": 1.0,
    "links_to": 1.0,
    "shares_links_behind": 1.0,
    "nearby_behind": 1.0,
    "same_entity": 1.0,
    "in_qualifier": 1.0,
    "example": 1.0,
    "examples_for": 1.5,
    "examples_against": -1.5,
}

_ANY_NAME = {
    "confidence": 0.5,
    "marked": 1.0,
    "unmarked": -1.5,
    "defined": 2.0,
    "near": -1.0,
    "very_common": -2.0,
    "against_definition": -5.0,
}
MENTIONS = {
    "term": _ANY_NAME | {"bias": 1.0, "acronym": -1.5, "one_word": -0.5, "precedes_name": -1.0},
    "proper": _ANY_NAME
    | {
        "bias": 1.0,
        "lower_case": -4.0,
        "rare_phrase_in_lower_case": 2.5,
        "partly_capitalised": -2.0,
        "one_word": -1.0,
        "everyday": -0.5,
        "everyday_without_capital": -1.5,
        "follows_capital": -2.0,
        "precedes_name": -4.0,
        "seems_forename": -3.0,
        "cue_disagrees": -2.0,
        "surname": -2.0,
        "abbreviation": -1.0,
        "named_in_full": 2.0,
    },
}

START = RankedLinker(
    rounds=[RANKING] * ROUNDS,
    mention_weights={f"{group}.{name}": weight for group, own in MENTIONS.items() for name, weight in own.items()},
)


def fit(data: Path, names: Collection[str]) -> RankedLinker:
    """Fit a linker on the dev or training splits of these bases, and on the labelled links."""
    taught = {
        "news": sets.examples(data, "news", "dev"),
        "places": sets.examples(data, "places", "dev"),
        "concepts": sets.examples(data, "concepts", "train")[:CONCEPT_ABSTRACTS],
    }
    ranking_sets = [ranking_set(taught[name], sets.open_base(data, name)) for name in names]
    linker = fit_ranking(ranking_sets, START, with_trees=False, shrinkage=SHRINKAGE)

    fully_marked = {"places": sets.examples(data, "places", "dev", "lgl"), "concepts": taught["concepts"]}
    mention_sets = [
        mention_set(fully_marked[name], sets.open_base(data, name), linker) for name in names if name in fully_marked
    ]
    for name, repeats in LABEL_REPEATS.items():
        mention_sets += [_labelled_mention_set(data, name, linker)] * repeats
    return fit_mentions(mention_sets, linker)


def _labelled_mention_set(data: Path, name: str, linker: RankedLinker) -> MentionSet:
    base, labels, texts = sets.open_base(data, name), sets.labels(name, "dev"), sets.prose(data, "dev")
    documents = sorted({document for document, *_ in labels})
    passages = [to_passage(Text(texts[document]), base) for document in documents]
    _, linked = link_all_spots(passages, [None] * len(passages), base, linker)
    verdicts = [labels.get((documents[number], *link.span, link.entry.iri)) for number, _, link in linked]
    rows = [row for row, verdict in enumerate(verdicts) if verdict is not None]
    features, bonus = mention_table(linked, passages, base)
    table = MentionTable({name: values[rows] for name, values in features.items()}, bonus[rows])
    return MentionSet(table, np.array([verdicts[row] for row in rows], float))


def main() -> None:
    weights.SHIPPED_FILE.write_bytes(weights.to_bytes(fit(arguments(__doc__).data, sets.FOLDERS)))


if __name__ == "__main__":
    main()
