"""From an order of facts to the k that make a summary."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from models.graph.facts import Facts
from models.summaries.summarizer import Ranking
from models.summaries.values import Kind, Values


class Preferences(NamedTuple):
    """The predicates that the user has pinned to one entity's summary, or excluded from it."""

    pinned: Collection[str] = ()
    excluded: Collection[str] = ()


class Line(NamedTuple):
    """One fact of a summary."""

    predicate: str
    incoming: bool
    value: str
    value_key: int | None
    predicate_label: str
    value_label: str
    score: float


def choose(
    facts: Facts, values: Values, ranking: Ranking, k: int, preferences: Sequence[Preferences] = ()
) -> Iterator[list[int]]:
    """The rows of each entity's summary: its best facts, none of which says what an earlier one did."""
    order, relations, terms = ranking.order.tolist(), facts.relation.tolist(), facts.value.tolist()
    twins, kinds = values.twins.tolist(), values.kinds.tolist()

    def repeats(row: int, earlier: int) -> bool:
        """For two facts with twin values."""
        first, second = terms[earlier], terms[row]
        if kinds[first] == kinds[second] == Kind.DATE and values.texts[first][:10] != values.texts[second][:10]:
            return False
        one, other = facts.relations[relations[earlier]], facts.relations[relations[row]]
        if one.incoming != other.incoming or not (facts.nodes[first].key and facts.nodes[second].key):
            return bool(kinds[first] != Kind.NUMBER) or one.name == other.name
        # Born and died in one place are two facts; "city" and "location city" are one.
        names = sorted((facts.relation_labels[relations[each]].lower() for each in (row, earlier)), key=len)
        return one.name == other.name or names[0] in names[1]

    for entity, (start, end) in enumerate(pairwise(facts.starts.tolist())):
        candidates = order[start:end]
        if preferences and any(preferences[entity]):
            candidates = _apply_preferences(facts, candidates, preferences[entity])
        chosen: list[int] = []
        said: dict[int, list[int]] = {}
        for row in candidates:
            earlier = said.setdefault(twins[terms[row]], [])
            if values.texts[terms[row]].strip() and not (earlier and any(repeats(row, each) for each in earlier)):
                earlier.append(row)
                chosen.append(row)
                if len(chosen) == k:
                    break
        yield chosen


def _apply_preferences(facts: Facts, rows: list[int], preferences: Preferences) -> list[int]:
    """The best own fact of each pinned predicate comes first."""
    pinned: dict[str, int] = {}
    rest = []
    for row in rows:
        predicate, incoming, *_ = facts.relations[facts.relation[row]]
        if predicate in preferences.pinned and not incoming and predicate not in pinned:
            pinned[predicate] = row
        elif predicate not in preferences.excluded:
            rest.append(row)
    return [*pinned.values(), *rest]


def to_lines(facts: Facts, ranking: Ranking, summaries: Iterator[list[int]]) -> list[list[Line]]:
    relations, terms, scores = facts.relation.tolist(), facts.value.tolist(), ranking.scores.tolist()
    labels, value_label = facts.relation_labels, facts.profile.value_label

    def line(row: int) -> Line:
        relation, term, node = facts.relations[relations[row]], facts.terms[terms[row]], facts.nodes[terms[row]]
        shown = node.label or value_label(term, node)
        return Line(
            relation.predicate, relation.incoming, term, node.key or None, labels[relations[row]], shown, scores[row]
        )

    return [list(map(line, rows)) for rows in summaries]
