"""From an order of facts to the k that make a summary."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Ints
from models.graph import lexicon, paths
from models.graph.description import INCOMING_CAP
from models.graph.facts import Facts
from models.graph.profile import Relation
from models.graph.vocabulary import Role, Vocabulary
from models.graph.wording import FOREIGN, address_of, words_of
from models.summaries.summarizer import Ranking
from models.summaries.values import Kind, Values

MIN_QUOTED_CHARACTERS = 4
MAX_NEIGHBOUR_LABEL = 1000
"""A label is copied into the summary of every neighbour, so a huge one is cut."""
_MEANINGLESS = re.compile(r"[.,;:?/-]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,}")
"""A placeholder, a UUID or a hash."""
_HEADING_ROLES = (Role.LABEL, Role.GIVEN_NAME, Role.FAMILY_NAME, Role.TYPE, Role.ABSTRACT)


class Preferences(NamedTuple):
    """The predicates that the user has pinned to one entity's summary, or excluded from it."""

    pinned: Collection[str] = ()
    excluded: Collection[str] = ()


class Line(NamedTuple):
    """One fact of a summary."""

    predicate: str
    """That of the entity's own triple."""
    incoming: bool
    value: str
    """The far end of the fact."""
    value_key: int | None
    predicate_label: str
    value_label: str
    score: float
    other_values: int = 0
    """How many more values the entity has under this label than the summary shows."""
    triple: str | None = None
    """The entity's own triple, if the fact is more than that."""
    path: str | None = None
    """All the triples of such a fact, one on each line."""


def choose(
    facts: Facts,
    values: Values,
    ranking: Ranking,
    k: int,
    preferences: Sequence[Preferences] = (),
    standalone: bool = False,
) -> Iterator[list[int]]:
    """Yield the rows of each entity's summary: its best facts, none of which says what an earlier one did.

    Unless the summary is `standalone`, it also leaves out what the heading says: name, type and description.
    """
    order, is_eligible = ranking.order.tolist(), _eligible(facts, ranking, standalone).tolist()
    terms, twins = facts.value.tolist(), values.twins.tolist()
    for entity, (start, end) in enumerate(pairwise(facts.starts.tolist())):
        candidates: Iterable[int] = filter(is_eligible.__getitem__, order[start:end])
        if preferences and any(preferences[entity]):
            candidates = _apply_preferences(facts, order[start:end], is_eligible, preferences[entity])
        chosen: list[int] = []
        said: dict[int, list[int]] = {}
        for row in candidates:
            text, earlier = values.texts[terms[row]], said.setdefault(twins[terms[row]], [])
            if not text.strip() or (earlier and any(_repeats(facts, values, row, other) for other in earlier)):
                continue
            if not standalone and (
                _MEANINGLESS.fullmatch(text)
                or _is_name(text, facts.names[entity])
                or _is_quoted(facts, values, row, chosen)
            ):
                continue
            earlier.append(row)
            chosen.append(row)
            if len(chosen) == k:
                break
        yield chosen


def _eligible(facts: Facts, ranking: Ranking, standalone: bool) -> Flags:
    """For each row, whether it may be shown without being pinned."""
    vocabulary = facts.profile.vocabulary
    is_shown = [
        _is_for_readers(vocabulary, relation, label)
        for relation, label in zip(facts.relations, facts.relation_labels, strict=True)
    ]
    eligible: Flags = np.array(is_shown, bool)[facts.relation]
    if ranking.is_taught is not None:
        eligible |= ranking.is_taught
    if standalone:
        return eligible
    eligible &= ~facts.where_relation(lambda relation: relation.role in _HEADING_ROLES and not relation.incoming)
    # An entity that has a name in the reader's language is not "also called" by its names in others.
    ranks, is_name = facts.language_ranks[facts.value], facts.has_role(Role.LABEL)
    is_foreign = ranks == FOREIGN
    eligible &= ~(
        is_foreign & facts.has_role(Role.ALIAS) & np.isin(facts.entity, facts.entity[is_name & (ranks < FOREIGN)])
    )
    # Graphs that state both directions of a link would show each twice.
    is_incoming = facts.where_relation(lambda relation: relation.incoming)
    neighbours = facts.entity * len(facts.terms) + facts.value
    eligible[is_incoming] &= ~np.isin(neighbours[is_incoming], neighbours[eligible & ~is_incoming])
    return eligible


@lru_cache(maxsize=20_000)
def _is_for_readers(vocabulary: Vocabulary, relation: Relation, label: str) -> bool:
    """Whether a relation leads neither to an identifier, nor to a helper's own description, alias or rank."""
    if relation.role is not Role.FACT:
        return relation.role is not Role.IDENTIFIER
    # Where predicates are numbered, as in a Wikibase, only the label tells an identifier.
    if lexicon.IDENTIFIER.search(label.lower()) and not vocabulary.is_stated(relation.predicate):
        return False
    *earlier, last = paths.steps_of(relation.predicate)
    if earlier and lexicon.ORDERING.search(words_of(last.predicate)):
        return False
    return vocabulary.role(last.predicate) not in (Role.ALIAS, Role.ABSTRACT)


