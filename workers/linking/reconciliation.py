"""Reconciliation: finding the entity that a cell of a table names, helped by its type and the rest of its row."""

from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import chain
from typing import NamedTuple

from models.graph.terms import key_of, local_name, parse_literal
from models.graph.vocabulary import expand
from models.linking.candidates import MAX_CANDIDATES
from models.linking.linking import link_spans
from models.linking.passages import Passage
from models.text.words import search_words
from workers.linking.catalogue import Catalogue, EntityDetails

ANYTHING = expand("owl:Thing")

# These were set by judgement, and not fitted to data.
NEARBY_TITLES = 40
MIN_SIMILARITY = 0.75
NEAR_MISS_PROBABILITY = 0.3
AGREEMENT_ODDS = 20.0
DISAGREEMENT_ODDS = 0.2
EXACT_LABEL_ODDS = 5.0
"""Names are found without their punctuation, which is all that tells C from C++."""
SURE_PROBABILITY = 0.5
SURE_LEAD = 3.0

Probabilities = dict[str, float]
"""For each candidate's IRI, the probability that it is meant."""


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
    linked = _link_names(catalogue, cells)
    by_name = [_identify(catalogue, cell) or found for cell, found in zip(cells, linked, strict=True)]
    all_found = [found or _guess(catalogue, cell) for cell, found in zip(cells, by_name, strict=True)]
    details = catalogue.details({uri for found in all_found for uri in found})
    return [
        # A name that was found only without what follows its comma may be another place's.
        _rank(catalogue, cell, found, details, may_be_sure=bool(named) and not _was_cut(catalogue, cell.name))
        for cell, named, found in zip(cells, by_name, all_found, strict=True)
    ]


def refers_to(typed: str, iri: str, label: str = "") -> bool:
    """Whether `typed` names this class or predicate: by its IRI, with a prefix, by its local name or by its label."""
    return expand(typed) == iri or typed.casefold() in (local_name(iri).casefold(), label.casefold() or None)


def predicates_meant(catalogue: Catalogue, typed: str, predicates: Collection[str]) -> list[str]:
    """Return those of `predicates` that `typed` refers to."""
    labels = catalogue.predicate_labels(predicates)
    return sorted(predicate for predicate in predicates if refers_to(typed, predicate, labels.get(predicate, "")))


def _link_names(catalogue: Catalogue, cells: Sequence[Cell]) -> list[Probabilities]:
    """Link each name as a mention, in a text made of its row's other values."""
    names = [_known_form(catalogue, cell.name) for cell in cells]
    passages = [
        Passage(". ".join([*dict.fromkeys((name, cell.name)), *chain(*cell.properties.values())]))
        for name, cell in zip(names, cells, strict=True)
    ]
    spans = [[(0, len(name))] if search_words(name) else [] for name in names]
    found = link_spans(passages, spans, catalogue.index, catalogue.index.linker, MAX_CANDIDATES)
    return [{entry.iri: probability for link in links for entry, probability in link.candidates} for links in found]


def _known_form(catalogue: Catalogue, name: str) -> str:
    """Tables have "Curie, Marie" and "Frankfurt, Hessen"."""
    head, _, tail = name.partition(",")
    return next((form for form in (name, f"{tail} {head}".strip(), head) if catalogue.named(form)), name)


def _was_cut(catalogue: Catalogue, name: str) -> bool:
    return "," in name and _known_form(catalogue, name) == name.partition(",")[0]


def _identify(catalogue: Catalogue, cell: Cell) -> Probabilities:
    return {entry.iri: 1.0 for entry in catalogue.entries([key_of(catalogue.identify(cell.name))])}


def _guess(catalogue: Catalogue, cell: Cell) -> Probabilities:
    name = search_words(cell.name)
    return _similar_titles(catalogue, name) if name else _having_properties(catalogue, cell)


def _similar_titles(catalogue: Catalogue, name: str) -> Probabilities:
    similarities = {}
    for key, title in catalogue.titles_around(name, NEARBY_TITLES).items():
        matcher = SequenceMatcher(None, name, title)
        if matcher.quick_ratio() >= MIN_SIMILARITY and matcher.ratio() >= MIN_SIMILARITY:
            similarities[key] = matcher.ratio()
    similar = catalogue.entries(similarities)
    return {entry.iri: NEAR_MISS_PROBABILITY * similarities[key_of(entry.iri)] / len(similar) for entry in similar}


def _having_properties(catalogue: Catalogue, cell: Cell) -> Probabilities:
    subjects = set()
    for typed, values in cell.properties.items():
        for value in values:
            for iri in (expand(value), *(entry.iri for entry in catalogue.named(value)[:3])):
                incoming = catalogue.incoming(iri)
                for predicate in predicates_meant(catalogue, typed, incoming):
                    subjects.update(incoming[predicate])
    return {subject: NEAR_MISS_PROBABILITY / len(subjects) for subject in subjects}


def _rank(
    catalogue: Catalogue, cell: Cell, found: Probabilities, details: dict[str, EntityDetails], *, may_be_sure: bool
) -> list[Candidate]:
    """Types filter, and properties move the odds. What is left over is the probability that none is meant."""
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
    return [Candidate(details[uri], odds[uri] / total, may_be_sure and odds[uri] > sure_above) for uri in order]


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
