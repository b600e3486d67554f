"""The handler of digest jobs."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial

from models.digests import DigestOptions, digester
from models.digests.sentences import Budget, to_sentences
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from models.graph.wording import best_label
from models.text.languages import detect_language
from models.text.sentences import split_sentences
from workers.batching import in_batches
from workers.context import Context
from workers.digests.store import DIGEST, SENTENCES, DigestRequest, SentenceRow
from workers.graph.reading import Graph
from workers.graph.store.sources import REFERENCE_GRAPH
from workers.linking.rows import storable
from workers.linking.store import documents
from workers.queue.runner import Batch


def make_digests(batch: Batch, graph: Graph) -> None:
    """Choose and store the sentences of these digests."""
    DIGEST.handle(batch, partial(_choose_sentences, batch.context, graph), SENTENCES.replace)


def _choose_sentences(context: Context, graph: Graph, request: DigestRequest) -> list[SentenceRow]:
    language = request.language or graph.profile.language
    texts = request.documents
    if request.entity and not graph.tombstones([key_of(request.entity)]):
        texts = [*_abstracts(context, graph, request.entity, language), *_passages(context, request.entity, language)]
    sentences = to_sentences([text for _, text in texts], language, may_differ=request.language is None)
    if not sentences:
        return []
    names = [texts[sentence.document][0] for sentence in sentences]
    budget = Budget(request.words or math.inf, request.sentences or math.inf)
    options = DigestOptions(opens_with_definition=names[0] == request.entity, wordnet=context.settings.wordnet)
    chosen = digester(request.method).choose(sentences, budget, options)
    positions = {number: position for position, number in enumerate(sorted(chosen), 1)}
    return [
        SentenceRow(rank, positions[number], storable(sentences[number].text), names[number], request.method)
        for rank, number in enumerate(chosen, 1)
    ]


def _abstracts(context: Context, source_graph: Graph, uri: str, language: str) -> Iterator[tuple[str, str]]:
    """Yield the entity's URI with each of its abstracts in the source and the reference graph."""
    profile = source_graph.profile
    for graph in (source_graph, Graph(context, profile, REFERENCE_GRAPH)):
        for node in graph.describe([key_of(uri)], with_incoming=False).values():
            for predicate, terms in node.description.outgoing.items():
                if profile.vocabulary.role(predicate) is Role.ABSTRACT:
                    yield uri, best_label(terms, language)


def _passages(context: Context, uri: str, language: str) -> Iterator[tuple[str, str]]:
    """Yield the name of each stored document that links to the entity, with those of its sentences that do."""
    offsets = context.database.read(documents.mention_offsets, uri)
    for keys in in_batches(offsets, 200):
        for document in sorted(context.database.read(documents.read, keys), key=lambda document: document.name):
            own_language = document.language or detect_language(document.text, language)
            sentences = _sentences_at(document.text, offsets[document.key], own_language)
            yield document.name, "\n\n".join(sentences)


def _sentences_at(text: str, offsets: Sequence[int], language: str) -> Iterator[str]:
    """Yield the sentences that hold one of these offsets, which are in order."""
    end = 0
    for sentence in split_sentences(text, language):
        start = text.index(sentence, end)
        end = start + len(sentence)
        if bisect_left(offsets, start) < bisect_left(offsets, end):
            yield sentence
