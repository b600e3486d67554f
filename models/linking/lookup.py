"""Looking whole names up in a knowledge base, many at once."""

import functools
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from models.graph.terms import key_of
from models.linking.entries import Entry, Naming, by_popularity
from models.linking.knowledge_base import KnowledgeBase
from models.linking.names import Name, NameMatch, abbreviation_key, base_forms, content_stems, name_key, word_key
from models.linking.variants import without_legal_form
from models.text.inflection import without_ending
from models.text.languages import ordinary_zipf_values, primary_language
from models.text.words import letters_of, without_possessive, words_with_possessives

MAX_CANDIDATES = 60
"""For each name, only the best known are kept."""
MAX_ABBREVIATION_LENGTH = 8
FEW_USES = 20
WHOLE_NAMES = frozenset(match for match in NameMatch if match <= NameMatch.EXAMPLE)
MATCHES_WITHOUT_TEXT = 1 << NameMatch.REDIRECT | 1 << NameMatch.DISAMBIGUATION | 1 << NameMatch.PRIOR
"""The bits of the matches whose names are known by their keys alone, and are not among an entry's names."""
_OF = re.compile(" of (?:the )?")
_SYMBOL = re.compile("[+#]")

NameInLanguage = tuple[str, str]


class Evidence(NamedTuple):
    """How a name leads to one entity."""

    routes: int = 0
    """A bit for each `NameMatch` and `Route` that leads to it."""
    prior: float = 0.0
    examples: float = 0.0
    """How many training documents link this name to it."""
    similarity: float = 0.0
    coverage: float = 0.0
    containment: float = 0.0
    """These three are those of a `NearMatch`."""

    def has(self, route: int) -> bool:
        return bool(self.routes >> route & 1)


class NameKeys(NamedTuple):
    """The keys under which a mention is looked up."""

    exact: tuple[int, ...]
    uninflected: tuple[int, ...]


@functools.lru_cache(maxsize=1 << 16)
def name_keys(name: str, language: str) -> NameKeys:
    """Return the keys of a mention as it is written, and without its inflection or legal form."""
    is_dotted = "." in name and len(name) <= MAX_ABBREVIATION_LENGTH
    exact = {name_key(name), name_key(without_possessive(name))}
    if is_dotted or (name.isupper() and len(name) <= MAX_ABBREVIATION_LENGTH):
        exact.add(abbreviation_key(name))
    if name[:4].lower() == "the ":
        exact.add(name_key(without_possessive(name[4:])))
    *leading, last = words_with_possessives(name) or [""]
    uninflected = {
        key_of("".join(base_forms(name, language))),
        key_of("".join(map(letters_of, leading)) + without_ending(last, language)),
    }
    if leading and not name.islower():
        uninflected.add(name_key(without_legal_form(name)))
    if name[:1].islower() and len(parts := _OF.split(name)) == 2:  # "rate of inflation"
        uninflected.add(key_of("".join(base_forms(f"{parts[1]} {parts[0]}", language))))
    return NameKeys(tuple(exact), tuple(uninflected - exact))


