"""Queries: the mentions of one name in one document, with the other names that the document offers for it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from models.linking.entries import EntityType
from models.linking.names import NameMatch
from models.linking.passages import Passage, Span
from models.text.words import words_with_possessives

MAX_ALTERNATIVES = 4
MAX_NAMES_WITH_A_WORD = 20
MENTIONS_READ_FOR_TYPE = 3
NO_QUERY = -1


class Route(IntEnum):
    """How a candidate was found, if not by a `NameMatch` of the query's own name."""

    LONGER_NAME = len(NameMatch)
    JOINED_PLACE = len(NameMatch) + 1
    SPELLED_OUT = len(NameMatch) + 2
    """By a name of the document that has the query as its initials."""
    DEFINED = len(NameMatch) + 3
    """By the long form that the document gives for an abbreviation."""
    NEAR = len(NameMatch) + 4
    TYPO = len(NameMatch) + 5
    """A near match that is one edit away."""


@dataclass(slots=True)
class Query:
    """All mentions of one name in one document, which are taken to mean one thing."""

    document: int
    name: str
    language: str
    spans: list[Span]
    is_given: bool
    """Whether the user marked it, so that it is known to be a name."""
    entity_type: EntityType = EntityType.UNKNOWN
    alternatives: dict[str, Route] = field(default_factory=dict)
    long_form: str | None = None
    """The name with the abbreviations that the document defines written out, if it has any."""
    qualifier: int = NO_QUERY
    """The query that follows it after a comma, as Texas follows Paris."""
    is_part_of_name: bool = False


def to_queries(
    passages: Sequence[Passage], mentions: Sequence[Collection[Span]], given: Sequence[bool], expand: bool
) -> list[Query]:
    """Group each passage's mentions by name. With `expand`, add the paper's local alternatives."""
    queries: list[Query] = []
    for document, passage in enumerate(passages):
        first = len(queries)
        numbers: dict[str, int] = {}
        previous: tuple[Query, int] | None = None
        for span in sorted(mentions[document]):
            name = passage.name_at(span)
            if name not in numbers:
                numbers[name] = len(queries)
                queries.append(Query(document, name, passage.language, [], given[document]))
            query = queries[numbers[name]]
            query.spans.append(span)
            if not query.entity_type and len(query.spans) <= MENTIONS_READ_FOR_TYPE:
                query.entity_type = passage.type_at(span)
            if previous and span[0] - previous[1] < 4 and previous[0].qualifier == NO_QUERY:
                is_after_comma = passage.text[previous[1] : span[0]].strip() == ","
                previous[0].qualifier = numbers[name] if is_after_comma else NO_QUERY
            previous = query, span[1]
        if expand and numbers:
            _add_longer_names(passage, queries[first:])
            _add_joined_places(queries[first:], queries)
            _add_long_forms(passage, queries[first:])
    return queries


def _add_longer_names(passage: Passage, own: list[Query]) -> None:
    """Add the document's names that contain a query, or that it is the initials of."""
    by_word: dict[str, list[str]] = {}
    by_initials: dict[str, str] = {}
    for name in dict.fromkeys([query.name for query in own] + [passage.text[start:end] for start, end in passage.runs]):
        if " " in name:
            parts = name.split()
            initials = [part[0] for part in parts if part[0].isupper() or name.islower()]
            by_initials.setdefault("".join(initials).upper(), name)
            for part in parts:
                by_word.setdefault(part, []).append(name)
    for query in own:
        if query.name.islower():  # "cancer" is not short for "breast cancer"
            continue
        sharing = by_word.get(query.name.partition(" ")[0], ())[:MAX_NAMES_WITH_A_WORD]
        if longer := [name for name in sharing if name != query.name and f" {query.name} " in f" {name} "]:
            query.is_part_of_name = any(name.endswith(query.name) for name in longer)
            query.alternatives = dict.fromkeys(longer[:MAX_ALTERNATIVES], Route.LONGER_NAME)
        if spelled_out := by_initials.get(query.name.replace(".", "")):
            query.alternatives[spelled_out] = Route.SPELLED_OUT


def _add_joined_places(own: list[Query], queries: list[Query]) -> None:
    """Add a place's name joined to that of its qualifier, or else to those of the document's other places."""
    places = [query.name for query in own if query.entity_type == EntityType.PLACE][:MAX_ALTERNATIVES]
    for query in own:
        if query.qualifier != NO_QUERY:
            others = [queries[query.qualifier].name]
        elif query.entity_type == EntityType.PLACE:
            others = places
        else:
            continue
        query.alternatives |= {f"{query.name} {other}": Route.JOINED_PLACE for other in others if other != query.name}


def _add_long_forms(passage: Passage, own: list[Query]) -> None:
    if not (definitions := passage.definitions):
        return
    for query in own:
        if query.name in definitions:
            query.long_form = definitions[query.name].long_form
        elif not definitions.keys().isdisjoint(parts := words_with_possessives(query.name)):
            written_out = []
            for part in parts:
                long_form = definitions[part].long_form if part in definitions else part
                if part not in definitions or long_form not in query.name:
                    written_out.append(long_form)
            query.long_form = " ".join(written_out)
        if query.long_form:
            query.alternatives[query.long_form] = Route.DEFINED
