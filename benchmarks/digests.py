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

from benchmarks.common import arguments, print_table, records, timed
from models.digests import DigestOptions, coverage, pca
from models.digests.sentences import Budget, to_sentences
from models.text import words
from workers.runtime import tune_process

Method = Callable[[dict], list[str]]
"""From an item to sentences, best first."""
SUMY = lex_rank.LexRankSummarizer, text_rank.TextRankSummarizer, lsa.LsaSummarizer, luhn.LuhnSummarizer
SUMY += sum_basic.SumBasicSummarizer, kl.KLSummarizer


def ours(choose: Callable, *options: object) -> Method:
    def summarize(item: dict) -> list[str]:
        sentences = to_sentences([each["text"] for each in item["documents"]], "en")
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
            Paragraph([SumySentence(text, _Words) for text in each["sentences"]]) for each in item["documents"]
        ]
        by_rating: list[str] = []
        summarizer(
            ObjectDocumentModel(paragraphs), lambda rated: by_rating.extend(str(each.sentence) for each in rated) or []
        )
        return by_rating

    return summarize


def rouge(method: Method, items: list[dict]) -> str:
    scorer, scores = RougeScorer(["rouge1", "rouge2"], use_stemmer=True), []
    for item in items:
        summary = " ".join(" ".join(method(item)).split()[: item["budget_words"]])
        scores.append(
            np.mean(
                [[each.fmeasure for each in scorer.score(one, summary).values()] for one in item["references"]], axis=0
            )
        )
    return " / ".join(f"{100 * each:.1f}" for each in np.mean(scores, axis=0))


def speed(opinosis: list[dict]):
    with timed() as own:
        list(map(ours(coverage.choose, DigestOptions()), opinosis))
    with timed() as peer:
        list(map(sumy(lex_rank.LexRankSummarizer), opinosis))
    yield ["Opinosis, beside sumy's LexRank", f"{own.cpu:.2f} s, {peer.cpu / own.cpu:.0f}× faster", ""]
    texts = itertools.cycle(each["text"] for item in opinosis for each in item["documents"])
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
        "lead": lambda item: [text for each in item["documents"] for text in each["sentences"]],
        **{f"sumy's {kind.__name__.removesuffix('Summarizer')}": sumy(kind) for kind in SUMY},
    }
    sets = opinosis, [each for each in aclsum if each["split"] == "test"]
    print_table(
        ["ROUGE-1 / ROUGE-2 F1", "Opinosis", "ACLSum"],
        ([name, *(rouge(method, each) for each in sets)] for name, method in methods.items()),
    )
    print_table(["coverage on", "CPU", "memory"], speed(opinosis))


if __name__ == "__main__":
    main()
