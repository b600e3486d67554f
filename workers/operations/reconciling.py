"""Finding the entity that a cell of a table names, helped by its type and by the other cells of its row."""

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
from workers.operations.catalogue import Catalogue, Profile

ANYTHING = expand("owl:Thing")
NEARBY_TITLES = 40
LEAST_LIKENESS = 0.75
NEAR_MISS_CHANCE = 0.3
AGREES, DISAGREES = 20.0, 0.2
"""What a property does to the odds of a candidate that has it."""
VERY_LABEL = 5.0
"""Names are found without their punctuation, which is all that tells C from C++."""
SURE_FROM, SURE_LEAD = 0.5, 3.0


class Cell(NamedTuple):
    name: str
    types: Sequence[str]
    properties: Mapping[str, Sequence[str]]
    """For each predicate, the names or IRIs that the row gives."""


class Option(NamedTuple):
    profile: Profile
    chance: float
    is_sure: bool


def reconcile(catalogue: Catalogue, cells: Sequence[Cell]) -> list[list[Option]]:
    """For each cell, its options with the likeliest first."""
    linked = _linked(catalogue, cells)
    named = [_identified(catalogue, cell) or chances for cell, chances in zip(cells, linked, strict=True)]
    guessed = [{} if chances else _guessed(catalogue, cell) for cell, chances in zip(cells, named, strict=True)]
    profiles = catalogue.profiles({uri for chances in (*named, *guessed) for uri in chances})
    return [
        # A name that was found only without what follows its comma may be another place's.
        _weighed(catalogue, cell, known or guesses, profiles, bool(known) and not _is_cut(catalogue, cell.name))
        for cell, known, guesses in zip(cells, named, guessed, strict=True)
    ]


def means(typed: str, iri: str, label: str = "") -> bool:
    """People name a class or predicate by its IRI, with a prefix, by its local name or by its label."""
    return expand(typed) == iri or typed.casefold() in (local_name(iri).casefold(), label.casefold() or None)


def _linked(catalogue: Catalogue, cells: Sequence[Cell]) -> list[dict[str, float]]:
    """Each name is linked as a mention, in a text of its row's other values."""
    names = [_known_form(catalogue, cell.name) for cell in cells]
    passages = [
        Passage(". ".join([name, *[cell.name] * (name != cell.name), *chain(*cell.properties.values())]))
        for name, cell in zip(names, cells, strict=True)
    ]
    spans = [[(0, len(name))] if search_words(name) else [] for name in names]
    found = link_spans(passages, spans, catalogue.index, catalogue.linker, MAX_CANDIDATES)
    return [{entry.iri: chance for each in links for entry, chance in each.candidates} for links in found]


def _known_form(catalogue: Catalogue, name: str) -> str:
    """Tables have "Curie, Marie" and "Frankfurt, Hessen"."""
    head, _, tail = name.partition(",")
    return next((form for form in (name, f"{tail} {head}".strip(), head) if catalogue.named(form)), name)


def _is_cut(catalogue: Catalogue, name: str) -> bool:
    return "," in name and _known_form(catalogue, name) == name.partition(",")[0]


def _identified(catalogue: Catalogue, cell: Cell) -> dict[str, float]:
    return {entry.iri: 1.0 for entry in catalogue.entries([key_of(catalogue.identify(cell.name))])}


def predicates_meant(catalogue: Catalogue, typed: str, among: Collection[str]) -> list[str]:
    labels = catalogue.predicate_labels(among)
    return sorted(each for each in among if means(typed, each, labels.get(each, "")))


def _guessed(catalogue: Catalogue, cell: Cell) -> dict[str, float]:
    """With a name, the titles near it in the alphabet that resemble it. With none, whatever has the properties."""
    if name := search_words(cell.name):
        titles = catalogue.titles_around(name, NEARBY_TITLES)
        matchers = {key: SequenceMatcher(None, name, title) for key, title in titles.items()}
        alike = [key for key, each in matchers.items() if each.quick_ratio() >= LEAST_LIKENESS]
        likeness = {key: matchers[key].ratio() for key in alike}
        close = catalogue.entries([key for key in alike if likeness[key] >= LEAST_LIKENESS])
        return {entry.iri: NEAR_MISS_CHANCE * likeness[key_of(entry.iri)] / len(close) for entry in close}
    subjects = {
        subject
        for typed, values in cell.properties.items()
        for value in values
        for incoming in map(catalogue.incoming, (expand(value), *(each.iri for each in catalogue.named(value)[:3])))
        for predicate in predicates_meant(catalogue, typed, incoming)
        for subject in incoming[predicate]
    }
    return {subject: NEAR_MISS_CHANCE / len(subjects) for subject in subjects}


def _weighed(
    catalogue: Catalogue, cell: Cell, chances: dict[str, float], profiles: dict[str, Profile], has_name: bool
) -> list[Option]:
    """Types filter, and properties move the odds. What is left over is the chance that none of them is meant."""
    candidates = [profiles[uri] for uri in chances if uri in profiles]
    odds = {
        each.uri: chances[each.uri] * _support(catalogue, cell, each)
        for each in candidates
        if _has_type(catalogue, cell.types, each)
    }
    total = sum(odds.values()) + max(1 - sum(chances.values()), 0) or 1
    order = sorted(odds, key=lambda uri: (-odds[uri], uri))
    bar = max([SURE_FROM * total, *(SURE_LEAD * odds[uri] for uri in order[1:2])])
    return [Option(profiles[uri], odds[uri] / total, has_name and odds[uri] > bar) for uri in order]


def _has_type(catalogue: Catalogue, wanted: Collection[str], profile: Profile) -> bool:
    labels = catalogue.labels([*profile.types, ANYTHING]) if wanted else {}
    return not wanted or any(means(each, iri, label) for each in wanted for iri, label in labels.items())


def _support(catalogue: Catalogue, cell: Cell, profile: Profile) -> float:
    factor = VERY_LABEL if profile.label.casefold() == cell.name.casefold() else 1.0
    for typed, values in cell.properties.items():
        terms = [
            term for each in predicates_meant(catalogue, typed, profile.outgoing) for term in profile.outgoing[each]
        ]
        if terms and values:
            texts = [parse_literal(term).text if term[0] == '"' else term for term in terms]
            theirs = set(map(search_words, (*texts, *catalogue.labels(terms).values())))
            agrees = any(search_words(expand(value)) in theirs for value in values)
            factor *= AGREES if agrees else DISAGREES
    return factor
