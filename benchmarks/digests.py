"""Digests against people's summaries and sumy's methods, and their speed beside sumy's LexRank."""

import itertools
import math
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from sumy.models.dom import ObjectDocumentModel, Paragraph
from sumy.models.dom import Sentence as SumySentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers import kl, lex_rank, lsa, luhn, sum_basic, text_rank
from sumy.utils import get_stop_words

from benchmarks.common import arguments, print_table, records, require, timed
from models.digests import DigestOptions, coverage, pca
from models.digests.sentences import Budget, to_sentences
from models.text import words
from workers.runtime import tune_process

Method = Callable[[dict], list[str]]
"""From an item to sentences, best first."""
SUMY = lex_rank.LexRankSummarizer, text_rank.TextRankSummarizer, lsa.LsaSummarizer, luhn.LuhnSummarizer
SUMY += sum_basic.SumBasicSummarizer, kl.KLSummarizer
FLOORS = {"coverage": (31.8, 10.8, 41.1, 15.1), "pca": (19.5, 3.0, 35.3, 11.6)}
"""In the order of the table's columns."""


def ours(choose: Callable, *options: object) -> Method:
    def summarize(item: dict) -> list[str]:
        sentences = to_sentences([document["text"] for document in item["documents"]], "en")
        return [
            sentences[number].text for number in choose(sentences, Budget(item["budget_words"], math.inf), *options)
        ]

    return summarize


class _Words:
    to_words = staticmethod(words.words)


def sumy(kind: type) -> Method:
    """It gets the data set's own sentences."""
    summarizer = kind(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")

    def summarize(item: dict) -> list[str]:
        paragraphs = [
            Paragraph([SumySentence(text, _Words) for text in document["sentences"]]) for document in item["documents"]
        ]
        by_rating: list[str] = []
        summarizer(
            ObjectDocumentModel(paragraphs),
            lambda rated: by_rating.extend(str(rating.sentence) for rating in rated) or [],
        )
        return by_rating

    return summarize


def rouge(method: Method, items: list[dict]) -> tuple[float, float]:
    """The mean F1 of ROUGE-1 and of ROUGE-2, in percent."""
    scorer = RougeScorer(["rouge1", "rouge2"], use_stemmer=True)
    by_item = []
    for item in items:
        summary = " ".join(" ".join(method(item)).split()[: item["budget_words"]])
        scores = [scorer.score(reference, summary).values() for reference in item["references"]]
        by_item.append(np.mean([[score.fmeasure for score in pair] for pair in scores], axis=0))
    return tuple(100 * np.mean(by_item, axis=0))


def speed(opinosis: list[dict]):
    with timed() as own:
        list(map(ours(coverage.choose, DigestOptions()), opinosis))
    with timed() as peer:
        list(map(sumy(lex_rank.LexRankSummarizer), opinosis))
    yield ["Opinosis, beside sumy's LexRank", f"{own.cpu:.2f} s, {peer.cpu / own.cpu:.0f}× faster", ""]
    texts = itertools.cycle(document["text"] for item in opinosis for document in item["documents"])
    for count in (10_000, 100_000):
        item = {"budget_words": 100, "documents": [{"text": f"{next(texts)} w{n}"} for n in range(count)]}
        with timed() as spent:
            ours(coverage.choose, DigestOptions())(item)
        tracemalloc.start()
        ours(coverage.choose, DigestOptions())(item)
        yield [f"{count:,} sentences", f"{spent.cpu:.2f} s", f"{tracemalloc.get_traced_memory()[1] >> 20} MB"]
        tracemalloc.stop()


def main() -> None:
    options = arguments(__doc__, wordnet="/usr/share/wordnet")
    tune_process()
    opinosis, aclsum = (
        records(options.data / f"text-summarization/{name}.jsonl.gz") for name in ("opinosis", "aclsum")
    )
    methods = {
        "coverage": ours(coverage.choose, DigestOptions()),
        "pca": ours(pca.choose, DigestOptions(wordnet=Path(options.wordnet))),
        "pca, without action words": ours(pca.choose_by_keywords, {}),
        "lead": lambda item: [text for document in item["documents"] for text in document["sentences"]],
        **{f"sumy's {kind.__name__.removesuffix('Summarizer')}": sumy(kind) for kind in SUMY},
    }
    sets = opinosis, [item for item in aclsum if item["split"] == "test"]
    scores = {name: [score for items in sets for score in rouge(method, items)] for name, method in methods.items()}
    header = ["F1", "Opinosis, ROUGE-1", "ROUGE-2", "ACLSum, ROUGE-1", "ROUGE-2"]
    print_table(header, ([name, *(f"{score:.1f}" for score in row)] for name, row in scores.items()))
    for name, floors in FLOORS.items():
        require(all(np.greater_equal(scores[name], floors)), f"{name} is under its floors of {floors}")
    print_table(["coverage on", "CPU", "memory"], speed(opinosis))


if __name__ == "__main__":
    main()
