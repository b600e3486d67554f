"""Finding cards by a name, an alias, a bare identifier, a misspelling, or the beginnings of words in their labels."""

from rapidfuzz.distance import OSA

from models.graph.wording import printable
from models.linking.search import Found
from models.text.words import letters_of, search_words
from workers.context import Context
from workers.db.views import Record
from workers.enrichment import cards
from workers.enrichment.store import cards as card_store
from workers.graph.store import sources
from workers.inputs.uris import is_uri
from workers.linking.catalogue import Catalogue
from workers.linking.indexing import is_far_behind

MIN_MISSPELT_LETTERS = 8
"""A shorter query that is one typo away from a name is as likely to be the beginning of another word."""
MIN_MISSPELT_WORD = 5
SURE_LETTERS = 3
"""When nothing else is found, a word of `MIN_MISSPELT_WORD` letters may have one typo after this many."""


def search_cards(context: Context, catalogue: Catalogue, query: str, skip: int, limit: int) -> list[Record]:
    """Return the cards of a stretch of what `search_uris` finds."""
    return context.database.read(card_store.read, search_uris(context, catalogue, query, skip + limit)[skip:])


def search_uris(context: Context, catalogue: Catalogue, query: str, limit: int) -> list[str]:
    """Return the entities that have this very name, then those whose label has its words, then those of like names."""
    read, name = context.database.read, printable(query).strip()
    if is_uri(query) and (uri := read(card_store.resolve, query)):
        return [uri]
    found = _by_name(context, catalogue, name)
    by_words = [] if found and _is_misspelt(name, found) else read(card_store.search, name, 0, limit)
    closest = [option.entry.iri for option in found if option.is_exact or _is_typo(name, option)]
    uris = list(dict.fromkeys([*closest, *by_words, *(option.entry.iri for option in found)]))
    return (uris or _by_misspelt_words(context, name))[:limit]


def _by_misspelt_words(context: Context, name: str) -> list[str]:
    """The index knows typos in whole names. This finds "Einstien" in "Albert Einstein", if it begins rightly."""
    typed = search_words(name).split()[: card_store.MAX_SEARCH_WORDS]
    if is_uri(name) or not any(map(_may_have_typo, typed)):
        return []
    labels = context.database.read(card_store.labels_with, [word[:SURE_LETTERS] for word in typed])
    return [
        uri
        for uri, label in labels.items()
        if all(any(OSA.distance(word, own) <= _may_have_typo(word) for own in label.split()) for word in typed)
    ]


def _may_have_typo(word: str) -> bool:
    return len(word) >= MIN_MISSPELT_WORD and word.isalpha()


def _by_name(context: Context, catalogue: Catalogue, name: str) -> list[Found]:
    """What the index has for a name among the entities with cards. A label that fits does not wait for a long build."""
    read = context.database.read
    if is_uri(name) or read(sources.linked_graph) != sources.SOURCE_GRAPH:  # the index has the reference's names
        return []
    if read(is_far_behind) and read(card_store.search, name, 0, 1):
        return []
    with catalogue.current():
        found = catalogue.named(name)
    with_cards = read(card_store.having_results, [option.entry.iri for option in found])
    return [option for option in found if option.entry.iri in with_cards]


def _is_typo(name: str, option: Found) -> bool:
    return option.is_typo and len(letters_of(name)) >= MIN_MISSPELT_LETTERS


def _is_misspelt(name: str, found: list[Found]) -> bool:
    """Whether a typo explains the query, so that there is no need to read every label for its words."""
    start = search_words(name)
    return all(_is_typo(name, option) and not search_words(option.entry.title).startswith(start) for option in found)


def uri_named(context: Context, typed: str) -> str:
    """Return the URI of the one entity that has this name, alias or identifier, or raise an error with suggestions."""
    catalogue = Catalogue(context)
    exact = [option.entry.iri for option in _by_name(context, catalogue, printable(typed)) if option.is_exact]
    if len(exact) == 1:
        return exact[0]
    raise cards.not_one_entity(typed, search_cards(context, catalogue, typed, 0, cards.SUGGESTIONS))
