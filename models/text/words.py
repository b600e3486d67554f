"""Words in any script. In a script without spaces, each character is one."""

import functools
import re
import unicodedata
from itertools import groupby
from zlib import crc32

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
BUCKETS = 1 << 20
_STOP_WORDS = """a about after all also although an and another any are as at be because been before both but by can did
do during each even every for from had has have he her here his how however i if in into is it its just last let many
may meanwhile more most my new next no not now of on once one only or other our out over she since so some still such
than that the their them then there these they this those though to two under until up us was we well were what when
where which while who why will with would yes yet you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | {ord("ı"): "i", ord("ø"): "o", ord("ł"): "l", ord("đ"): "d"}


def character_class(*categories: str) -> str:
    """The inside of a regular expression's `[]` for these Unicode categories, in the alphabets of plane 0."""
    codes = [code for code in range(0x3100) if unicodedata.category(chr(code)) in categories]
    runs = (list(run) for _, run in groupby(enumerate(codes), lambda pair: pair[1] - pair[0]))
    return "".join(f"{chr(run[0][1])}-{chr(run[-1][1])}" for run in runs)


MARKS = character_class("Mn", "Mc")
LETTER = rf"[^\W_{UNSPACED}]"
WORD = re.compile(rf"{LETTER}++(?:[{MARKS}]++{LETTER}*+)*+|[{UNSPACED}][{MARKS}]*+")
_BEYOND_ASCII = re.compile("[^\x00-\xa9\u2010-\u205e]")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_WITH_POSSESSIVE = {word: re.compile(rf"((?:{word.pattern})(?:['’]s\b)?)") for word in (WORD, _ASCII_WORD)}


def is_plain(text: str) -> bool:
    """Whether all its letters and digits are ASCII."""
    return text.isascii() or not _BEYOND_ASCII.search(text)


def pattern_for(text: str) -> re.Pattern[str]:
    """Return the fastest pattern that finds all the words of this text."""
    return _ASCII_WORD if is_plain(text) else WORD


def fold(text: str) -> str:
    """Return a text without case or accents, the same from every normal form."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKD", text.casefold()).translate(_ACCENTS)


def words(text: str) -> list[str]:
    """Return the folded words of a text. Stored models depend on them, so they must not change."""
    folded = fold(text)
    return pattern_for(folded).findall(folded)


def words_with_possessives(text: str) -> list[str]:
    """Return the words of a text as they are written. A possessive ending is part of its word."""
    return _WITH_POSSESSIVE[pattern_for(text)].findall(text)


def without_possessive(name: str) -> str:
    return name[:-2] if name.endswith(("'s", "’s")) else name


def split_at_words(text: str) -> list[str]:
    """Split a text into pieces, of which those at odd places are its `words_with_possessives`."""
    return _WITH_POSSESSIVE[pattern_for(text)].split(text)


@functools.lru_cache(maxsize=1 << 17)
def letters_of(text: str) -> str:
    """Return the folded letters and digits of a word or a name."""
    return "".join(words(text))


def search_words(name: str) -> str:
    """The form in which names are searched: short enough for any index."""
    return " ".join(words(name[:200]))[:200]


def content_words(text: str) -> list[str]:
    """Return the words that are no stop words or numbers. In a script without spaces, pairs of characters count."""
    found = words(text)
    kept = [word for word in found if len(word) > 1 and word not in STOP_WORDS and not word.isdigit()]
    if not text.isascii():
        kept += [run[start : start + 2] for run in _UNSPACED_RUN.findall(text) for start in range(len(run) - 1)]
    return kept


@functools.lru_cache(maxsize=1 << 18)
def bucket(word: str) -> int:
    """A word's place in a table of `BUCKETS`."""
    return crc32(fold(word).encode()) % BUCKETS
