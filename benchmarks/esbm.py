"""Summaries against people's on ESBM 1.2. With `--parts ship`, train the weights that kgbrief ships."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, print_table, records, require
from benchmarks.graphs import MemoryGraph, triples_in
from models.eslda.documents import Augmentation, to_documents
from models.eslda.fold_in import fold_in
from models.eslda.model import SHARE, Model, learn
from models.graph.frequencies import count_frequencies
from models.summaries import es_lda, ranked
from models.summaries.features import extract
from models.summaries.selection import Evidence, Ranking, choose
from models.summaries.training import f_measure, fit_ranker, pick_rates
from models.summaries.values import describe_values
from workers.pipeline.fitting import FREQUENCY_SAMPLE

DATASETS, SIZES = ("dbpedia", "lmdb"), (5, 10)
COLUMNS = ["DBpedia, k = 5", "k = 10", "LinkedMDB, k = 5", "k = 10"]
PUBLISHED = {
    "faces": (0.270, 0.428, 0.169, 0.263),
    "bafrec": (0.335, 0.503, 0.360, 0.402),
    "deeplens": (0.404, 0.575, 0.469, 0.489),
}
ABLATIONS = {
    "ES-LDA's θ and φ": ("ES-LDA",),
    "corpus frequencies and categories": ("how common", "how well known"),
    "the kind of value": ("the kind of value",),
    "the identity of predicates": (),
}


class Esbm:
    """Both graphs and their context as one source, as `kgbrief run` would see them."""

    def __init__(self, folder: Path, augmentation: Augmentation = "repeat") -> None:
        self.entities = records(folder / "gold.jsonl.gz")
        self.gold = [
            {k: [[each["triples"][place] for place in summary] for summary in each["gold"][str(k)]] for k in SIZES}
            for each in self.entities
        ]
        self.dataset, self.subset = (np.array([each[name] for each in self.entities]) for name in ("dataset", "subset"))
        graph = MemoryGraph(triples_in([folder / "descriptions.nt.gz", folder / "context.nt.gz"]))
        corpus = graph.entities()
        model, _ = learn(Model(), to_documents(graph.facts(corpus, False), augmentation), np.zeros(0, SHARE))
        self.facts = facts = graph.facts(each["uri"] for each in self.entities)
        theta, phi = fold_in(model, to_documents(facts, augmentation)).on_rows(len(facts.value))
        frequencies = count_frequencies(graph.facts(corpus[:FREQUENCY_SAMPLE], False))
        self.evidence = Evidence(theta, phi, frequencies, describe_values(facts))
        self.features = extract(facts, self.evidence)
        self.rates = pick_rates(facts, [[*each[5], *each[10]] for each in self.gold])

    def scores(self, ranking: Ranking) -> np.ndarray:
        """F for each entity and size."""
        chosen = (choose(self.facts, self.evidence.values, ranking, k) for k in SIZES)
        return self.score_summaries(
            {k: list(map(self.facts.triple, rows)) for k, rows in zip(SIZES, each, strict=True)}
            for each in zip(*chosen, strict=True)
        )

    def score_summaries(self, summaries: Iterable[dict[int, list[str]]]) -> np.ndarray:
        return np.array(
            [[f_measure(ours[k], theirs[k]) for k in SIZES] for ours, theirs in zip(summaries, self.gold, strict=True)]
        )

    def taught_by(self, taught: np.ndarray) -> np.ndarray:
        ranker = fit_ranker(self.facts, self.features, self.rates, taught)
        return self.scores(ranked.rank(self.facts, replace(self.evidence, blend=[(1.0, ranker)])))

    def out_of_fold(self) -> np.ndarray:
        """Each subset is scored by a ranker fitted to the other four of its own graph."""
        scores = np.zeros((len(self.entities), len(SIZES)))
        for graph in (self.dataset == name for name in DATASETS):
            for tested in (graph & (self.subset == subset) for subset in range(5)):
                scores[tested] = self.taught_by(graph & ~tested)[tested]
        return scores

    def across_graphs(self) -> np.ndarray:
        is_dbpedia = self.dataset == "dbpedia"
        return np.where(is_dbpedia[:, None], self.taught_by(~is_dbpedia), self.taught_by(is_dbpedia))

    def cells(self, scores: np.ndarray, errors: bool = False) -> list[str]:
        columns = [column for name in DATASETS for column in scores[self.dataset == name].T]
        return [f"{each.mean():.3f}" + f" ± {each.std(ddof=1) / len(each) ** 0.5:.3f}" * errors for each in columns]


def check_scorer(esbm: Esbm, folder: Path) -> list[list[str]]:
    runs = {(run["system"], run["id"]): run["summary"] for run in records(folder / "runs.jsonl.gz")}
    rows = []
    for system, published in PUBLISHED.items():
        summaries = (
            {k: [each["triples"][place] for place in runs.get((system, each["id"]), {}).get(str(k), ())] for k in SIZES}
            for each in esbm.entities
        )
        rows.append([f"{system}, published run", *esbm.cells(esbm.score_summaries(summaries))])
        require(rows[-1][1:] == [f"{value:.3f}" for value in published], f"the scorer gives {rows[-1]}")
    return rows


def ablate(esbm: Esbm) -> Iterable[list[str]]:
    """A trait that is constant in training is never asked for."""
    whole = esbm.features
    for name, groups in ABLATIONS.items():
        traits = {trait: values * (not trait.startswith(groups)) for trait, values in whole.traits.items()}
        general = whole.general * [not trait.startswith(groups) for trait in whole.general_names]
        esbm.features = replace(whole, traits=traits, general=general, identities=whole.identities * bool(groups))
        yield [name, *esbm.cells(esbm.out_of_fold()), *esbm.cells(esbm.across_graphs())[::2]]
    esbm.features = whole


def main() -> None:
    options = arguments(__doc__, parts="es-lda,ranked,ablation")
    folder = options.data / "esbm"
    esbm = Esbm(folder)
    if "es-lda" in options.parts:
        rows = []
        for augmentation in ("repeat", "categories", "none"):
            each = Esbm(folder, augmentation)
            scores = each.scores(es_lda.rank(each.facts, each.evidence))
            quality = (scores * SIZES)[each.dataset == "dbpedia"].mean(axis=0)
            rows.append([augmentation, *each.cells(scores), f"{quality[0]:.2f} / {quality[1]:.2f}"])
        print_table(["augmentation", *COLUMNS, "Quality on DBpedia"], rows)
    if "ranked" in options.parts:
        ours = [
            ["ranked, out of fold", esbm.out_of_fold()],
            ["ranked, trained on the other graph", esbm.across_graphs()],
        ]
        print_table(
            ["F", *COLUMNS], check_scorer(esbm, folder) + [[name, *esbm.cells(scores, True)] for name, scores in ours]
        )
    if "ablation" in options.parts:
        print_table(["without", *COLUMNS, "onto DBpedia, k = 5", "onto LinkedMDB, k = 5"], ablate(esbm))
    if "ship" in options.parts:
        everything = np.ones(len(esbm.entities), bool)
        ranked.WEIGHTS_FILE.write_bytes(fit_ranker(esbm.facts, esbm.features, esbm.rates, everything).to_bytes())


if __name__ == "__main__":
    main()
