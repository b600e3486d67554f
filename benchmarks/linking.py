"""Linking on news and on place names. With `--parts ship`, train the weights that kgbrief ships."""

import gzip
import itertools
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, calibration_error, print_table, records, timed
from models.linking import ranked
from models.linking.expansion import Expansion
from models.linking.linking import link
from models.linking.training import fit_linker, fit_place_weights, fit_to_documents, to_lesson
from tests.support.servers import program
from workers.config.settings import load_settings
from workers.context import Context
from workers.features import connect
from workers.graph import loading
from workers.graph.store.sources import REFERENCE_GRAPH
from workers.inputs.documents import Document
from workers.linking.documents import submit
from workers.linking.index import open_base
from workers.linking.training import set_names
from workers.queue.waiting import wait_for
from workers.runtime import tune_process

ABLATION = {
    **{f"{names.upper()}, original query": Expansion(names, "original") for names in ("q", "q+l", "q+g", "q+l+g")},
    **{
        f"local: {local}{', by position' * position}": Expansion("q+l+g", "local", local, position, False)
        for local, position in itertools.product(("words", "entities"), (False, True))
    },
    "global": Expansion(query_model="global"),
    "combined": Expansion(),
    "combined, with the entry's text": Expansion(entry_text=True),
}


class LinkingSet:
    def __init__(self, context: Context, folder: Path) -> None:
        self.context = context
        loading.load(context, [folder / "kb.nt.gz"], graph=REFERENCE_GRAPH)
        if (ranks := folder / "name_ranks.tsv.gz").exists():
            rows = (line.split("\t") for line in gzip.decompress(ranks.read_bytes()).decode().splitlines())
            prior = Path(context.settings.db).with_suffix(".tsv")
            prior.write_text("".join(f"{name}\t{iri}\t{1 / int(rank) ** 2}\n" for name, iri, rank in rows))
            set_names(context, prior)
        self.base = open_base(context)
        self.records = {split: records(folder / f"{split}.jsonl.gz") for split in ("dev", "test")}
        self.dev, self.test = (
            [(each["text"], {(one["start"], one["end"]): one["uri"] for one in each["mentions"]}) for each in documents]
            for documents in self.records.values()
        )

    def judge(self, method, examples: list) -> tuple[np.ndarray, np.ndarray]:
        """For each mention, whether its link is right, and its confidence."""
        found = link([text for text, _ in examples], [list(gold) for _, gold in examples], self.base, method)
        judged = [
            ((each.entry and each.entry.iri) == gold[each.span], each.confidence)
            for links, (_, gold) in zip(found, examples, strict=True)
            for each in links
        ]
        return tuple(map(np.array, zip(*judged, strict=True)))

    def accuracy(self, method) -> str:
        right, confidence = self.judge(method, self.test)
        return f"{right.mean():.3f}" + f" ({calibration_error(right, confidence):.3f})" * isinstance(
            method, ranked.RankedLinker
        )

    def fitted_on_dev(self, how: Expansion) -> Expansion:
        trials = (
            replace(how, alpha=alpha, threshold=threshold)
            for alpha in (0.2, 0.4, 0.7)
            for threshold in (-1, 0, 0.5, 1, 2)
        )
        return max(trials, key=lambda trial: self.judge(trial, self.dev)[0].mean())

    def lesson(self):
        return to_lesson(self.dev, self.base)

    def spotting(self, linker: ranked.RankedLinker, split: str) -> list[str]:
        documents = [each for each in self.records[split] if each["source"] == "lgl"]
        found = link([each["text"] for each in documents], [None] * len(documents), self.base, linker)
        ours = {(n, *each.span, each.entry.iri) for n, links in enumerate(found) for each in links if each.entry}
        gold = {
            (n, one["start"], one["end"], one["uri"])
            for n, each in enumerate(documents)
            for one in each["mentions"]
            if one["uri"]
        }
        shared = len(ours & gold)
        return [
            f"{value:.3f}" for value in (shared / len(ours), shared / len(gold), 2 * shared / (len(ours) + len(gold)))
        ]

    def cpu_of_jobs(self, documents: list[Document]) -> float:
        """Through the queue, from submitting to stored rows, with no names or entries cached."""
        with timed() as spent:
            wait_for(self.context, submit(self.context, documents), concurrency=1)
        return spent.cpu


