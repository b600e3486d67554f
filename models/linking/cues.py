"""The word lists of `cues.toml`."""

import functools
import tomllib
from dataclasses import dataclass
from pathlib import Path

from models.text.languages import primary_language

_LISTS = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))

CLASS_WORDS: dict[str, str] = {word: kind for kind, listed in _LISTS["classes"].items() for word in listed.split()}
ARTICLES = frozenset(_LISTS["names"]["articles"].split())
LEGAL_FORMS = frozenset(_LISTS["names"]["legal_forms"].split())
PARTICLES: list[str] = _LISTS["names"]["particles"]
SHORTENED: list[str] = _LISTS["names"]["shortened"].split()


@dataclass(frozen=True)
class TextCues:
    """The words of one language that say something of a mention beside them."""

    never_names: frozenset[str] = frozenset()
    before_person: frozenset[str] = frozenset()
    after_person: frozenset[str] = frozenset()
    before_place: frozenset[str] = frozenset()
    in_organisation: frozenset[str] = frozenset()
    in_place: frozenset[str] = frozenset()
    streets: frozenset[str] = frozenset()
    institutions: frozenset[str] = frozenset()


@functools.cache
def text_cues(language: str) -> TextCues:
    """Return the cues of a language, which are empty if it has no table."""
    table = _LISTS["text"].get(primary_language(language), {})
    return TextCues(**{name: frozenset(listed.split()) for name, listed in table.items()})
