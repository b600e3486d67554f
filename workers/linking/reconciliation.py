"""Reconciliation: finding the entity that a cell of a table names, helped by its type and the rest of its row."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from models.graph.terms import key_of, local_name, parse_literal
from models.graph.vocabulary import expand
from models.linking.search import Found
from models.text.words import search_words
from workers.linking.catalogue import Catalogue, EntityDetails

ANYTHING = expand("owl:Thing")

# These were set by judgement, and not fitted to data.
NAMELESS_PROBABILITY = 0.3
"""What the entities share that are found by a row's other values alone."""
AGREEMENT_ODDS = 20.0
DISAGREEMENT_ODDS = 0.2
EXACT_LABEL_ODDS = 5.0
"""Names are found without their punctuation, which is all that tells C from C++."""
SURE_PROBABILITY = 0.5
SURE_LEAD = 3.0


class Cell(NamedTuple):
    name: str
    types: Sequence[str]
    properties: Mapping[str, Sequence[str]]
    """For each predicate, the names or IRIs that the row gives."""


class Candidate(NamedTuple):
    entity: EntityDetails
    probability: float
    is_sure: bool


def reconcile(catalogue: Catalogue, cells: Sequence[Cell]) -> list[list[Candidate]]:
    """Return the candidates of each cell, the likeliest first."""
    contexts = [". ".join(chain(*cell.properties.values())) for cell in cells]
    named = catalogue.search([cell.name for cell in cells], contexts)
    all_found = [_options(catalogue, cell, found) for cell, found in zip(cells, named, strict=True)]
    details = catalogue.details({option.entry.iri for found in all_found for option in found})
    return [_rank(catalogue, cell, found, details) for cell, found in zip(cells, all_found, strict=True)]


def refers_to(typed: str, iri: str, label: str = "") -> bool:
    """Whether `typed` names this class or predicate: by its IRI, with a prefix, by its local name or by its label."""
    return expand(typed) == iri or typed.casefold() in (local_name(iri).casefold(), label.casefold() or None)


def predicates_meant(catalogue: Catalogue, typed: str, predicates: Collection[str]) -> list[str]:
    """Return those of `predicates` that `typed` refers to."""
    labels = catalogue.predicate_labels(predicates)
    return sorted(predicate for predicate in predicates if refers_to(typed, predicate, labels.get(predicate, "")))


def _options(catalogue: Catalogue, cell: Cell, named: list[Found]) -> list[Found]:
    """The entity whose IRI the cell holds, or else those of its name. An empty cell has those that fit its row."""
    if identified := catalogue.entries([key_of(catalogue.identify(cell.name))]):
        return [Found(entry, probability=1.0, is_exact=True) for entry in identified]
    return named if search_words(cell.name) else _having_properties(catalogue, cell)


def _having_properties(catalogue: Catalogue, cell: Cell) -> list[Found]:
    subjects = set()
    for typed, values in cell.properties.items():
        for value in values:
            for iri in (expand(value), *(found.entry.iri for found in catalogue.named(value)[:3] if found.is_exact)):
                incoming = catalogue.incoming(iri)
                for predicate in predicates_meant(catalogue, typed, incoming):
                    subjects.update(incoming[predicate])
    entries = catalogue.entries(list(map(key_of, subjects)))
    return [Found(entry, NAMELESS_PROBABILITY / len(entries), is_exact=False) for entry in entries]


def _rank(catalogue: Catalogue, cell: Cell, options: list[Found], details: dict[str, EntityDetails]) -> list[Candidate]:
    """Types filter, and properties move the odds. What is left over is the probability that none is meant."""
    found = {option.entry.iri: option.probability for option in options}
    exact = {option.entry.iri for option in options if option.is_exact}
    entities = (details[uri] for uri in found if uri in details)
    odds = {
        entity.uri: found[entity.uri] * _support(catalogue, cell, entity)
        for entity in entities
        if _has_type(catalogue, cell.types, entity)
    }
    total = sum(odds.values()) + max(1 - sum(found.values()), 0) or 1
    order = sorted(odds, key=lambda uri: (-odds[uri], uri))
    runner_up = odds[order[1]] if len(order) > 1 else 0.0
    sure_above = max(SURE_PROBABILITY * total, SURE_LEAD * runner_up)
    return [Candidate(details[uri], odds[uri] / total, uri in exact and odds[uri] > sure_above) for uri in order]


def _has_type(catalogue: Catalogue, wanted: Collection[str], entity: EntityDetails) -> bool:
    if not wanted:
        return True
    labels = catalogue.labels([*entity.types, ANYTHING])
    return any(refers_to(typed, iri, label) for typed in wanted for iri, label in labels.items())


def _support(catalogue: Catalogue, cell: Cell, entity: EntityDetails) -> float:
    """The factor by which the cell's exact spelling and its row's values move a candidate's odds."""
    factor = EXACT_LABEL_ODDS if entity.label.casefold() == cell.name.casefold() else 1.0
    for typed, values in cell.properties.items():
        predicates = predicates_meant(catalogue, typed, entity.outgoing)
        terms = [term for predicate in predicates for term in entity.outgoing[predicate]]
        if terms and values:
            texts = [parse_literal(term).text if term[0] == '"' else term for term in terms]
            stated = set(map(search_words, (*texts, *catalogue.labels(terms).values())))
            agrees = any(search_words(expand(value)) in stated for value in values)
            factor *= AGREEMENT_ODDS if agrees else DISAGREEMENT_ODDS
    return factor
