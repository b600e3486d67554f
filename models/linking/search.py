"""Finding entries by a name that somebody typed, or that a table's cell holds."""

from collections.abc import Sequence
from typing import NamedTuple

from models.linking.candidates import find_candidates
from models.linking.entries import Entry, by_popularity
from models.linking.knowledge_base import KnowledgeBase
from models.linking.lookup import WHOLE_NAMES, NameLookup
from models.linking.names import NameMatch, identifier_key
from models.linking.passages import Passage
from models.linking.queries import Route
from models.linking.ranked import RankedLinker
from models.linking.variants import without_legal_form
from models.text.words import letters_of

# Set by judgement.
MIN_SIMILARITY = 0.6
MIN_COVERAGE = 0.5
"""A near match is offered if it reaches both of these, or has every word that was typed."""


class Found(NamedTuple):
    """An entry that a name may mean."""

    entry: Entry
    probability: float
    is_exact: bool
    """Whether the entry has the whole name, and not just one like it."""
    is_typo: bool = False


def search(
    names: Sequence[str], contexts: Sequence[str], base: KnowledgeBase, linker: RankedLinker
) -> list[list[Found]]:
    """Find each name's entries, the likeliest first, by label, alias, bare identifier or near match.

    A name is linked as a mention in a text that goes on with its context, such as the rest of its row.
    """
    base = linker.examples.added_to(base)
    forms = _known_forms(names, base)
    texts = (
        ". ".join(dict.fromkeys((form, name, context)))
        for form, name, context in zip(forms, names, contexts, strict=True)
    )
    found = _link([Passage(text, base.language()) for text in texts], forms, base, linker)
    # "JP Morgan" may be one word of a longer name.
    unfound = [number for number, name in enumerate(names) if not found[number] and name.count(" ") == 1]
    joined = [names[number].replace(" ", "") for number in unfound]
    for number, own in zip(
        unfound, _link([Passage(name, base.language()) for name in joined], joined, base, linker), strict=True
    ):
        found[number] = own
    for name, form, own, identified in zip(names, forms, found, _by_identifier(names, base), strict=True):
        if len(letters_of(form)) < len(letters_of(name)):  # "Frankfurt, Kentucky" may be none of the base's Frankfurts
            own[:] = [option._replace(is_exact=False) for option in own]
        if identified and not any(option.is_exact for option in own):
            own[:] = [Found(entry, 1 / len(identified), is_exact=True) for entry in identified]
        own.sort(key=lambda option: (-option.probability, by_popularity(option.entry)))
    return found


def _known_forms(names: Sequence[str], base: KnowledgeBase) -> list[str]:
    """Tables have "Curie, Marie" and "Frankfurt, Hessen" where a base has "Marie Curie" and "Frankfurt"."""
    language, forms = base.language(), {}
    for name in names:
        head, comma, tail = name.partition(",")
        forms[name] = (name, f"{tail} {head}".strip(), head) if comma else ()
    found = NameLookup({(form, language) for own in forms.values() for form in own}, base, WHOLE_NAMES).found
    return [next((form for form in forms[name] if found[form, language]), name) for name in names]


def _link(passages: list[Passage], names: list[str], base: KnowledgeBase, linker: RankedLinker) -> list[list[Found]]:
    """The candidates that are worth offering for the name that each passage begins with."""
    spans = [[(0, len(name))] if letters_of(name) else [] for name in names]
    candidates = find_candidates(passages, spans, [True] * len(names), base, linker.sources)
    probabilities = linker.score(candidates, passages, base).probabilities
    is_near = candidates.routes & ~(1 << Route.TYPO) == 1 << Route.NEAR
    is_typo = is_near & (candidates.has(Route.TYPO) > 0)
    is_similar = (candidates.similarities >= MIN_SIMILARITY) & (candidates.coverages >= MIN_COVERAGE)
    found: list[list[Found]] = [[] for _ in names]
    for row in (~is_near | is_similar | (candidates.coverages > 0.999)).nonzero()[0]:
        entry, number = candidates.entries[candidates.entry[row]], candidates.document[row]
        is_exact = not is_near[row]
        # "Tumours" are "Tumor", but "Ann Peters" is not "Ann Peter".
        if candidates.routes[row] == 1 << NameMatch.VARIANT:
            is_exact = entry.is_term(base.is_vocabulary()) or without_legal_form(names[number]) != names[number]
        found[number].append(Found(entry, float(probabilities[row]), is_exact, bool(is_typo[row])))
    return found


def _by_identifier(names: Sequence[str], base: KnowledgeBase) -> list[list[Entry]]:
    keys = list(map(identifier_key, names))
    index = base.names(keys)
    entities = [{row.entity for row in index[key] if row.match == NameMatch.IDENTIFIER} for key in keys]
    entries = base.entries(entity for own in entities for entity in own)
    return [[entries[entity] for entity in own if entity in entries] for own in entities]
