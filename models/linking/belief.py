"""Which spotted names to believe. Places get a model, since nearly every word and surname names some village."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.linking.decisions import Link
from models.linking.entries import EntityType
from models.linking.passages import Passage
from models.linking.spotting import Cues, Spot

BELIEVED_FROM = 0.38
"""A little under a half, which balances missed places against false ones."""


def place_traits(passage: Passage, spots: Sequence[Spot], links: Sequence[Link]) -> Floats:
    """A row for each spot that was linked to a place: its cues, those of its name elsewhere, and its link."""
    names = np.unique([passage.text[slice(*each.span)].lower() for each in spots], return_inverse=True)[1]
    cues = np.array([each.cues for each in spots], np.float64)
    counts = np.bincount(names)
    shared = np.array([np.bincount(names, cue) / counts for cue in cues.T]).T[names]
    of_link = [
        (
            1,
            each.confidence,
            each.entry.popularity < 0,
            np.log1p(max(each.entry.popularity, 0)) / 10,
            np.log1p(each.entry.in_links) / 5,
        )
        for each in links
        if each.entry
    ]
    return np.column_stack([of_link, np.log(counts)[names], cues, shared])


def linked_places(spots: Sequence[Spot], links: Sequence[Link]) -> tuple[list[Spot], list[Link]]:
    by_span = {each.span: each for each in links if each.entry and each.entry.entity_type == EntityType.PLACE}
    chosen = [each for each in spots if each.cues and each.span in by_span]
    return chosen, [by_span[each.span] for each in chosen]


def believable(
    passage: Passage, spots: Sequence[Spot], links: Sequence[Link], weights: Floats, smallness: float
) -> list[Link]:
    """A run of capitals in which nothing is believed becomes one NIL mention."""
    places, their_links = linked_places(spots, links)
    chances = (
        1 / (1 + np.exp(-place_traits(passage, places, their_links) @ weights - smallness)) if places else np.zeros(0)
    )
    of_place = dict(zip((each.span for each in places), chances.tolist(), strict=True))
    by_span = {each.span: each for each in links}
    kept: list[Link] = []
    for span, cues in spots:
        found = by_span.get(span)
        if cues is None:
            if not kept or kept[-1].span[0] < span[0]:
                unknown = Link(
                    span, None, 1 - of_place.get(span, 0.0 if found is None else 0.5), passage.type_at(*span)
                )
                kept.append(found if found and not found.entry else unknown)
        elif span in of_place and found:
            if (of_place[span] >= BELIEVED_FROM and not (cues.opens_sentence and cues.ordinary_word)) or cues.caseless:
                kept.append(
                    found if cues.caseless else found._replace(confidence=min(of_place[span], found.confidence))
                )
        elif found and found.entry and _is_plausible(passage.text[slice(*span)], cues, found.entry.entity_type):
            kept.append(found)
    return kept


def _is_plausible(name: str, cues: Cues, sort: int) -> bool:
    if cues.caseless and name.lower() == name.upper():  # a script without capitals, which the cues are about
        return True
    is_other_name = cues.follows_capital and not cues.person_cue and (cues.one_word or sort == EntityType.UNKNOWN)
    return not ((cues.opens_sentence and cues.ordinary_word) or (cues.one_word and cues.precedes_name) or is_other_name)
