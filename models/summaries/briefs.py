"""Briefs: an entity's best facts as compact text that fits a language model's budget of tokens."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from models.graph.terms import is_iri
from models.graph.vocabulary import PREFIXES
from models.graph.wording import printable
from models.summaries.selection import Line
from models.text.words import content_words

CHARACTERS_IN_A_TOKEN = 4
MAX_FACTS = 1000
"""How many of an entity's best facts are considered."""
# Set by judgement.
MAX_VALUE_CHARACTERS = 240
LEAST_VALUE_CHARACTERS = 60
DESCRIPTION_SHARE = 0.25
"""The most of the budget that the description, or any one value, may take."""
STEM_LETTERS = 5
PREDICATE_WEIGHT = 2
"""A question more often names what it asks for than the answer."""
ASKS_FOR = {
    "when": "date year time",
    "where": "place location country city address",
    "born": "birth",
    "die": "death",
    "died": "death",
    "married": "spouse",
    "marry": "spouse",
    "wife": "spouse",
    "husband": "spouse",
    "wrote": "author writer creator",
    "written": "author writer creator",
    "made": "creator maker material medium",
    "painted": "creator artist",
    "studied": "education educated alma",
    "study": "education educated alma",
    "won": "award",
    "win": "award",
    "job": "occupation",
    "big": "area size population height width",
    "tall": "height",
}
"""English words of questions, with the words of the predicates that answer them."""


class Heading(NamedTuple):
    """What a brief starts with."""

    iri: str
    name: str
    type: str | None = None
    description: str | None = None


class BriefFact(NamedTuple):
    """One fact, in words. `iri` is that of its value, if a reader can ask for that entity in turn."""

    label: str
    value: str
    iri: str | None = None
    other_values: int = 0
    """How many values under this label are not among the facts given."""


def to_fact(line: Line) -> BriefFact:
    return fact_with(line.predicate_label, line.value_label, line.value, line.other_values)


def fact_with(label: str, text: str, term: str, other_values: int = 0) -> BriefFact:
    """Make a fact whose value is `term`, in the words `text`. A web address is not written twice."""
    if not is_iri(term):
        return BriefFact(label, text, None, other_values)
    if term.partition("://")[2].removeprefix("www.").startswith(text.rstrip("/…")):
        return BriefFact(label, term, None, other_values)
    return BriefFact(label, text, term, other_values)


def write(heading: Heading, facts: Sequence[BriefFact], max_tokens: int) -> str:
    """Write the heading, and as many of the facts as fit, in their order. Values of one label share a line."""
    opening = _opening(heading, max_tokens * CHARACTERS_IN_A_TOKEN)
    lines: dict[str, list[str]] = {}
    for fact in choose(heading, facts, max_tokens):
        lines.setdefault(fact.label, []).append(_value(fact, max_tokens))
    totals = _value_counts(facts)
    return "\n".join([opening, *(_line(label, values, totals[label]) for label, values in lines.items())])


def choose(heading: Heading, facts: Sequence[BriefFact], max_tokens: int) -> list[BriefFact]:
    """Return the facts that fit. One that is too long is passed over for later ones."""
    characters = max_tokens * CHARACTERS_IN_A_TOKEN
    room = characters - len(_opening(heading, characters))
    totals, chosen = _value_counts(facts), []
    lines: dict[str, list[str]] = {}
    for fact in facts:
        earlier = lines.get(fact.label, [])
        values = [*earlier, _value(fact, max_tokens)]
        taken = len(_line(fact.label, earlier, totals[fact.label])) if earlier else -len("\n")
        cost = len(_line(fact.label, values, totals[fact.label])) - taken
        if cost <= room:
            room -= cost
            lines[fact.label] = values
            chosen.append(fact)
    return chosen


