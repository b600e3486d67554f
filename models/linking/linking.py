"""From texts to links, by any method."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from models.linking.knowledge_base import KnowledgeBase
from models.linking.linker import Linker
from models.linking.links import Link, link_mentions
from models.linking.mentions import LinkedSpot, mention_table
from models.linking.passages import Passage, Span
from models.linking.ranked import RankedLinker
from models.linking.spotting import spot
from models.linking.weights import shipped
from models.text.languages import capitalises_nouns, detect_language, function_words, zipf_values

# The probability from which a spot is a mention. Chosen on the dev splits and the labelled links.
TERMS_KEPT_FROM = 0.35
NAMES_KEPT_FROM = 0.45
"""A wrong name misleads more than a loosely fitting subject does."""


class Text(NamedTuple):
    """A text to link."""

    text: str
    mentions: Sequence[Span] | None = None
    """None to have them spotted."""
    language: str | None = None
    """None to have it detected."""


def to_passage(text: Text, base: KnowledgeBase) -> Passage:
    return Passage(text.text, text.language or detect_language(text.text, base.language()))


def link(texts: Sequence[Text], base: KnowledgeBase, linker: Linker) -> list[list[Link]]:
    """Return each text's links, in order."""
    ranked = linker if isinstance(linker, RankedLinker) else shipped()
    base = ranked.examples.added_to(base)
    passages = [to_passage(text, base) for text in texts]
    linked, linked_spots = link_all_spots(passages, [text.mentions for text in texts], base, linker)
    probabilities: list[dict[Span, float]] = [{} for _ in texts]
    if linked_spots:
        found = mention_table(linked_spots, passages, base).probabilities(ranked.mention_weights)
        for linked_spot, probability in zip(linked_spots, found.tolist(), strict=True):
            probabilities[linked_spot.document][linked_spot.spot.span] = probability
    modifiers = frozenset(ranked.examples.modifiers)
    kept_from = TERMS_KEPT_FROM if base.is_vocabulary() else NAMES_KEPT_FROM
    for text, passage, links, own in zip(texts, passages, linked, probabilities, strict=True):
        if text.mentions is None:
            links[:] = _mentions(passage, links, own, kept_from, ranked.nil_share_in(base))
        links.sort(key=lambda link: link.span)
        if text.mentions is None and modifiers:
            links[:] = _with_modifiers(passage, links, modifiers)
    return linked


def link_all_spots(
    passages: Sequence[Passage], mentions: Sequence[Sequence[Span] | None], base: KnowledgeBase, linker: Linker
) -> tuple[list[list[Link]], list[LinkedSpot]]:
    """Link the given mentions, or else every spot. Also return those spots that were linked to an entry."""
    unmarked = [document for document, spans in enumerate(mentions) if spans is None]
    spotted = dict(zip(unmarked, spot([passages[document] for document in unmarked], base), strict=True))
    spans = [
        [spot.span for spot in spotted[document]] if given is None else set(given)
        for document, given in enumerate(mentions)
    ]
    linked = link_mentions(passages, spans, [given is not None for given in mentions], base, linker)
    linked_spots = []
    for document, spots in spotted.items():
        by_span = {link.span: link for link in linked[document] if link.entry}
        linked_spots += [LinkedSpot(document, spot, by_span[spot.span]) for spot in spots if spot.span in by_span]
    return linked, linked_spots


def _mentions(
    passage: Passage, links: list[Link], probabilities: dict[Span, float], kept_from: float, nil_share: float
) -> list[Link]:
    """The links of the spots that are mentions, and a NIL link for each other name in capitals."""
    kept = [
        link._replace(confidence=min(link.confidence, probabilities[link.span]))
        for link in links
        if probabilities.get(link.span, 0) >= kept_from
    ]
    taken = sorted(link.span for link in kept)
    ends = [end for _, end in taken]
    by_span = {link.span: link for link in links}
    for span in _capitalised_names(passage):
        following = bisect_right(ends, span[0])
        if following < len(taken) and taken[following][0] < span[1]:
            continue
        if rejected := by_span.get(span):
            confidence = 1 - probabilities[span] if rejected.entry else rejected.confidence
            kept.append(Link(span, None, min(confidence, nil_share), passage.type_at(span), rejected.candidates))
        else:
            kept.append(Link(span, None, nil_share, passage.type_at(span)))
    return kept


def _with_modifiers(passage: Passage, links: list[Link], modifiers: frozenset[str]) -> Iterator[Link]:
    """Widen each link over the words before it that the user's examples take as part of a mention."""
    taken_to = 0
    for link in links:
        start, end = link.span
        word = passage.words_in(link.span).start
        while link.entry and word and passage.gaps[word] in (" ", "-") and passage.word_starts[word - 1] >= taken_to:
            word -= 1
            if passage.words[word].lower() not in modifiers:
                break
            start = passage.word_starts[word]
        yield link._replace(span=(start, end))
        taken_to = end


def _capitalised_names(passage: Passage) -> Iterator[Span]:
    """The runs of capitals, without leading words such as "The", and without words that have a capital anyway."""
    not_names = function_words(passage.language) | passage.cues.never_names
    common_nouns = zipf_values(passage.language) if capitalises_nouns(passage.language) else {}
    for run in passage.runs:
        words = passage.words_in(run)
        first = next((word for word in words if passage.words[word].lower() not in not_names), None)
        if first is None or run[1] - passage.word_starts[first] < 2:
            continue
        is_alone = first == words.stop - 1
        if not (is_alone and (passage.opens_sentence(first) or passage.words[first].lower() in common_nouns)):
            yield passage.word_starts[first], run[1]
