"""How a text writes a name of the base, and whether it can be meant as that name at all."""

import re
from enum import Enum, auto
from typing import NamedTuple

from models.linking.cues import text_cues
from models.linking.entries import EntityType, Entry
from models.linking.lookup import MATCHES_WITHOUT_TEXT, Evidence, NameLookup
from models.linking.names import NameMatch, base_forms, content_stems
from models.text.languages import (
    RARE,
    capitalises_nouns,
    function_words,
    knows_names,
    ordinary_zipf_values,
    zipf_values,
)
from models.text.words import UNSPACED, letters_of, words_with_possessives

# Chosen on the dev splits of the places and the concepts, and on news linked to DBpedia.
RARITY_OF_EACH_FURTHER_WORD = 1.0
MAX_COMMONNESS_IN_LOWER_CASE = 3.0
"""A proper name in lower case is considered only if it is no everyday word or phrase."""
ASSUMED_COMMONNESS = 3.3
"""In most languages it is not known whether a common word is common as a name, as "Москва" is. Set by judgement."""
MAX_ACRONYM_LENGTH = 5

_DIVIDING_MARK = re.compile(r"[,;:!?()\[\]\"“”|—。、，\t]|(?:(?<=[^\W\d]{5})|(?<=[a-z]{4}))\. | - |--")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_WEAK_MATCHES = 1 << NameMatch.SURNAME | 1 << NameMatch.ABBREVIATION


class Case(Enum):
    """What a mention's letter case says."""

    CAPITALISED = auto()
    LOWER = auto()
    SILENT = auto()
    """It would look the same as ordinary words: at a sentence's start, as a German noun, or in a caseless script."""


class Appearance(NamedTuple):
    """What is known of a spotted name apart from its surroundings."""

    case: Case
    is_verbatim: bool
    """Whether an entry has it letter for letter."""
    is_partly_capitalised: bool
    """Whether its first or last word lacks the capital that a proper name would have, as in "Texas state"."""
    commonness: float
    """About how often its words occur together as ordinary words, on the Zipf scale."""
    familiarity: float
    """The Zipf value of its rarest word, in any use."""
    share_of_entries: float
    """For a term of one word, the share of the base that has the word in a name, as "disease" is in many."""
    marked: float
    unmarked: float
    """In how many training documents it is, and is not, a mention."""


def appraise(
    name: str, language: str, lookup: NameLookup, is_vocabulary: bool, *, opens_sentence: bool, is_defined: bool
) -> Appearance | None:
    """Describe a spotted name, or return None if it cannot be meant as any of the names that it matches."""
    found = lookup.found[name, language]
    entries = [lookup.entries[entity] for entity in found]
    words = words_with_possessives(name)
    if not words or not (entries or is_defined):
        return None
    case = _case(name, words, language, opens_sentence)
    is_verbatim = any(entry.has_name(name) for entry in entries)
    has_term = any(entry.is_term(is_vocabulary) for entry in entries)
    grammatical, never_names = function_words(language), text_cues(language).never_names
    folded = [letters_of(name)] if _UNSPACED.match(name) else list(map(letters_of, words))
    content = [word for word in folded if word not in grammatical and word not in never_names and not word.isdigit()]
    ordinary, any_use = ordinary_zipf_values(language), zipf_values(language)
    rarest = min(ordinary.get(word, RARE) for word in content or folded)
    familiarity = min(any_use.get(word, RARE) for word in content or folded)
    if not knows_names(language) and _seems_proper(case, is_verbatim, entries):
        rarest = familiarity = min(rarest, ASSUMED_COMMONNESS)
    lower_case_ends = [word for word in (words[0], words[-1]) if word.islower() and word.isalpha()]
    appearance = Appearance(
        case=case,
        is_verbatim=is_verbatim,
        is_partly_capitalised=case is Case.CAPITALISED and bool(lower_case_ends) and not (is_verbatim or has_term),
        commonness=rarest - RARITY_OF_EACH_FURTHER_WORD * max(len(content) - 1, 0),
        familiarity=familiarity,
        share_of_entries=lookup.share_with_word.get((name, language), 0.0),
        marked=lookup.count((name, language), NameMatch.EXAMPLE),
        unmarked=lookup.count((name, language), NameMatch.UNMARKED),
    )
    if is_defined:
        return appearance

    if not content:  # "It", "The Who", "US", "1984"
        is_never_name = len(words) == 1 and folded[0] in never_names and not (name.isupper() and is_verbatim)
        is_possible = case is Case.CAPITALISED and not is_never_name and (is_verbatim or name.isupper() or "." in name)
    elif case is Case.LOWER and not is_verbatim:
        is_rare = appearance.commonness < MAX_COMMONNESS_IN_LOWER_CASE
        is_possible = (has_term or is_rare) and _has_full_name(found) and not _is_only_acronym(name, entries, language)
    elif appearance.is_partly_capitalised:
        is_possible = grammatical.isdisjoint(lower_case_ends)
    else:
        is_possible = name.lower() != name.upper() or _has_full_name(found)
    if is_possible and len(words) > 1:
        is_possible = _is_divided_as_a_name(name, language, lookup, is_verbatim)
    return appearance if is_possible else None


