"""Reducing a word to the form that it shares with its inflections and other spellings."""

import functools
import re
import unicodedata
from collections.abc import Callable

from models.text.languages import primary_language
from models.text.sentences import stemmer
from models.text.words import letters_of, without_possessive

# Snowball's English stemmer also takes derivations off, and would find "organ" in "organisation".
_ENGLISH_PLURALS = (
    (re.compile(r"(?<=\w\w)ies$"), "y"),
    (re.compile(r"(?:(?<=ss)|(?<=[^a]ch)|(?<=sh)|(?<=x)|(?<=[^aeiou]us))es$"), ""),
    (re.compile(r"(?<=\w\w)oses$"), "osis"),
    (re.compile(r"(?<=\w\w[^siu])s$"), ""),
    (re.compile(r"(?<=\w\w\w)ie$"), "y"),  # so that "movie" meets "movies"
)
_BRITISH_SPELLINGS = (
    (re.compile(r"[ao]e(?=\w\w)"), "e"),
    (re.compile(r"(?<=\w\w\w)our"), "or"),
    (re.compile(r"(?<=\w\w\w[iy])s(?=e$|e[dr]$|ing$|ation)"), "z"),
    (re.compile(r"(?<=\w\w[tb])re$"), "er"),
    (re.compile(r"(?<=\w\w\w)ence$"), "ense"),
    (re.compile(r"(?<=log)ue$|(?<=gram)me$"), ""),
)
_ANY_ENGLISH_RULE = re.compile("[se]$|[ao]e|our|[iy]s")
"""A quick test that most words fail."""
_ENGLISH_FORMS = {
    "saint": "st",
    "mount": "mt",
    "fort": "ft",
    "men": "man",
    "women": "woman",
    "children": "child",
    "teeth": "tooth",
    "feet": "foot",
    "mice": "mouse",
    "news": "news",
    "i": "1",
    "ii": "2",
    "iii": "3",
    "iv": "4",
}


@functools.cache
def uninflector(language: str) -> Callable[[str], str]:
    """Return the function that gives a word's base form, folded. The form need not be a word itself."""
    if primary_language(language) == "en":
        return _english_base_form
    stem = stemmer(language)

    @functools.lru_cache(maxsize=1 << 17)
    def base_form(word: str) -> str:
        word = without_possessive(word)
        # Stemmers know their endings with the accents on.
        return letters_of(stem([unicodedata.normalize("NFC", word.lower())])[0])

    return base_form


def without_ending(word: str, language: str) -> str:
    """Return a name's last word without a genitive ending, folded. Stemmers do not expect foreign names."""
    if word != without_possessive(word):
        return letters_of(word[:-2])
    if word.endswith("s") and word.istitle() and primary_language(language) != "en":
        return letters_of(word[:-1])
    return uninflector(language)(word)


@functools.lru_cache(maxsize=1 << 17)
def _english_base_form(word: str) -> str:
    form = letters_of(without_possessive(word))
    if form in _ENGLISH_FORMS:
        return _ENGLISH_FORMS[form]
    if not _ANY_ENGLISH_RULE.search(form):
        return form
    for ending, replacement in _ENGLISH_PLURALS:
        form, count = ending.subn(replacement, form)
        if count:
            break
    for spelling, replacement in _BRITISH_SPELLINGS:
        form = spelling.sub(replacement, form)
    return form
