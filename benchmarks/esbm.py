"""Summaries against people's on ESBM 1.2. With `--parts ship`, train the weights that kgbrief ships."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, print_table, records, require
from benchmarks.graphs import MemoryGraph, triples_in
from models.eslda.documents import Augmentation, to_documents
from models.eslda.fold_in import fold_in
from models.eslda.model import SHARE, Model, learn
from models.graph.frequencies import count_frequencies
from models.summaries import es_lda, ranked, weights
from models.summaries.features import EXPLANATIONS, extract
from models.summaries.ranker import Features
from models.summaries.selection import choose
from models.summaries.summarizer import Evidence, Ranking
from models.summaries.training import f_measure, fit_ranker, pick_rates
from models.summaries.values import describe_values

DATASETS, SIZES, SUBSETS = ("dbpedia", "lmdb"), (5, 10), 5
COLUMNS = ["DBpedia, k = 5", "k = 10", "LinkedMDB, k = 5", "k = 10"]
PUBLISHED_RUNS = {
    "faces": (0.270, 0.428, 0.169, 0.263),
    "bafrec": (0.335, 0.503, 0.360, 0.402),
    "deeplens": (0.404, 0.575, 0.469, 0.489),
}
BEST_PUBLISHED = (0.427, 0.591, 0.494, 0.535)
"""ESLM on DBpedia, and ESCS and GATES on LinkedMDB, as their papers report. Their runs are not in the data."""
FLOORS = {
    "ranked, by the protocol": (0.435, 0.60, 0.485, 0.515),
    "ranked, trained on the other graph": (0.41, 0.55, 0.45, 0.47),
    "es-lda": (0.31, 0.53, 0.27, 0.38),
}
ABLATIONS = {
    "ES-LDA's θ and φ": ("ES-LDA",),
    "corpus frequencies and categories": ("how common the predicate is", "how well known the value is"),
    "the kind of value": ("the kind of value",),
}


class Esbm:
    """Both graphs and their context as one source, as `kgbrief run` would see them."""

    def __init__(self, folder: Path, augmentation: Augmentation = "repeat") -> None:
        self.entities = records(folder / "gold.jsonl.gz")
        self.gold = [
            {k: [lines_of(entity, summary) for summary in entity["gold"][str(k)]] for k in SIZES}
            for entity in self.entities
        ]
        self.dataset = np.array([entity["dataset"] for entity in self.entities])
        self.subset = np.array([entity["subset"] for entity in self.entities])
        graph = MemoryGraph(triples_in([folder / "descriptions.nt.gz", folder / "context.nt.gz"]))
        corpus = graph.facts(graph.entities(), with_incoming=False)
        model, _ = learn(Model(), to_documents(corpus, augmentation), np.zeros(0, SHARE))
        self.facts = facts = graph.facts(entity["uri"] for entity in self.entities)
        theta, phi = fold_in(model, to_documents(facts, augmentation)).on_rows(len(facts.value))
        self.evidence = Evidence(theta, phi, count_frequencies(corpus), describe_values(facts), standalone=True)
        self.features = extract(facts, self.evidence)
        self.rates = pick_rates(facts, [[*gold[5], *gold[10]] for gold in self.gold])

    def scores(self, ranking: Ranking) -> np.ndarray:
        """F for each entity and size."""
        summaries: list[dict[int, list[str]]] = [{} for _ in self.entities]
        for k in SIZES:
            for summary, rows in zip(
                summaries, choose(self.facts, self.evidence.values, ranking, k, standalone=True), strict=True
            ):
                summary[k] = [self.facts.triple(row) for row in rows]
        return self.score_summaries(summaries)

    def score_summaries(self, summaries: Iterable[dict[int, list[str]]]) -> np.ndarray:
        pairs = zip(summaries, self.gold, strict=True)
        return np.array([[f_measure(ours[k], theirs[k]) for k in SIZES] for ours, theirs in pairs])

    def trained_on(self, is_example: np.ndarray, features: Features) -> np.ndarray:
        ranker = fit_ranker(self.facts, features, self.rates, is_example)
        return self.scores(ranked.Ranked(lambda: ranker).rank(self.facts, self.evidence))

    def by_protocol(self, features: Features) -> np.ndarray:
        """Fold f trains on subsets f, f + 1 and f + 2 of one graph, and is tested on f + 4."""
        scores = np.zeros((len(self.entities), len(SIZES)))
        for name in DATASETS:
            for fold in range(SUBSETS):
                offset = np.where(self.dataset == name, (self.subset - fold) % SUBSETS, -1)
                scores[offset == 4] = self.trained_on(np.isin(offset, (0, 1, 2)), features)[offset == 4]
        return scores

    def across_graphs(self, features: Features) -> np.ndarray:
        is_dbpedia = self.dataset == "dbpedia"
        onto_dbpedia, onto_lmdb = self.trained_on(~is_dbpedia, features), self.trained_on(is_dbpedia, features)
        return np.where(is_dbpedia[:, None], onto_dbpedia, onto_lmdb)

    def columns(self, scores: np.ndarray) -> list[np.ndarray]:
        return [column for name in DATASETS for column in scores[self.dataset == name].T]

    def cells(self, scores: np.ndarray) -> list[str]:
        return [f"{column.mean():.3f}" for column in self.columns(scores)]

    def check_floor(self, name: str, scores: np.ndarray) -> None:
        means = [column.mean() for column in self.columns(scores)]
        require(np.all(np.array(means) >= FLOORS[name]), f"{name}: {self.cells(scores)} is under {FLOORS[name]}")


def lines_of(entity: dict, positions: Iterable[int]) -> list[str]:
    return [entity["triples"][position] for position in positions]


def published_rows(esbm: Esbm, folder: Path) -> Iterator[list[str]]:
    """Score the published runs, which also checks the scorer."""
    runs = {(run["system"], run["id"]): run["summary"] for run in records(folder / "runs.jsonl.gz")}
    for system, published in PUBLISHED_RUNS.items():
        summaries = (
            {k: lines_of(entity, runs.get((system, entity["id"]), {}).get(str(k), ())) for k in SIZES}
            for entity in esbm.entities
        )
        cells = esbm.cells(esbm.score_summaries(summaries))
        require(cells == [f"{value:.3f}" for value in published], f"the scorer gives {cells} for {system}")
        yield [f"{system}, published run", *cells]
    yield ["the best published figure", *(f"{value:.3f}" for value in BEST_PUBLISHED)]


def measure_es_lda(folder: Path) -> None:
    rows = []
    for augmentation in ("repeat", "categories", "none"):
        esbm = Esbm(folder, augmentation)
        scores = esbm.scores(es_lda.SUMMARIZER.rank(esbm.facts, esbm.evidence))
        esbm.check_floor("es-lda", scores)
        quality = (scores * SIZES)[esbm.dataset == "dbpedia"].mean(axis=0)
        rows.append([augmentation, *esbm.cells(scores), f"{quality[0]:.2f}", f"{quality[1]:.2f}"])
    print_table(["augmentation", *COLUMNS, "Quality on DBpedia, k = 5", "k = 10"], rows)


def measure_ranked(esbm: Esbm, folder: Path) -> None:
    ours = {
        "ranked, by the protocol": esbm.by_protocol(esbm.features),
        "ranked, trained on the other graph": esbm.across_graphs(esbm.features),
    }
    rows = list(published_rows(esbm, folder))
    for name, scores in ours.items():
        errors = [column.std(ddof=1) / len(column) ** 0.5 for column in esbm.columns(scores)]
        rows.append([name, *(f"{cell} ± {error:.3f}" for cell, error in zip(esbm.cells(scores), errors, strict=True))])
    print_table(["F", *COLUMNS], rows)
    for name, scores in ours.items():
        esbm.check_floor(name, scores)


def without(features: Features, explanations: Collection[str]) -> Features:
    """Drop the features that have one of these explanations."""
    dropped = {feature for feature, explanation in EXPLANATIONS.items() if explanation in explanations}
    return replace(
        features,
        columns={feature: column for feature, column in features.columns.items() if feature not in dropped},
        general={feature: column for feature, column in features.general.items() if feature not in dropped},
    )


def ablations(esbm: Esbm) -> Iterator[list[str]]:
    variants = {name: without(esbm.features, explanations) for name, explanations in ABLATIONS.items()}
    variants["the identity of predicates"] = replace(esbm.features, identities=np.zeros_like(esbm.features.identities))
    for name, features in variants.items():
        yield [name, *esbm.cells(esbm.by_protocol(features)), *esbm.cells(esbm.across_graphs(features))[::2]]


def main() -> None:
    options = arguments(__doc__, parts="es-lda,ranked,ablation")
    folder = options.data / "esbm"
    esbm = Esbm(folder)
    if "es-lda" in options.parts:
        measure_es_lda(folder)
    if "ranked" in options.parts:
        measure_ranked(esbm, folder)
    if "ablation" in options.parts:
        print_table(["without", *COLUMNS, "onto DBpedia, k = 5", "onto LinkedMDB, k = 5"], ablations(esbm))
    if "ship" in options.parts:
        everything = np.ones(len(esbm.entities), bool)
        ranker = fit_ranker(esbm.facts, esbm.features, esbm.rates, everything)
        weights.SHIPPED_FILE.write_bytes(weights.to_bytes(ranker))


if __name__ == "__main__":
    main()
