"""Whether a spotted name is meant as the entity that it was linked to: a logistic model.

Nearly every word names some village, band or film. Terms and proper names each have their own weights, and places
have further ones. The keys of the feature dictionaries are ids, by which stored weights are matched.
"""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from models.linking.appearance import MAX_ACRONYM_LENGTH, Case
from models.linking.cues import ARTICLES, LEGAL_FORMS
from models.linking.entries import EntityType, Entry
from models.linking.knowledge_base import LARGE_BASE, KnowledgeBase, small_base_bonus
from models.linking.links import Link
from models.linking.names import NameMatch
from models.linking.passages import Passage
from models.linking.queries import Route
from models.linking.spotting import Spot
from models.text.languages import (
    RARE,
    capitalises_nouns,
    function_words,
    ordinary_zipf_values,
    primary_language,
    zipf_values,
)

EVERYDAY_WITH_OTHER_SENSES = 2.5
"""How far above `RARE` a word is sure to have several senses, on the Zipf scale. Set by judgement."""

MAX_REPEATS = 15
"""The weights were fitted on articles, and say nothing of how often a book repeats a name."""

_DASH = re.compile(r"(?:, [\w. ]{2,15})?(?: \(\w+\))? ?(?:[—–\x97]|--| - |- )")
_SHARED_WITH_OTHER_MENTIONS = (
    "capitalised",
    "follows_capital",
    "follows_article",
    "precedes_name",
    "precedes_street",
    "precedes_institution",
    "precedes_dash",
    "cue_agrees",
    "cue_disagrees",
)


class LinkedSpot(NamedTuple):
    """A spot that the linker has found an entry for."""

    document: int
    spot: Spot
    link: Link


class _Surroundings(NamedTuple):
    """What stands around a spot. The fields' names are feature ids."""

    follows_capital: bool
    follows_article: bool
    follows_rare_word: bool
    precedes_name: bool
    precedes_unknown_name: bool
    precedes_street: bool
    precedes_institution: bool
    precedes_dash: bool
    precedes_rare_word: bool
    precedes_number: bool
    hyphenated: bool
    quoted: bool
    lower_case_elsewhere: bool
    cue_agrees: bool
    cue_disagrees: bool


class MentionTable(NamedTuple):
    """The features of a batch's linked spots."""

    features: dict[str, Floats]
    bonus: Floats
    """The log odds that a small base adds."""

    def probabilities(self, weights: Mapping[str, float]) -> Floats:
        """Return for each spot the probability that it is a mention of its entry."""
        scores = sum(weights.get(name, 0.0) * values for name, values in self.features.items()) + self.bonus
        probabilities: Floats = 1 / (1 + np.exp(-np.clip(scores, -30, 30)))
        return probabilities


def mention_table(linked: Sequence[LinkedSpot], passages: Sequence[Passage], base: KnowledgeBase) -> MentionTable:
    """Describe a batch's linked spots, of which there is at least one."""
    names = [passages[document].name_at(spot.span) for document, spot, _ in linked]
    surroundings = np.array([_surroundings(passages[document], spot, link) for document, spot, link in linked], float)
    features = {
        "bias": np.ones(len(linked)),
        **_appearance_features([spot for _, spot, _ in linked], names),
        **_link_features([link for _, _, link in linked]),
        **dict(zip(_Surroundings._fields, surroundings.T, strict=True)),
    }
    entries = [link.entry for _, _, link in linked if link.entry]
    features |= _document_features([spot.document for spot in linked], names, entries, features)
    # An English name is seldom meant in the plural, but most other languages inflect names as a matter of course.
    inflects_names = _column([primary_language(passages[spot.document].language) != "en" for spot in linked])
    features["title"] += features["variant"] * inflects_names
    features["variant"] *= 1 - inflects_names
    features["everyday_short_title"] = features["everyday"] * features["short_title"]
    features["acronym_written_out"] = features["acronym"] * features["longer_name_elsewhere"]
    features["near_and_written_out"] = features["near"] * features["longer_name_elsewhere"]
    features["defined_acronym"] = features["acronym"] * features["defined"]
    features["seems_forename"] = features["one_word"] * features["precedes_name"] * features["precedes_unknown_name"]
    is_defined = _column(
        [name in passages[spot.document].definitions for spot, name in zip(linked, names, strict=True)]
    )
    is_confirmed = np.maximum.reduce([features["defined"], features["near"], features["title"]])
    features["against_definition"] = is_defined * (1 - is_confirmed)

    # A small base makes a coincidence rare, but says nothing of a name that is part of another.
    is_other_name = np.maximum.reduce([features[name] for name in ("precedes_name", "against_definition")])
    is_vocabulary = base.is_vocabulary()
    is_term = _column([entry.is_term(is_vocabulary) for entry in entries])
    # Nor does it make the other senses of an everyday word rarer: a "plant" may still be a factory.
    has_other_senses = is_term * np.clip(features["everyday"] / EVERYDAY_WITH_OTHER_SENSES, 0, 1) * features["one_word"]
    # What is learned of places is that a large gazetteer has a village for every word.
    is_place = _column([entry.entity_type == EntityType.PLACE for entry in entries]) * base.size() / LARGE_BASE
    groups = {"term": is_term, "proper": 1 - is_term, "place": is_place}
    return MentionTable(
        {f"{group}.{name}": values * member for group, member in groups.items() for name, values in features.items()},
        small_base_bonus(base) * (1 - np.maximum(is_other_name, has_other_senses)),
    )


