"""From texts to links, by either method."""

from collections.abc import Collection, Sequence

from models.linking.belief import believable
from models.linking.candidates import Candidates, find_candidates, to_queries
from models.linking.decisions import Link, decide
from models.linking.entries import KnowledgeBase, smallness
from models.linking.expansion import Expansion
from models.linking.passages import Passage, Span
from models.linking.ranked import RankedLinker, shipped
from models.linking.spotting import known_spans, spot

KEPT_CANDIDATES = 4


def link(
    texts: Sequence[str], given: Sequence[Sequence[Span] | None], base: KnowledgeBase, method: RankedLinker | Expansion
) -> list[list[Link]]:
    """Each text's links in order. Where no mentions are given they are spotted."""
    passages = list(map(Passage, texts))
    unmarked = [number for number, spans in enumerate(given) if spans is None]
    spots = dict(zip(unmarked, spot([passages[number] for number in unmarked], base), strict=True))
    mentions = [known_spans(spots[number]) if spans is None else set(spans) for number, spans in enumerate(given)]
    links = link_spans(passages, mentions, base, method)
    for number, its in spots.items():
        links[number] = believable(
            passages[number],
            its,
            links[number],
            (method if isinstance(method, RankedLinker) else shipped()).place_weights,
            smallness(base),
        )
    return [sorted(each, key=lambda found: found.span) for each in links]


def link_spans(
    passages: Sequence[Passage],
    mentions: Sequence[Collection[Span]],
    base: KnowledgeBase,
    method: RankedLinker | Expansion,
    kept: int = KEPT_CANDIDATES,
) -> list[list[Link]]:
    candidates = candidates_for(passages, mentions, base, method)
    links: list[list[Link]] = [[] for _ in passages]
    for query, decided in zip(candidates.queries, decide(candidates, passages, base, method, kept), strict=True):
        links[query.document] += [Link(span, *decided) for span in query.spans]
    return links


def candidates_for(
    passages: Sequence[Passage],
    mentions: Sequence[Collection[Span]],
    base: KnowledgeBase,
    method: RankedLinker | Expansion | None = None,
) -> Candidates:
    how = method if isinstance(method, Expansion) else Expansion()
    return find_candidates(to_queries(passages, mentions, "l" in how.candidates), base, how.matches())