def _is_name(text: str, name: str) -> bool:
    """Whether a value is the entity's name again, perhaps inverted as in "Copley, John"."""
    if abs(len(text) - len(name)) > 2:
        return False
    return sorted(text.replace(",", " ").split()) == sorted(name.lower().replace(",", " ").split())


def _is_quoted(facts: Facts, values: Values, row: int, chosen: Iterable[int]) -> bool:
    """Whether a detail from a helper, such as a year or a publisher, is part of a statement that is shown already."""
    if not facts.has_trails or facts.node_keys[facts.value[row]] or not facts.trail(row):
        return False
    text = values.texts[facts.value[row]]
    statements = (facts.value[other] for other in chosen if not facts.node_keys[facts.value[other]])
    return len(text) >= MIN_QUOTED_CHARACTERS and any(text in values.texts[value] for value in statements)


def _repeats(facts: Facts, values: Values, row: int, earlier: int) -> bool:
    """Whether a fact adds nothing to an earlier one whose value is its twin."""
    first, second = facts.value[earlier], facts.value[row]
    both_dates = values.kinds[first] == values.kinds[second] == Kind.DATE
    if both_dates and values.texts[first][:10] != values.texts[second][:10]:
        return False
    one, other = facts.relations[facts.relation[earlier]], facts.relations[facts.relation[row]]
    if one.incoming != other.incoming or not (facts.nodes[first].key and facts.nodes[second].key):
        return bool(values.kinds[first] != Kind.NUMBER) or one.name == other.name
    if (" " in one.predicate) != (" " in other.predicate):  # a shortcut, and the path that it stands for
        return True
    # Born and died in one place are two facts; "city" and "location city" are one.
    shorter, longer = sorted((facts.relation_labels[facts.relation[at]].lower() for at in (row, earlier)), key=len)
    return one.name == other.name or shorter in longer


def is_among(path: str, predicates: Collection[str]) -> bool:
    """Whether a preference for one of these predicates holds for a path: it does for each of the path's steps."""
    return path in predicates or any(step.predicate in predicates for step in paths.steps_of(path))


def _apply_preferences(facts: Facts, rows: list[int], is_eligible: list[bool], preferences: Preferences) -> list[int]:
    """The best own fact of each pinned predicate comes first."""
    pinned: dict[str, int] = {}
    rest = []
    for row in rows:
        relation = facts.relations[facts.relation[row]]
        if (
            is_among(relation.predicate, preferences.pinned)
            and not relation.incoming
            and relation.predicate not in pinned
        ):
            pinned[relation.predicate] = row
        elif is_eligible[row] and not is_among(relation.predicate, preferences.excluded):
            rest.append(row)
    return [*pinned.values(), *rest]


def to_lines(facts: Facts, values: Values, ranking: Ranking, summaries: Iterable[list[int]]) -> list[list[Line]]:
    """Put the chosen rows of each entity into words."""
    chosen = list(summaries)
    rows = np.array([row for summary in chosen for row in summary], np.int64)
    _, group, shown = np.unique(facts.label_groups[rows], return_inverse=True, return_counts=True)
    others = np.maximum(_value_counts(facts, values, rows) - shown[group], 0)
    columns = (rows, facts.relation[rows], facts.value[rows], ranking.scores[rows], others)
    lines = map(partial(_to_line, facts), *(column.tolist() for column in columns))
    return [list(islice(lines, len(summary))) for summary in chosen]


def _to_line(facts: Facts, row: int, relation_number: int, value: int, score: float, other_values: int) -> Line:
    predicate, incoming, role, _ = facts.relations[relation_number]
    term, node, label = facts.terms[value], facts.nodes[value], facts.relation_labels[relation_number]
    if role is Role.TYPE and node.key and not incoming:
        value_label = facts.profile.class_label(term, node)
    else:
        value_label = node.label or facts.profile.value_label(term, node)
    if node.key and not node.label and value_label.isdecimal():
        value_label = address_of(term)
    if node.key and len(value_label) > MAX_NEIGHBOUR_LABEL:
        value_label = value_label[: MAX_NEIGHBOUR_LABEL - 1] + "…"
    line = Line(predicate, incoming, term, node.key or None, label, value_label, score, other_values)
    trail = facts.trail(row) if facts.has_trails else None
    if trail is None:
        return line
    return line._replace(
        predicate=trail.triples[-1 if incoming else 0][1],
        value=term if incoming else trail.triples[-1][2],
        triple=facts.triple(row),
        path=facts.path(row),
    )


def _value_counts(facts: Facts, values: Values, rows: Ints) -> Ints:
    """For each of these rows, how many different values its entity has under its label."""
    groups = facts.label_groups
    distinct = np.unique(groups * len(facts.terms) + values.twins[facts.value]) // max(len(facts.terms), 1)
    counts: Ints = np.searchsorted(distinct, groups[rows], side="right") - np.searchsorted(distinct, groups[rows])
    for place in np.flatnonzero(facts.run_sizes[rows] > INCOMING_CAP // 2).tolist():
        relation, record = facts.relations[facts.relation[rows[place]]], facts.descriptions[facts.entity[rows[place]]]
        if relation.incoming:
            counts[place] = max(counts[place], record.uncut_sizes.get(relation.predicate, 0))
    return counts