def _document_features(
    documents: list[int], names: list[str], entries: list[Entry], features: Mapping[str, Floats]
) -> dict[str, Floats]:
    """What a document's other mentions of the same name, or of the same entry, say."""
    numbers: dict[tuple[int, str], int] = {}
    same_name = [numbers.setdefault(pair, len(numbers)) for pair in zip(documents, map(str.lower, names), strict=True)]
    counts = np.bincount(same_name)
    meanings = [(document, entry.iri) for document, entry in zip(documents, entries, strict=True)]
    longest: dict[tuple[int, str], int] = {}
    for meaning, name in zip(meanings, names, strict=True):
        longest[meaning] = max(longest.get(meaning, 0), len(name))
    missing_letters = _column([longest[meaning] for meaning in meanings]) - _column(list(map(len, names)))
    return {
        "repeats": np.log(np.minimum(counts, MAX_REPEATS))[same_name],
        "longer_name_elsewhere": (missing_letters > 2).astype(np.float64),
        **{
            f"{name}_on_average": (np.bincount(same_name, features[name]) / counts)[same_name]
            for name in _SHARED_WITH_OTHER_MENTIONS
        },
    }


def _column(values: Sequence[float]) -> Floats:
    return np.array(values, np.float64)


def _appearance_features(spots: list[Spot], names: list[str]) -> dict[str, Floats]:
    appearances = [spot.appearance for spot in spots]
    is_lower = _column([appearance.case is Case.LOWER for appearance in appearances])
    is_silent = _column([appearance.case is Case.SILENT for appearance in appearances])
    is_one_word = _column([len(spot.words) == 1 for spot in spots])
    is_acronym = _column([_is_acronym(name) for name in names])
    commonness = _column([appearance.commonness for appearance in appearances]) - RARE
    everyday = np.maximum(commonness, 0)
    return {
        "capitalised": 1 - is_lower - is_silent,
        "lower_case": is_lower,
        "partly_capitalised": _column([appearance.is_partly_capitalised for appearance in appearances]),
        "verbatim": _column([appearance.is_verbatim for appearance in appearances]),
        "one_word": is_one_word,
        "acronym": is_acronym,
        "code": _column([len(name) <= 6 and name[-1].isdigit() for name in names]),
        "all_capitals": _column([name.isupper() for name in names]) * (1 - is_acronym),
        "dotted": _column(["." in name for name in names]),
        "very_short": _column([len(name) <= 3 and name.isascii() for name in names]),
        "everyday": everyday,
        "everyday_without_capital": everyday * (is_lower + is_silent),
        "very_common": np.maximum(commonness - 2.3, 0),
        "rare_phrase_in_lower_case": is_lower * (1 - is_one_word) * (commonness <= -1),
        "familiar": _column([appearance.familiarity for appearance in appearances]) - RARE,
        "generic": np.clip(
            np.log1p(_column([appearance.share_of_entries for appearance in appearances]) * 30) - 0.5, 0, 2
        ),
        "marked": np.log1p(_column([appearance.marked for appearance in appearances])),
        "unmarked": np.log1p(_column([appearance.unmarked for appearance in appearances])),
    }


def _is_acronym(name: str) -> bool:
    return len(name) <= MAX_ACRONYM_LENGTH and name.isalnum() and name[1:] != name[1:].lower()


