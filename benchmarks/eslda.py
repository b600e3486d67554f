"""ES-LDA: speed beside tomotopy, and how well CVB0, Gibbs and streaming agree."""

import random
from dataclasses import replace

import numpy as np
import tomotopy

from benchmarks.common import arguments, print_table, require, timed
from benchmarks.graphs import MemoryGraph, triples_in
from models.arrays import Floats
from models.eslda.documents import Documents, concatenate, to_documents
from models.eslda.fold_in import fold_in
from models.eslda.model import BETA, FOLD_IN_SWEEPS, SHARE, Model, learn

NOTHING = np.zeros(0, SHARE)
HELD_OUT = 2000
CHAINS = 2
AGREEMENT_FLOOR = 4.1
COMPARISONS = (
    "entities with ten or more modelled predicates",
    "CVB0 and the Gibbs mean, each with its own fit",
    "two Gibbs chains",
    "CVB0 and the Gibbs mean, on one fit",
    "batch and ten parts, as learned past 500,000 entities",
    "CVB0 and a random ranking",
)


def word_lists(documents: Documents) -> list[list[str]]:
    spans = zip(documents.starts, documents.starts[1:], strict=False)
    return [np.repeat(documents.words[a:b], documents.weights[a:b]).astype(str).tolist() for a, b in spans if b > a]


def speed(graph: MemoryGraph, entities: list[str]) -> None:
    training = to_documents(graph.facts(entities[HELD_OUT:]), "repeat")
    unseen = to_documents(graph.facts(entities[:HELD_OUT]), "repeat")
    model, _ = learn(Model(), training, NOTHING)
    fold_in(model, unseen)
    learn(Model(), unseen, NOTHING, "gibbs", 5)
    with timed() as short:
        learn(Model(), training, NOTHING, "gibbs", 20)
    with timed() as long:
        learn(Model(), training, NOTHING, "gibbs", 220)
    with timed() as folding:
        for _ in range(20):
            fold_in(model, unseen)

    peer = tomotopy.LDAModel(k=len(model.topics), alpha=model.alpha, eta=BETA, seed=0)
    peer.optim_interval = 0
    for words in word_lists(training):
        peer.add_doc(words)
    peer.train(10, workers=1)
    with timed() as peer_sweeps:
        peer.train(10, workers=1)
    held_out = [peer.make_doc(words) for words in word_lists(unseen)]
    with timed() as peer_folding:
        # As many sweeps as ours, and `together`, which is its faster way by far.
        peer.infer(held_out, FOLD_IN_SWEEPS["cvb0"], workers=1, together=True)

    print(f"K = R = {len(model.topics)}, {training.weights.sum():,} words, tomotopy with {tomotopy.isa}\n")
    pairs = {
        "Gibbs sweep": ((long.cpu - short.cpu) / 200, peer_sweeps.cpu / 10),
        f"fold-in of {HELD_OUT:,} entities": (folding.cpu / 20, peer_folding.cpu),
    }
    print_table(
        ["CPU for", "kgbrief", "tomotopy", "ratio"],
        ([name, f"{a * 1e3:.1f} ms", f"{b * 1e3:,.0f} ms", f"{b / a:.0f}×"] for name, (a, b) in pairs.items()),
    )


def top_five(documents: Documents, theta: Floats) -> list[set[int]]:
    """For each entity with ten or more modelled predicates."""
    tops = []
    for start, end in zip(documents.starts, documents.starts[1:], strict=False):
        of_topic = dict(zip(documents.observed[start:end].tolist(), theta[start:end].tolist(), strict=True))
        if len(of_topic) >= 10:
            tops.append(set(sorted(of_topic, key=lambda topic: (-of_topic[topic], topic))[:5]))
    return tops


def agreement(graph: MemoryGraph, entities: list[str]) -> list[str]:
    parts = [to_documents(graph.facts(entities[part::10]), "repeat") for part in range(10)]
    corpus = concatenate(parts)
    batch = learn(Model(), corpus, NOTHING)[0]
    on_top = Model()
    for part in parts:
        on_top, _ = learn(on_top, part, NOTHING)
    chains = [
        fold_in(learn(Model(), replace(corpus, keys=corpus.keys + seed), NOTHING, "gibbs")[0], corpus, "gibbs").theta
        for seed in range(CHAINS)
    ]
    theta = fold_in(batch, corpus).theta
    pairs = [
        (theta, sum(chains)),
        (chains[0], chains[1]),
        (theta, fold_in(batch, corpus, "gibbs").theta),
        (theta, fold_in(on_top, corpus).theta),
        (theta, np.random.default_rng(0).random(len(theta))),
    ]
    cells = [f"{len(top_five(corpus, theta)):,}"]
    for first, second in pairs:
        tops = zip(top_five(corpus, first), top_five(corpus, second), strict=True)
        cells.append(f"{np.mean([len(one & other) for one, other in tops]):.2f}")
    require(float(cells[1]) >= AGREEMENT_FLOOR, f"CVB0 and Gibbs share only {cells[1]} of the top five")
    return cells


def main() -> None:
    options = arguments(__doc__, parts="speed,agreement")
    columns = []
    for name in ("dbpedia", "wikidata"):
        graph = MemoryGraph(triples_in(sorted((options.data / name).glob("*.nt.gz"))))
        entities = graph.entities()
        random.Random(0).shuffle(entities)
        if name == "dbpedia" and "speed" in options.parts:
            speed(graph, entities)
        if "agreement" in options.parts:
            columns.append(agreement(graph, entities))
    if columns:
        print_table(["shared of the top 5", "dbpedia", "wikidata"], zip(COMPARISONS, *columns, strict=True))


if __name__ == "__main__":
    main()