def _case(name: str, words: list[str], language: str, opens_sentence: bool) -> Case:
    if name.islower():
        return Case.LOWER
    if name.lower() == name.upper() or (capitalises_nouns(language) and len(words) == 1 and name.istitle()):
        return Case.SILENT
    if opens_sentence and name[1:] == name[1:].lower():
        return Case.LOWER if len(words) > 1 and words[-1].isalpha() else Case.SILENT
    return Case.CAPITALISED


def _seems_proper(case: Case, is_verbatim: bool, entries: list[Entry]) -> bool:
    """People, places and organisations are named by ordinary words less often than works are."""
    if case is Case.SILENT:
        return is_verbatim and any(entry.entity_type != EntityType.UNKNOWN for entry in entries)
    return case is Case.CAPITALISED


def _has_full_name(found: dict[int, Evidence]) -> bool:
    """Without a capital, a surname or a few initials are too weak a reason to see a name."""
    return any(evidence.routes & ~_WEAK_MATCHES for evidence in found.values())


def _is_only_acronym(name: str, entries: list[Entry], language: str) -> bool:
    """Whether the base has this word only in capitals, as it has "AIDS" and not "aids"."""
    if len(name) > MAX_ACRONYM_LENGTH and name not in zipf_values(language):
        return False
    forms = base_forms(name, language)
    written = [
        other
        for entry in entries
        for other in entry.names
        if len(other) <= len(name) + 3 and "".join(base_forms(other, language)) == "".join(forms)
    ]
    return bool(written) and all(other.isupper() and len(other) <= MAX_ACRONYM_LENGTH for other in written)


def _is_divided_as_a_name(name: str, language: str, lookup: NameLookup, is_verbatim: bool) -> bool:
    """Keys ignore spaces and punctuation, but "to me" is not "Tome", nor "New, York" a name."""
    found = lookup.found[name, language]
    entries = [lookup.entries[entity] for entity in found]
    if marks := _DIVIDING_MARK.findall(name):
        # "Paris, Texas" is two mentions, but "Washington, D.C." is one.
        is_qualified = _has_full_name(lookup.found.get((name.partition(", ")[2], language), {}))
        unqualified = (entry for entry in entries if not (is_qualified and entry.entity_type == EntityType.PLACE))
        return any(
            letters_of(other) == letters_of(name) and all(mark in other for mark in marks)
            for entry in unqualified
            for other in entry.names
        )
    forms = base_forms(name, language)
    is_suspect = any(form in function_words(language) or form.isdigit() for form in forms)
    if is_verbatim or not is_suspect or " " not in name:
        return True
    if not name.islower() and any(evidence.routes & MATCHES_WITHOUT_TEXT for evidence in found.values()):
        return True
    content = set(content_stems(name, language))
    others = [other for entry in entries for other in entry.names]
    return any(
        base_forms(other, language)[:-1] == forms[:-1]
        or (" of " in name and set(content_stems(other, language)) == content)
        for other in others
    )