def _link_features(links: list[Link]) -> dict[str, Floats]:
    entries = [link.entry for link in links if link.entry]
    confidence = np.clip(_column([link.confidence for link in links]), 0.02, 0.98)
    popularity = _column([entry.popularity for entry in entries])
    routes = np.array([link.routes for link in links], np.int64)

    def has(*ways: int) -> Floats:
        return (routes & sum(1 << way for way in ways) > 0).astype(np.float64)

    in_links = np.log1p(_column([entry.in_links for entry in entries])) / 5
    is_title = has(NameMatch.TITLE, NameMatch.REDIRECT)
    is_named = has(
        NameMatch.TITLE,
        NameMatch.REDIRECT,
        NameMatch.ALIAS,
        NameMatch.DISAMBIGUATION,
        NameMatch.PRIOR,
        NameMatch.EXAMPLE,
    )
    return {
        "confidence": np.log(confidence / (1 - confidence)) / 2,
        "popularity": np.where(popularity < 0, 0, np.log1p(np.maximum(popularity, 0)) / 5 - 2),
        "in_links": in_links,
        "in_links_of_guess": in_links * has(NameMatch.SURNAME, NameMatch.ABBREVIATION) * (1 - is_named),
        "untyped": _column([entry.entity_type == EntityType.UNKNOWN for entry in entries]),
        "title_in_brackets": _column([entry.title.endswith(")") for entry in entries]),
        "title": is_title,
        "short_title": has(NameMatch.SHORT_TITLE) * (1 - is_named),
        "surname": has(NameMatch.SURNAME) * (1 - is_named),
        "abbreviation": has(NameMatch.ABBREVIATION) * (1 - is_named),
        "variant": has(NameMatch.VARIANT) * (1 - is_named),
        "named_in_full": has(Route.LONGER_NAME, Route.SPELLED_OUT),
        "joined_place": has(Route.JOINED_PLACE),
        "defined": has(Route.DEFINED),
        "near": has(Route.NEAR),
        "near_and_named": has(Route.NEAR) * is_named,
        "defined_and_named": has(Route.DEFINED) * is_named,
        "similarity": has(Route.NEAR) * (_column([link.similarity for link in links]) - 0.7) * 5,
        "near_with_every_word": _column([link.coverage > 0.999 for link in links]),
    }


def _surroundings(passage: Passage, spot: Spot, link: Link) -> _Surroundings:
    words, gaps, cues = passage.words, passage.gaps, passage.cues
    first, stop = spot.words.start, spot.words.stop
    grammatical, common = function_words(passage.language), zipf_values(passage.language)
    before = words[first - 1] if first and _joins(gaps[first]) else ""
    after = words[stop] if stop < len(words) and _joins(gaps[stop]) else ""
    is_name_before = (
        before[:1].isupper() and before.lower() not in grammatical and before.lower() not in cues.never_names
    )
    is_name_after = after[:1].isupper() and after.lower() not in cues.never_names and after.lower() not in LEGAL_FORMS
    if capitalises_nouns(passage.language):
        is_name_before = is_name_before and before.lower() not in common
        is_name_after = is_name_after and after.lower() not in common
    if stop < len(words) and words[stop - 1].endswith(("'s", "’s")):
        is_name_after = False
    is_institution = is_name_after and not cues.institutions.isdisjoint(_rest_of_run(passage, spot))
    is_street = after in cues.streets
    cued = passage.type_at(spot.span)
    actual = link.entry.entity_type if link.entry else EntityType.UNKNOWN
    return _Surroundings(
        follows_capital=is_name_before and before not in cues.before_person,
        follows_article=before.lower() in ARTICLES,
        follows_rare_word=bool(before) and before.lower() not in common and not before.isdigit(),
        precedes_name=is_name_after and not is_institution and not is_street,
        precedes_unknown_name=is_name_after and after.lower() not in ordinary_zipf_values(passage.language),
        precedes_street=is_street,
        precedes_institution=is_institution,
        precedes_dash=_DASH.match(passage.text, spot.span[1]) is not None,
        precedes_rare_word=after.islower() and after not in common,
        precedes_number=after.isdigit(),
        hyphenated="-" in (gaps[first], gaps[stop]),
        quoted=gaps[first].endswith(('"', "“", "„", "«")) and any(mark in gaps[stop] for mark in '"”“»'),
        lower_case_elsewhere=stop == first + 1
        and not words[first].islower()
        and words[first].lower() in passage.distinct_words,
        cue_agrees=cued == actual != EntityType.UNKNOWN,
        cue_disagrees=cued not in (actual, EntityType.UNKNOWN) and actual != EntityType.UNKNOWN,
    )


def _joins(gap: str) -> bool:
    """Whether the words on either side of a gap can belong to one name."""
    return gap in (" ", "-", "\xa0")


def _rest_of_run(passage: Passage, spot: Spot) -> list[str]:
    """The words of the run of capitals that goes on after a spot."""
    place = bisect_right(passage.runs, (spot.span[1] + 2, 0)) - 1
    if place < 0:
        return []
    rest = passage.words_in((spot.span[1], passage.runs[place][1]))
    return passage.words[rest.start : rest.stop]
