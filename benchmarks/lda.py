"""LDA beside tomotopy, gensim and scikit-learn, on one core: the time to an equal perplexity, and fold-in."""

import numpy as np
import tomotopy
from gensim.models import LdaModel
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation

from benchmarks.common import arguments, dbpedia_files, entities_with_abstracts, print_table, timed
from benchmarks.graphs import MemoryGraph, triples_in
from models.arrays import owners_of
from models.graph.terms import key_of
from models.topics import lda
from models.topics.bags import BagBuilder
from workers.runtime import tune_process

HELD_OUT = 2000


def perplexity(theta: np.ndarray, phi: np.ndarray, unseen: lda.Corpus) -> float:
    """Of the halves of held-out documents that θ was not inferred from. `phi` has a row for each word."""
    theta = theta / theta.sum(axis=1, keepdims=True)
    chances = (theta[owners_of(unseen.starts)] * phi[unseen.words]).sum(axis=1)
    return float(np.exp(-(unseen.counts @ np.log(chances)) / unseen.counts.sum()))


def compare(bags: list[list[str]], topics: int) -> list[str]:
    empty = lda.extend_vocabulary(lda.TopicModel(), bags[HELD_OUT:], topics)
    vocabulary = set(empty.words)
    bags = [[word for word in bag if word in vocabulary] for bag in bags]
    training = bags[HELD_OUT:]
    halves = [bag[::2] for bag in bags[:HELD_OUT] if len(bag) > 1]
    seen, unseen = empty.encode(halves), empty.encode([bag[1::2] for bag in bags[:HELD_OUT] if len(bag) > 1])
    lda.fit(empty, seen, 1).fold_in(seen)  # compiles

    peer = tomotopy.LDAModel(k=topics, alpha=empty.alpha, eta=lda.BETA, seed=0)
    peer.optim_interval = 0
    for bag in filter(None, training):
        peer.add_doc(bag)
    with timed() as peer_fit:
        peer.train(200, workers=1)
    places = {word: place for place, word in enumerate(peer.used_vocabs)}
    peer_phi = np.array([peer.get_topic_word_dist(topic) for topic in range(topics)]).T[
        [places[word] for word in empty.words]
    ]
    documents = list(map(peer.make_doc, halves))
    with timed() as peer_fold:
        peer_theta = np.array(peer.infer(documents, workers=1, together=True)[0])
    target = perplexity(peer_theta, peer_phi, unseen)
    with_our_fold_in = perplexity(
        lda.kernels.fold_in(*seen, np.ascontiguousarray(peer_phi), empty.alpha, 2), peer_phi, unseen
    )

    corpus = empty.encode(training)
    for sweeps in (3, 5, 7, 10, 15, 25):
        with timed() as fit:
            model = lda.fit(empty, corpus, sweeps)
        if (reached := perplexity(model.fold_in(seen), model.phi, unseen)) <= target:
            break
    with timed() as fold:
        for _ in range(10):
            model.fold_in(seen)

    matrix = sparse.csr_matrix((seen.counts.astype(float), seen.words, seen.starts), (len(halves), len(empty.words)))
    learner = LatentDirichletAllocation(topics, doc_topic_prior=empty.alpha, max_iter=1).fit(matrix[:20])
    learner.exp_dirichlet_component_ = np.ascontiguousarray(model.phi.T, float)
    other = LdaModel(num_topics=topics, id2word=dict(enumerate(empty.words)), alpha=empty.alpha, random_state=0)
    other.expElogbeta = np.ascontiguousarray(model.phi.T)
    listed = [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in matrix]
    peers = {"tomotopy": (peer_fold.cpu, target)}
    for name, infer in (
        ("scikit-learn", lambda: learner.transform(matrix)),
        ("gensim", lambda: other.inference(listed)[0]),
    ):
        with timed() as spent:
            theta = infer()
        peers[name] = spent.cpu, perplexity(theta, model.phi, unseen)
    fastest = min(peers, key=peers.get)
    return [
        topics,
        f"{target:.0f} in {peer_fit.cpu:.1f} s",
        f"{with_our_fold_in:.0f}",
        f"{reached:.0f} in {fit.cpu:.2f} s",
        f"{peer_fit.cpu / fit.cpu:.1f}×" if reached <= target else "not reached",
        f"{fastest}, at {peers[fastest][1]:.0f}",
        f"{peers[fastest][0] / fold.cpu * 10:.1f}×",
    ]


def main() -> None:
    options = arguments(__doc__, entities=12_000, topics="50,100,400")
    tune_process()
    graph = MemoryGraph(triples_in(dbpedia_files(options.data)))
    entities = sorted(entities_with_abstracts(options.data), key=key_of)[: options.entities]
    bags = BagBuilder(("predicates", "subjects"), graph.facts).bags(graph.facts(entities))
    header = [
        "K",
        "tomotopy's 200 sweeps",
        "its topics, our fold-in",
        "kgbrief",
        "sooner",
        "fastest peer at fold-in",
        "fold-in faster",
    ]
    print_table(header, (compare(bags, int(topics)) for topics in options.topics.split(",")))


if __name__ == "__main__":
    main()
