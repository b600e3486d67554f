"""A digest job: of the documents in its request, or of all that is written about an entity."""

import math
from typing import Any

from models.digests import DigestOptions, digester
from models.digests.sentences import Budget, to_sentences
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from models.graph.wording import best_label
from models.text.sentences import split_sentences
from workers.pipeline.desk import Desk
from workers.sources.graph import Graph
from workers.store import documents, sources
from workers.store.transaction import Row, in_batches


def digest(desk: Desk, request: Any) -> list[Row]:
    language = request["language"] or desk.recipe.language
    named = request["documents"] if request["entity"] is None else _written_about(desk, request["entity"], language)
    sentences = to_sentences([text for _, text in named], language)
    if not sentences:
        return []
    budget = Budget(request["words"] or math.inf, request["sentences"] or math.inf)
    options = DigestOptions(named[sentences[0].document][0] == request["entity"], desk.context.settings.wordnet)
    chosen = digester(request["method"]).choose(sentences, budget, options)
    positions = {number: position for position, number in enumerate(sorted(chosen), 1)}
    return [
        (
            rank,
            positions[number],
            sentences[number].text.replace("\0", "\ufffd"),
            named[sentences[number].document][0],
            request["method"],
        )
        for rank, number in enumerate(chosen, 1)
    ]


def _written_about(desk: Desk, uri: str, language: str) -> list[tuple[str, str]]:
    """Its abstracts, then from each stored document the sentences that link to it."""
    database, profile = desk.context.database, desk.graph.profile
    if desk.graph.gone([key_of(uri)]):
        return []
    found = []
    for graph in (desk.graph, Graph(database, profile, math.inf, sources.REFERENCE_GRAPH)):
        for stored in graph.describe([key_of(uri)], with_incoming=False).values():
            abstracts = (
                terms
                for name, terms in stored.description.outgoing.items()
                if profile.vocabulary.role(name) is Role.ABSTRACT
            )
            found += [(uri, best_label(terms, language)) for terms in abstracts]
    offsets = database.read(documents.mentions_of, uri)
    for keys in in_batches(offsets, 200):
        for document in sorted(database.read(documents.read, keys)):
            text, end, passages = document.text, 0, []
            for sentence in split_sentences(text, language):
                start = text.index(sentence, end)
                end = start + len(sentence)
                if any(start <= offset < end for offset in offsets[document.key]):
                    passages.append(sentence)
            found.append((document.name, "\n\n".join(passages)))
    return found
