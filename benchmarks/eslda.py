"""ES-LDA: speed beside tomotopy, and how well CVB0, Gibbs and streaming agree."""

import random

import numpy as np
import tomotopy

from benchmarks.common import arguments, dbpedia_files, print_table, timed
from benchmarks.graphs import MemoryGraph, triples_in
from models.arrays import Floats
from models.eslda.documents import Documents, to_documents
from models.eslda.fold_in import fold_in
from models.eslda.model import BETA, SHARE, Model, learn

NOTHING = np.zeros(0, SHARE)
HELD_OUT = 2000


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
    folds = []
    for together in (False, True):
        held_out = [peer.make_doc(words) for words in word_lists(unseen)]
        with timed() as spent:
            peer.infer(held_out, workers=1, together=together)
        folds.append(spent.cpu)

    print(f"K = R = {len(model.topics)}, {training.weights.sum():,} words, tomotopy with {tomotopy.isa}\n")
    pairs = {
        "Gibbs sweep": ((long.cpu - short.cpu) / 200, peer_sweeps.cpu / 10),
        f"fold-in of {HELD_OUT:,} entities": (folding.cpu / 20, min(folds)),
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


def agreement(graph: MemoryGraph, entities: list[str]) -> None:
    documents = to_documents(graph.facts(entities), "repeat")
    batch = top_five(documents, fold_in(learn(Model(), documents, NOTHING)[0], documents).theta)
    streamed = Model()
    for part in range(10):
        streamed, _ = learn(streamed, to_documents(graph.facts(entities[part::10]), "repeat"), NOTHING)
    rivals = {
        "the Gibbs mean": fold_in(learn(Model(), documents, NOTHING, "gibbs")[0], documents, "gibbs").theta,
        "CVB0 streamed in ten parts": fold_in(streamed, documents).theta,
        "a random ranking": np.random.default_rng(0).random(len(documents.words)),
    }
    print(f"{len(batch):,} entities have ten or more modelled predicates\n")
    print_table(
        ["CVB0 in one batch, against", "shared of the top 5"],
        (
            [name, f"{np.mean([len(a & b) for a, b in zip(batch, top_five(documents, theta), strict=True)]):.2f}"]
            for name, theta in rivals.items()
        ),
    )


def main() -> None:
    options = arguments(__doc__, parts="speed,agreement")
    graph = MemoryGraph(triples_in(dbpedia_files(options.data)))
    entities = graph.entities()
    random.Random(0).shuffle(entities)
    for part in (speed, agreement):
        if part.__name__ in options.parts:
            part(graph, entities)


if __name__ == "__main__":
    main()
