"""Which language a text is in, and how common a word is in a language."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from models.text.words import STOP_WORDS, fold, is_plain, words

RARE = 2.5
"""The Zipf value of a word that the frequency lists lack. They end at 3, which is once in a million words."""
FUNCTION_WORD_FROM = 6.3
"""The Zipf value from which a word is part of a language's grammar."""

SAMPLE_CHARACTERS = 400
LONG_SAMPLE_CHARACTERS = 2000
MIN_WORDS_TO_DETECT = 6
MIN_FUNCTION_WORD_SHARE = 0.25
MIN_ENGLISH_SHARE = 0.2
"""In a long sample, the share of function words that dense English has. Dutch comes nearest, and has less."""
COMMON_FROM = 3.7
MIN_COMMON_WORD_SHARE = 0.65
LIKELY = 0.5
CERTAIN = 0.99

CAPITALISED_WORDS_FILE = Path(__file__).with_name("capitalised_words.txt")
_ENGLISH_FUNCTION_WORDS = STOP_WORDS | {"it's", "like", "me"}
"""These are listed, so that a digest in English need not load the word frequencies."""
_CAPITALISES_NOUNS = ("de", "lb", "gsw")
_FREQUENCY_LIST_OF = {"no": "nb", "nn": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}


def primary_language(tag: str) -> str:
    """Return a language tag without its region or script."""
    return tag.partition("-")[0].lower()


def capitalises_nouns(language: str) -> bool:
    """Whether ordinary nouns have a capital in this language, so that a capital does not show a name."""
    return primary_language(language) in _CAPITALISES_NOUNS


def detect_language(text: str, expected: str) -> str:
    """Return the language of a text, which is `expected` unless the text clearly has another."""
    sample = text[:SAMPLE_CHARACTERS]
    found = words(sample)
    if len(found) < MIN_WORDS_TO_DETECT:
        return expected

    def function_word_share(language: str, counted: list[str] = found) -> float:
        return sum(map(function_words(language).__contains__, counted)) / len(counted)

    # The detector takes half a second to load, which most texts can be spared.
    if function_word_share(expected) >= MIN_FUNCTION_WORD_SHARE or _has_common_words(sample, expected):
        return expected
    is_english = primary_language(expected) == "en"
    if is_english and len(text) > SAMPLE_CHARACTERS:
        long_sample = words(text[:LONG_SAMPLE_CHARACTERS])
        if function_word_share(expected, long_sample) >= MIN_ENGLISH_SHARE:
            return expected
    language, probability = _detector().classify(sample)
    if language == primary_language(expected) or probability < LIKELY:
        return expected
    # A list of names looks like the language of those names, but has none of its grammar.
    has_its_grammar = function_word_share(language) > function_word_share(expected)
    return str(language) if has_its_grammar or (probability >= CERTAIN and not is_plain(sample)) else expected


def _has_common_words(text: str, language: str) -> bool:
    """Whether most words of a text, names apart, are common in a language."""
    zipfs = [zipf_values(language).get(word, RARE) for word in words(" ".join(filter(str.islower, text.split())))]
    return bool(zipfs) and sum(zipf >= COMMON_FROM for zipf in zipfs) >= MIN_COMMON_WORD_SHARE * len(zipfs)


@functools.cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@functools.cache
def zipf_values(language: str) -> Mapping[str, float]:
    """For each common word of a language, folded: log10 of its uses in a billion words. Empty for other languages."""
    import wordfreq

    code = _FREQUENCY_LIST_OF.get(primary_language(language), primary_language(language))
    if code not in wordfreq.available_languages("small"):
        return {}
    # Band n holds the words whose frequency is n hundredths of a power of ten below 1. The commonest spelling wins.
    bands = reversed(list(enumerate(wordfreq.get_frequency_list(code, "small"))))
    return {fold(word): 9 - number / 100 for number, band in bands for word in band}


@functools.cache
def function_words(language: str) -> frozenset[str]:
    """The articles, pronouns, prepositions and the like of a language, folded."""
    if primary_language(language) == "en":
        return _ENGLISH_FUNCTION_WORDS
    return frozenset(word for word, zipf in zipf_values(language).items() if zipf >= FUNCTION_WORD_FROM)


def knows_names(language: str) -> bool:
    """Whether it is known which common words of a language are mostly names."""
    return primary_language(language) == "en"


@functools.cache
def ordinary_zipf_values(language: str) -> Mapping[str, float]:
    """`zipf_values` without the words that are common only as names, as "london" is, where those are known."""
    if not knows_names(language):
        return zipf_values(language)
    lines = CAPITALISED_WORDS_FILE.read_text(encoding="utf-8").splitlines()
    names = {line for line in lines if not line.startswith("#")}
    return {word: zipf for word, zipf in zipf_values(language).items() if word not in names}