class NameLookup:
    """The entities that each of a batch's names leads to, the best known first. Only `matches` count."""

    def __init__(self, names: Collection[NameInLanguage], base: KnowledgeBase, matches: frozenset[NameMatch]) -> None:
        self._keys = {name: name_keys(*name) for name in names}
        self._index = base.names(key for keys in self._keys.values() for key in (*keys.exact, *keys.uninflected))
        rows = {name: self._rows(keys, matches) for name, keys in self._keys.items()}
        self.entries = base.entries(row.entity for own in rows.values() for row in own)
        self.found = {name: _sift(name, _gather(own, self.entries), self.entries) for name, own in rows.items()}
        self.share_with_word: dict[NameInLanguage, float] = {}
        """For a name of one word, the share of all entries that have the word in a name."""

    def count_uses_as_word(self, base: KnowledgeBase) -> None:
        """Fill `share_with_word`."""
        stems = {name: content_stems(*name) for name, found in self.found.items() if found and " " not in name[0]}
        keys = {name: word_key(own[0]) for name, own in stems.items() if len(own) == 1}
        index = base.names(keys.values())
        for name, key in keys.items():
            self.share_with_word[name] = max(len(index[key]) - FEW_USES, 0) / max(base.size(), 1)

    def count(self, name: NameInLanguage, match: NameMatch) -> float:
        """Return the total weight of one kind of match for a name, whatever it leads to."""
        keys = self._keys[name]
        return sum(
            row.weight for key in keys.exact + keys.uninflected for row in self._index[key] if row.match == match
        )

    def _rows(self, keys: NameKeys, matches: frozenset[NameMatch]) -> list[Name]:
        rows = [row for key in keys.exact for row in self._index[key] if row.match in matches]
        if NameMatch.VARIANT in matches:
            rows += [
                row if row.match == NameMatch.EXAMPLE else Name(row.entity, NameMatch.VARIANT)
                for key in keys.uninflected
                for row in self._index[key]
                if row.match in matches and row.match != NameMatch.SURNAME
            ]
        return rows


def _sift(name: NameInLanguage, found: dict[int, Evidence], entries: Mapping[int, Entry]) -> dict[int, Evidence]:
    """Drop what a key leads to only because it ignores symbols and languages."""
    text = name[0]
    if len(found) > 1 and any(_SYMBOL.search(entries[entity].title) for entity in found):  # "C" is not "C++"
        return {entity: evidence for entity, evidence in found.items() if entries[entity].has_name(text)} or found
    found = {
        entity: evidence
        for entity, evidence in found.items()
        if evidence.routes != 1 << NameMatch.VARIANT or not _is_foreign_stem(name, entries[entity])
    }
    return _without_false_friends(name, found, entries) if found else found


def _is_foreign_stem(name: NameInLanguage, entry: Entry) -> bool:
    """Whether a term was found only by another language's stemmer, as "Pan Am" finds the Spanish "Panamá"."""
    language = name[1]
    if entry.naming != Naming.TERM or len(entry.names_in(primary_language(language))) == entry.name_lines.count("\n"):
        return False
    keys = {*name_keys(*name).exact, *name_keys(*name).uninflected}
    spellings = (
        letters for other in entry.names for letters in (letters_of(other), "".join(base_forms(other, language)))
    )
    return keys.isdisjoint(map(key_of, spellings))


def _without_false_friends(
    name: NameInLanguage, found: dict[int, Evidence], entries: Mapping[int, Entry]
) -> dict[int, Evidence]:
    """An English "kind" is not the German label "Kind" of a concept that has English labels of its own."""
    text, language = name
    if letters_of(text) not in ordinary_zipf_values(language):
        return found

    def is_false_friend(entry: Entry) -> bool:
        own = [] if entry.naming == Naming.PROPER else entry.names_in(primary_language(language))
        if not own or len(own) == entry.name_lines.count("\n"):
            return False
        forms = base_forms(text, language)
        return text not in map(str.lower, own) and all(base_forms(other, language) != forms for other in own)

    return {
        entity: evidence
        for entity, evidence in found.items()
        if evidence.routes & MATCHES_WITHOUT_TEXT or not is_false_friend(entries[entity])
    }


def _gather(rows: list[Name], entries: Mapping[int, Entry]) -> dict[int, Evidence]:
    found: dict[int, Evidence] = {}
    for entity, match, weight in rows:
        if entity in entries:
            routes, prior, examples, *_ = found.get(entity) or Evidence()
            if match == NameMatch.EXAMPLE:
                found[entity] = Evidence(routes | 1 << match, prior, examples + weight)
            else:
                found[entity] = Evidence(routes | 1 << match, prior + weight, examples)
    if len(found) < 2:
        return found
    best = sorted(found, key=lambda key: (-found[key].prior, -found[key].examples, by_popularity(entries[key])))
    return {entity: found[entity] for entity in best[:MAX_CANDIDATES]}
