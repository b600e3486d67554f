"""The index of names: the keys under which a name is stored and looked up.

A key is the hash of a name's letters and digits, so case, accents, spaces and punctuation make no difference.
Every way of finding a name is a lookup by key, so the keys that a document asked for say when its links are stale.
"""

import functools
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

from models.graph.terms import key_of
from models.text.inflection import uninflector
from models.text.languages import function_words, primary_language, zipf_values
from models.text.sentences import stemmer
from models.text.words import letters_of, words_with_possessives

NO_ENTITY = 0
MAX_NAME_WORDS = 40
MIN_LETTERS_FOR_TYPOS = 6
MIN_LETTERS_IN_COMPOUND = 3
WORD_GROUPS = 64


class NameMatch(IntEnum):
    """How a key leads to an entity. The numbers are stored."""

    TITLE = 0
    SHORT_TITLE = 1
    """The title without its qualifier, article or legal form."""
    ALIAS = 2
    REDIRECT = 3
    DISAMBIGUATION = 4
    PRIOR = 5
    """A name from the user's own list, with its weight."""
    ABBREVIATION = 6
    SURNAME = 7
    VARIANT = 8
    """A name in another inflection or spelling."""
    EXAMPLE = 9
    """A name that training documents link to the entity, or to none. The weight is the number of documents."""
    UNMARKED = 10
    """A name that training documents have without marking it. The weight is the number of documents."""
    OPENING = 11
    """The first two words of a longer name. It leads to no entity, and the weight is the name's number of words."""
    WORD = 12
    """One word of a term, or of a proper name of several."""
    HALF = 13
    """One half of a name, which a typo in the other half leaves whole."""
    IDENTIFIER = 14
    """The last part of the entity's IRI, or an identifier that the graph gives it."""
    FIRST_WORD = 15
    """The first word of a longer name. It leads to no entity, and the weight is the `word_group` of the second."""
    LOWER_CASE = 16
    """A name of one word that a text may write in lower case. It leads to no entity."""


class Name(NamedTuple):
    """What the index has under a key."""

    entity: int
    match: int
    weight: float = 0.0


KeyedName = tuple[int, Name]


def name_key(text: str) -> int:
    """The key of a name. Users' lists of names are stored by it alone, so it must not change."""
    return key_of(letters_of(text))


def abbreviation_key(text: str) -> int:
    """The key of an abbreviation, which is kept apart so that "Or." does not find "or"."""
    return key_of("." + letters_of(text))


def identifier_key(text: str) -> int:
    return key_of("#" + letters_of(text))


def word_key(stem: str) -> int:
    return key_of("+" + stem)


def word_group(letters: str) -> int:
    """Put a word into one of a few groups, by which the spotter rules out most pairs of words without a lookup."""
    return crc32(letters.encode()) % WORD_GROUPS


def half_keys(letters: str, length: int) -> tuple[int, int]:
    """The keys of both ends of a name of this length. The middle letter is in neither, in case it is swapped."""
    size = (length - 1) // 2
    return key_of(f"<{length}{letters[:size]}"), key_of(f">{length}{letters[-size:]}")


def base_forms(name: str, language: str) -> list[str]:
    """Return the words of a name without their inflection."""
    uninflect = uninflector(language)
    return [uninflect(word) for word in words_with_possessives(name)]


@functools.lru_cache(maxsize=1 << 17)
def content_stem(base_form: str, language: str) -> str:
    """Return a word's stem, by which "obese" meets "obesity". That of a function word is empty."""
    if base_form in function_words(language) and not base_form.isdigit():
        return ""
    # In other languages a base form is a stem already.
    return stemmer(language)([base_form])[0] if primary_language(language) == "en" else base_form


def content_stems(name: str, language: str) -> list[str]:
    """Return the stems of a name's words other than function words."""
    return [stem for form in base_forms(name, language) if (stem := content_stem(form, language))]


def keyed_names(name: str, language: str, leads_to: Name, is_term: bool) -> Iterator[KeyedName]:
    """Yield what the index needs to spot a name in a text, and to find it by one of its words."""
    words = words_with_possessives(name)
    written = list(map(letters_of, words))
    if not 0 < len(written) <= MAX_NAME_WORDS:
        return
    yield key_of("".join(written)), leads_to
    if len(words) == 1 and not is_term and primary_language(language) == "en":
        return  # "Adam" is no inflection of "Adams"
    forms = list(map(uninflector(language), words))
    if forms != written:
        yield key_of("".join(forms)), Name(leads_to.entity, NameMatch.VARIANT)
        yield from keyed_openings(forms)
    yield from keyed_openings(written)
    if len(forms) == 1 and is_term:
        for parts in _compound_parts(forms[0], language):
            yield from keyed_openings(parts)
    if len(forms) > 1 or is_term:
        for form in forms:
            if stem := content_stem(form, language):
                yield word_key(stem), Name(leads_to.entity, NameMatch.WORD)


def _compound_parts(word: str, language: str) -> Iterator[list[str]]:
    """Yield the pairs of common words that a text may write for one, as it may "health care"."""
    common = zipf_values(language)
    for cut in range(MIN_LETTERS_IN_COMPOUND, len(word) - MIN_LETTERS_IN_COMPOUND + 1):
        if word[:cut] in common and word[cut:] in common:
            yield [word[:cut], word[cut:]]


def keyed_lower_case(name: str, language: str) -> Iterator[KeyedName]:
    """Yield what tells the spotter that a name of one word is worth a look even where it has no capital."""
    if " " not in name:
        for letters in {letters_of(name), "".join(base_forms(name, language))}:
            yield key_of(letters), Name(NO_ENTITY, NameMatch.LOWER_CASE)


def keyed_openings(words: list[str]) -> Iterator[KeyedName]:
    """Yield what tells the spotter that a name of these folded words may begin here."""
    if len(words) > 1:
        yield key_of(words[0]), Name(NO_ENTITY, NameMatch.FIRST_WORD, word_group(words[1]))
    if 2 < len(words) <= MAX_NAME_WORDS:
        yield key_of(words[0] + words[1]), Name(NO_ENTITY, NameMatch.OPENING, len(words))


def keyed_halves(name: str, entity: int) -> Iterator[KeyedName]:
    """Yield what the index needs to find a name that has one typo."""
    letters = letters_of(name)
    if len(letters) >= MIN_LETTERS_FOR_TYPOS:
        for key in half_keys(letters, len(letters)):
            yield key, Name(entity, NameMatch.HALF)