def speed(geo: LinkingSet, spacy_python: str) -> None:
    examples = geo.dev + geo.test
    marked = [Document(str(n), text, list(gold)) for n, (text, gold) in enumerate(examples)]
    raw = [each._replace(mentions=None) for each in marked]
    geo.cpu_of_jobs(marked[:5] + raw[5:10])
    words = sum(len(text.split()) for text, _ in examples)
    rate = words / geo.cpu_of_jobs(raw)
    rows = [
        [
            "given mentions for each CPU second",
            f"{sum(len(gold) for _, gold in examples) / geo.cpu_of_jobs(marked):,.0f}",
        ],
        ["words of raw text for each CPU second", f"{rate:,.0f}"],
    ]
    if spacy_python:
        script = "import spacy, sys, time; nlp = spacy.load('en_core_web_sm'); texts = sys.stdin.read().split('\\0'); "
        script += "began = time.process_time(); list(nlp.pipe(texts)); print(time.process_time() - began)"
        texts = "\0".join(text for text, _ in examples)
        seconds = float(
            subprocess.run([spacy_python, "-c", script], input=texts, text=True, capture_output=True, check=True).stdout
        )
        rows.append(
            ["the same for spaCy's small pipeline", f"{words / seconds:,.0f}, so {rate * seconds / words:.1f}×"]
        )
    short, long = (
        geo.cpu_of_jobs([Document("long", "\n".join(text for text, _ in examples[:count]))]) for count in (70, 700)
    )
    rows.append(["a document ten times longer", f"{long / short:.1f}× the CPU"])
    with timed() as cold:
        subprocess.run(
            [program("kgbrief"), "link", "Rain fell on Paris, Texas.", "--db", geo.context.settings.db],
            check=True,
            capture_output=True,
        )
    print_table(
        ["on the 220,000 places", "measured"], [*rows, ["one short text from a cold command", f"{cold.wall:.1f} s"]]
    )


def main() -> None:
    options = arguments(__doc__, parts="ranked,ablation,spotting,speed", spacy_python="", keep="")
    tune_process()
    with ExitStack() as stack:
        folder = options.keep or stack.enter_context(tempfile.TemporaryDirectory())
        sets = news, geo = [
            LinkingSet(stack.enter_context(connect(load_settings(db=f"{folder}/{name}.db"))), options.data / name)
            for name in ("linking-news", "linking-geo")
        ]
        if "ship" in options.parts:
            lgl = [each for each, record in zip(geo.dev, geo.records["dev"], strict=True) if record["source"] == "lgl"]
            linker = fit_linker([news.lesson(), geo.lesson()], with_trees=False)
            ranked.WEIGHTS_FILE.write_bytes(fit_place_weights(lgl, geo.base, linker).to_bytes())
        fitted = [fit_to_documents(each.dev, each.base, ranked.shipped()) for each in sets]
        if "ranked" in options.parts:
            crossed = [fit_linker([each.lesson()], with_trees=False) for each in (geo, news)]
            methods = {
                "`train linker` on dev": fitted,
                "shipped weights": [ranked.shipped()] * 2,
                "fitted on the other base": crossed,
            }
            rows = ([name, *map(LinkingSet.accuracy, sets, linkers)] for name, linkers in methods.items())
            print_table(["accuracy (calibration error)", "news", "places"], rows)
        if "ablation" in options.parts:
            rows = (
                [name, *(each.accuracy(each.fitted_on_dev(how)) for each in sets)] for name, how in ABLATION.items()
            )
            print_table(["query-expansion", "news", "places"], rows)
        if "spotting" in options.parts:
            trials = {"shipped weights": ranked.shipped(), "`train linker` on dev": fitted[1]}
            rows = (
                [f"{name}, {split}", *geo.spotting(linker, split)]
                for name, linker in trials.items()
                for split in ("dev", "test")
            )
            print_table(["raw LGL text", "precision", "recall", "F1"], rows)
        if "speed" in options.parts:
            speed(geo, options.spacy_python)


if __name__ == "__main__":
    main()
