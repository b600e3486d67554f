"""Predicted types against known ones, through `kgbrief run` on a database."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, precision_recall_fscore_support

from benchmarks.common import arguments, calibration_error, print_table, timed
from benchmarks.graphs import MemoryGraph, triples_in
from models.graph.profile import ancestors
from models.graph.vocabulary import expand
from tests.support.product import sql
from workers.config.settings import load_settings
from workers.enrichment import running
from workers.features import connect
from workers.graph import loading
from workers.inputs.uris import to_submission
from workers.runtime import tune_process

TYPERS = {
    "linear": {},
    "topics": {"typer": "topics"},
    **{f"miao, {name}": {"typer": "miao", "classifier": name} for name in ("bayes", "forest", "svm")},
}
BAGS = (
    "objects",
    "predicates",
    "predicates,subjects",
    *(f"predicates,subjects,{each}" for each in ("keywords", "wordnet", "out", "in")),
)


def answers(path: Path) -> dict[str, str]:
    return dict(line.split("\t") for line in path.read_text().splitlines())


class TypingSet:
    """A graph without its types, loaded once. Each trial gets a copy, with the types of a training file."""

    def __init__(self, folder: Path, scratch: Path, split: str, only: str = "*") -> None:
        self.folder, self._base, self._db = folder, scratch / f"{folder.name}.db", scratch / "trial.db"
        self.gold = answers(folder / f"typing-{split}.tsv")
        with connect(load_settings(db=str(self._base))) as context:
            loading.load(context, [path for path in sorted(folder.glob(f"{only}.nt.gz")) if path.name != "types.nt.gz"])
        ontology = MemoryGraph(triples_in(folder.parent.glob("dbpedia/ontology.nt.gz")))
        self._classes = ontology.nodes(list(ontology.outgoing))

    def trial(
        self, training: str = "train", parts: int = 1, with_links: bool = False, **recipe: object
    ) -> tuple[list[str], np.ndarray]:
        """The class predicted for each tested entity, and the confidence."""
        shutil.copy(self._base, self._db)
        known = list(answers(self.folder / f"typing-{training}.tsv").items())
        settings = load_settings(db=str(self._db), summarizer="none", min_confidence=0, **recipe)
        with connect(settings) as context:
            if with_links:
                loading.load(context, [self.folder / "sameas-known.nt.gz"])
                loading.load(context, sorted(self.folder.glob("en*.nt.gz")), graph="reference")
            for part in range(parts):
                path = self._db.with_name(f"types-{part}.nt")
                path.write_text(
                    "".join(f"<{iri}> <{expand('rdf:type')}> <{kind}> .\n" for iri, kind in known[part::parts])
                )
                loading.load(context, [path])
                running.run(context, map(to_submission, self.gold if part == parts - 1 else [known[0][0]]), 1)
        rows = sql(
            self._db,
            "SELECT submitted, type, confidence FROM report_types JOIN report_jobs USING (uri) "
            "WHERE origin <> 'asserted'",
        )
        found = {iri: rest for iri, *rest in rows}
        return [found.get(iri, ["none"])[0] for iri in self.gold], np.array(
            [found.get(iri, [0, 0])[1] for iri in self.gold]
        )

    def _with_superclasses(self, iri: str) -> set[str]:
        return {iri, *(each for each in ancestors(iri, self._classes) if each.startswith(expand("dbo:")))}

    def scores(self, **options: object) -> list[str]:
        """Micro, macro and hierarchical F1, the challenge's F, and the calibration error."""
        with timed() as spent:
            predicted, confidence = self.trial(**options)
        gold = list(self.gold.values())
        ours, theirs = (list(map(self._with_superclasses, each)) for each in (predicted, gold))
        precision, recall, *_ = precision_recall_fscore_support(
            gold, predicted, labels=sorted(set(gold)), average="macro", zero_division=0
        )
        figures = (
            f1_score(gold, predicted, average="micro"),
            f1_score(gold, predicted, labels=sorted(set(gold)), average="macro"),
            2 * sum(len(a & b) for a, b in zip(ours, theirs, strict=True)) / sum(map(len, ours + theirs)),
            2 * precision * recall / (precision + recall),
            calibration_error(np.array([each in its for each, its in zip(predicted, theirs, strict=True)]), confidence),
        )
        return [*(f"{each:.4f}" for each in figures), f"{spent.cpu:.0f} s"]


def main() -> None:
    options = arguments(
        __doc__,
        parts="linear,stream,typers,bags,links",
        split="test",
        bags=" ".join(BAGS),
        wordnet="/usr/share/wordnet",
    )
    tune_process()
    header = ["micro F1", "macro F1", "hierarchical F1", "F of mean P and R", "calibration error", "CPU"]
    with tempfile.TemporaryDirectory() as scratch:
        if "links" in options.parts:
            chinese = TypingSet(options.data / "dbpedia-zh", Path(scratch), options.split, only="zh")
            ways = {"linear": {}, "linear, with links": {"with_links": True}, "miao": {"typer": "miao"}}
            ways["miao, the link wins"] = {"typer": "miao", "with_links": True}
            print_table(["dbpedia-zh", *header[:2]], ([name, *chinese.scores(**how)[:2]] for name, how in ways.items()))
        if options.parts == "links":
            return
        dbpedia = TypingSet(options.data / "dbpedia", Path(scratch), options.split)
        zhishime = TypingSet(options.data / "zhishime", Path(scratch), "test")
        trials = {
            "dbpedia": (dbpedia, {}),
            "dbpedia, five of each class": (dbpedia, {"training": "train-5shot"}),
            "zhishime": (zhishime, {}),
        }
        if "stream" in options.parts:
            trials["zhishime, in ten parts"] = zhishime, {"parts": 10}
        if "linear" in options.parts:
            print_table(["linear", *header], ([name, *each.scores(**how)] for name, (each, how) in trials.items()))
        if "typers" in options.parts:
            rows = ([name, *dbpedia.scores(**how)[:2], zhishime.scores(**how)[3]] for name, how in TYPERS.items())
            print_table(["typer", "dbpedia, micro F1", "macro F1", "zhishime, F"], rows)
        if "bags" in options.parts:
            scored = (
                (bag, dbpedia.scores(typer="topics", bag=bag, wordnet=options.wordnet)) for bag in options.bags.split()
            )
            print_table(
                ["bag", "dbpedia, micro F1", "macro F1", "CPU"], ([bag, *its[:2], its[-1]] for bag, its in scored)
            )


if __name__ == "__main__":
    main()
