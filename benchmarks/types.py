"""Predicted types against known ones, through `kgbrief run` on a database."""

import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, precision_recall_fscore_support

from benchmarks.common import arguments, calibration_error, print_table, require, timed
from benchmarks.graphs import MemoryGraph, triples_in
from models.graph.profile import ancestors
from models.graph.vocabulary import expand
from tests.support.product import sql
from workers.config.recipe import Recipe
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
THING = expand("owl:Thing")
BAGS = (
    "objects",
    "predicates",
    "predicates,subjects",
    *(f"predicates,subjects,{each}" for each in ("keywords", "wordnet", "out", "in")),
)
FLOORS = {
    "dbpedia": 0.92,
    "dbpedia, five of each class": 0.65,
    "zhishime": 0.965,
    "linear": 0.83,
    "linear, with links": 0.89,
    "right or a superclass": 0.9,
    "no wrong type": 0.86,
}
"""The micro F1 under which the default typer fails, and the same for its shares at the default confidence."""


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
        self, training: str = "train", hidden: Collection[str] = (), with_links: bool = False, **recipe: object
    ) -> tuple[list[str], np.ndarray]:
        """The class predicted for each tested entity, and the confidence. The `hidden` classes are never asserted."""
        shutil.copy(self._base, self._db)
        known = answers(self.folder / f"typing-{training}.tsv").items()
        settings = load_settings(db=str(self._db), summarizer="none", **({"min_confidence": 0} | recipe))
        with connect(settings) as context:
            if with_links:
                loading.load(context, [self.folder / "sameas-known.nt.gz"])
                loading.load(context, sorted(self.folder.glob("en*.nt.gz")), graph="reference")
            path = self._db.with_name("types.nt")
            lines = (f"<{iri}> <{expand('rdf:type')}> <{kind}> .\n" for iri, kind in known if kind not in hidden)
            path.write_text("".join(lines))
            loading.load(context, [path])
            running.run(context, map(to_submission, self.gold), 1)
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

    def at_default_confidence(self, first_hidden: int | None) -> list[str]:
        """How the tested entities fare when every third class, counted from `first_hidden`, is never asserted."""
        gold = list(self.gold.values())
        hidden = set() if first_hidden is None else set(sorted(set(gold))[first_hidden::3])
        predicted, _ = self.trial(hidden=hidden, min_confidence=Recipe().min_confidence)
        is_hidden, is_untyped = np.isin(gold, list(hidden)), np.equal(predicted, "none")
        is_right = np.array(
            [ours in self._with_superclasses(true) | {THING} for ours, true in zip(predicted, gold, strict=True)]
        )
        is_wrong = ~is_right & ~is_untyped
        spared = 1 - is_wrong[is_hidden].mean() if hidden else 1
        for name, share in (("right or a superclass", is_right[~is_hidden].mean()), ("no wrong type", spared)):
            require(share >= FLOORS[name], f"{name}: {share:.1%} on {self.folder.name}")
        shares = (is_right, np.equal(predicted, gold), is_untyped, is_wrong)
        return [*(f"{share[~is_hidden].mean():.1%}" for share in shares), f"{spared:.1%}" if hidden else ""]

    def scores(self, floor: float = 0, **options: object) -> list[str]:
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
        require(figures[0] >= floor, f"micro F1 is {figures[0]:.3f} on {self.folder.name}")
        return [*(f"{figure:.4f}" for figure in figures), f"{spent.cpu:.0f} s"]


def main() -> None:
    options = arguments(
        __doc__,
        parts="linear,unknown,typers,bags,links",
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
            print_table(
                ["dbpedia-zh", *header[:2]],
                ([name, *chinese.scores(FLOORS.get(name, 0), **how)[:2]] for name, how in ways.items()),
            )
        if options.parts == "links":
            return
        dbpedia = TypingSet(options.data / "dbpedia", Path(scratch), options.split)
        zhishime = TypingSet(options.data / "zhishime", Path(scratch), "test")
        trials = {
            "dbpedia": (dbpedia, {}),
            "dbpedia, five of each class": (dbpedia, {"training": "train-5shot"}),
            "zhishime": (zhishime, {}),
        }
        if "linear" in options.parts:
            print_table(
                ["linear", *header],
                ([name, *graph.scores(FLOORS[name], **how)] for name, (graph, how) in trials.items()),
            )
        if "unknown" in options.parts:
            columns = [
                "right or a superclass",
                "exact",
                "no type",
                "wrong",
                "hidden classes' members with no wrong type",
            ]
            splits = [(dbpedia, None), (dbpedia, 2), *((zhishime, first) for first in (None, 0, 1, 2))]
            rows = ([graph.folder.name, first, *graph.at_default_confidence(first)] for graph, first in splits)
            print_table(["graph", "first hidden class", *columns], rows)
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