def fit_lines(lines: Iterable[str], max_tokens: int) -> str:
    """Join the first lines that fit, and say how many do not."""
    listed, room = list(lines), max_tokens * CHARACTERS_IN_A_TOKEN
    kept, length = 0, -1
    while kept < len(listed) and length + 1 + len(listed[kept]) <= room:
        kept, length = kept + 1, length + 1 + len(listed[kept])
    while kept < len(listed):
        text = "\n".join([*listed[:kept], f"(+{len(listed) - kept:,} more)"])
        if len(text) <= room and kept:
            return text
        if kept <= 1:
            return shorten(listed[0], room)
        kept -= 1
    return "\n".join(listed)


def by_relevance(facts: Sequence[BriefFact], question: str, name: str) -> list[BriefFact]:
    """Put first the facts that share words with `question`, other than those of the entity's `name`."""
    cues = [ASKS_FOR.get(word.strip("?,."), "") for word in question.lower().split()]
    asked = _stems(" ".join([question, *cues])) - _stems(name)
    shared = [(asked & _stems(fact.label), asked & _stems(fact.value)) for fact in facts]
    labels_with = Counter(
        stem for stem, _ in {(stem, fact.label) for fact, both in zip(facts, shared, strict=True) for stem in both[0]}
    )
    values_with = Counter(stem for _, in_value in shared for stem in in_value)

    def relevance(place: int) -> float:
        in_label, in_value = shared[place]
        return PREDICATE_WEIGHT * _rarity(in_label, labels_with) + _rarity(in_value, values_with)

    return [facts[place] for place in sorted(range(len(facts)), key=relevance, reverse=True)]


def name_line(heading: Heading) -> str:
    kind = f" ({heading.type})" if heading.type else ""
    return printable(f"{shorten(heading.name, MAX_VALUE_CHARACTERS)}{kind} <{heading.iri}>")


def compact(iri: str) -> str:
    """Write an IRI with a built-in prefix if it has one, which every call that takes an IRI understands."""
    namespace, _, local = iri.rpartition("/")
    prefix = _PREFIX_OF.get(f"{namespace}/")
    return f"{prefix}:{local}" if prefix and local else iri


def shorten(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: max(characters - 1, 0)].rstrip() + "…"[:characters]


_PREFIX_OF = {namespace: prefix for prefix, namespace in reversed(PREFIXES.items())}


def _opening(heading: Heading, characters: int) -> str:
    """The name line, with less and less if it does not fit, and then the description."""
    line = name_line(heading)
    if len(line) > characters:
        plain = name_line(heading._replace(type=None))
        return plain if len(plain) <= characters else shorten(printable(heading.name), characters)
    room = min(int(characters * DESCRIPTION_SHARE), characters - len(line) - 1)
    if heading.description and room >= min(len(heading.description), LEAST_VALUE_CHARACTERS):
        return f"{line}\n{shorten(printable(heading.description), room)}"
    return line


def _value(fact: BriefFact, max_tokens: int) -> str:
    share = int(max_tokens * CHARACTERS_IN_A_TOKEN * DESCRIPTION_SHARE)
    text = shorten(printable(fact.value), min(max(share, LEAST_VALUE_CHARACTERS), MAX_VALUE_CHARACTERS))
    return f"{text} <{compact(fact.iri)}>" if fact.iri else text


def _line(label: str, values: Sequence[str], total: int) -> str:
    more = f" (+{total - len(values):,} more)" if total > len(values) else ""
    return f"{printable(label)}: {'; '.join(values)}{more}"


def _value_counts(facts: Iterable[BriefFact]) -> dict[str, int]:
    counts = Counter(fact.label for fact in facts)
    return {fact.label: counts[fact.label] + fact.other_values for fact in facts}


def _stems(text: str) -> set[str]:
    """The first letters of words stand in for their stems, in any language."""
    return {word.removesuffix("s")[:STEM_LETTERS] for word in content_words(text)}


def _rarity(stems: Collection[str], counts: Counter[str]) -> float:
    return sum(1 / math.sqrt(counts[stem]) for stem in sorted(stems))
