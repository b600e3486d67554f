"""LDA beside tomotopy, gensim and scikit-learn, on one core: the time to an equal perplexity, and fold-in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tomotopy
from gensim.models import LdaModel
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation

from benchmarks.common import arguments, dbpedia_files, entities_with_abstracts, print_table, require, timed
from benchmarks.graphs import MemoryGraph, triples_in
from models.arrays import owners_of
from models.graph.terms import key_of
from models.topics import kernels, lda
from models.topics.bags import BagBuilder
from workers.runtime import tune_process

HELD_OUT = 2000
PEER_SWEEPS = 200
PEER_STEP = 5
"""tomotopy's perplexity is checked after every so many sweeps. The checks are not timed."""
MAX_PERPLEXITY_RATIO = 1.2
"""The floor: how much worse than tomotopy's final topics kgbrief's default fit may be, under the same fold-in."""


class Checkpoint(NamedTuple):
    seconds: float
    perplexity: float


@dataclass
class Split:
    """Training documents, and held-out ones in two halves: θ is inferred from one, and scored on the other."""

    empty: lda.TopicModel
    training: list[list[str]]
    seen_bags: list[list[str]]
    seen: lda.Corpus
    unseen: lda.Corpus

    @classmethod
    def of(cls, bags: list[list[str]], topics: int) -> "Split":
        empty = lda.extend_vocabulary(lda.TopicModel(), bags[HELD_OUT:], topics)
        vocabulary = set(empty.words)
        bags = [[word for word in bag if word in vocabulary] for bag in bags]
        held_out = [bag for bag in bags[:HELD_OUT] if len(bag) > 1]
        seen, unseen = [bag[::2] for bag in held_out], [bag[1::2] for bag in held_out]
        return cls(empty, bags[HELD_OUT:], seen, empty.encode(seen), empty.encode(unseen))

    def perplexity(self, phi: np.ndarray) -> float:
        """The perplexity of the unseen halves. One fold-in serves both tools, so that only their topics differ."""
        theta = kernels.fold_in(*self.seen, np.ascontiguousarray(phi), self.empty.alpha, 2)
        probabilities = (theta[owners_of(self.unseen.starts)] * phi[self.unseen.words]).sum(axis=1)
        return float(np.exp(-(self.unseen.counts @ np.log(probabilities)) / self.unseen.counts.sum()))


def fit_tomotopy(split: Split, topics: int) -> tuple[tomotopy.LDAModel, list[Checkpoint]]:
    peer = tomotopy.LDAModel(k=topics, alpha=split.empty.alpha, eta=lda.BETA, seed=0)
    peer.optim_interval = 0
    for bag in filter(None, split.training):
        peer.add_doc(bag)
    seconds, checkpoints = 0.0, []
    for _ in range(PEER_SWEEPS // PEER_STEP):
        with timed() as spent:
            peer.train(PEER_STEP, workers=1)
        seconds += spent.cpu
        places = {word: place for place, word in enumerate(peer.used_vocabs)}
        phi = np.array([peer.get_topic_word_dist(topic) for topic in range(topics)]).T
        phi = phi[[places[word] for word in split.empty.words]]
        checkpoints.append(Checkpoint(seconds, split.perplexity(phi)))
    return peer, checkpoints


def peer_fold_ins(split: Split, model: lda.TopicModel, peer: tomotopy.LDAModel) -> Iterator[tuple[float, str]]:
    """Yield the CPU time and the name of each peer's inference of the held-out documents."""
    topics, seen = model.counts.shape[1], split.seen
    matrix = sparse.csr_matrix(
        (seen.counts.astype(float), seen.words, seen.starts), (len(split.seen_bags), len(model.words))
    )
    scikit = LatentDirichletAllocation(topics, doc_topic_prior=model.alpha, max_iter=1).fit(matrix[:20])
    scikit.exp_dirichlet_component_ = np.ascontiguousarray(model.phi.T, float)
    gensim = LdaModel(num_topics=topics, id2word=dict(enumerate(model.words)), alpha=model.alpha, random_state=0)
    gensim.expElogbeta = np.ascontiguousarray(model.phi.T)
    word_counts = [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in matrix]
    documents = [peer.make_doc(bag) for bag in split.seen_bags]
    inferences = {
        "scikit-learn": lambda: scikit.transform(matrix),
        "gensim": lambda: gensim.inference(word_counts),
        "tomotopy": lambda: peer.infer(documents, workers=1, together=True),
    }
    for name, infer in inferences.items():
        with timed() as spent:
            infer()
        yield spent.cpu, name


def compare(bags: list[list[str]], topics: int) -> list[object]:
    split = Split.of(bags, topics)
    lda.fit(split.empty, split.seen, 1).fold_in(split.seen)  # compiles
    corpus = split.empty.encode(split.training)
    with timed() as fit:
        model = lda.fit(split.empty, corpus)
    reached = split.perplexity(model.phi)
    peer, checkpoints = fit_tomotopy(split, topics)
    final = checkpoints[-1]
    require(reached <= MAX_PERPLEXITY_RATIO * final.perplexity, f"perplexity {reached:.0f} with {topics} topics")
    equal = next((checkpoint for checkpoint in checkpoints if checkpoint.perplexity <= reached), None)
    with timed() as fold_in:
        for _ in range(10):
            model.fold_in(split.seen)
    peer_seconds, fastest = min(peer_fold_ins(split, model, peer))
    return [
        topics,
        f"{reached:.0f}",
        f"{fit.cpu:.2f} s",
        f"{equal.seconds:.2f} s" if equal else "not reached",
        f"{(equal or final).seconds / fit.cpu:.1f}×",
        f"{final.perplexity:.0f}",
        f"{final.seconds:.1f} s",
        fastest,
        f"{peer_seconds / (fold_in.cpu / 10):.1f}×",
    ]


def main() -> None:
    options = arguments(__doc__, entities=12_000, topics="50,100,400")
    tune_process()
    graph = MemoryGraph(triples_in(dbpedia_files(options.data)))
    entities = sorted(entities_with_abstracts(options.data), key=key_of)[: options.entities]
    bags = BagBuilder(("predicates", "subjects"), graph.facts).bags(graph.facts(entities))
    header = [
        "topics",
        "kgbrief's perplexity",
        "its time",
        "tomotopy's time to that",
        "sooner by",
        f"tomotopy's perplexity after {PEER_SWEEPS} sweeps",
        "its time",
        "fastest peer at fold-in",
        "fold-in faster by",
    ]
    print_table(header, (compare(bags, int(topics)) for topics in options.topics.split(",")))


if __name__ == "__main__":
    main()
