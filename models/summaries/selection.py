"""From an order of facts to the k that make a summary."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from models.arrays import Floats, Ints
from models.graph.facts import Facts


@dataclass(frozen=True)
class Evidence:
    """What ES-LDA says about each row of a fact table."""

    theta: Floats
    phi: Floats


@dataclass(frozen=True)
class Ranking:
    order: Ints
    """The rows of the fact table, entity by entity, best first."""
    scores: Floats


class Line(NamedTuple):
    """One fact of a summary."""

    predicate: str
    incoming: bool
    value: str
    value_key: int | None
    predicate_label: str
    value_label: str
    score: float


def select(facts: Facts, ranking: Ranking, k: int) -> Iterator[list[Line]]:
    """Each entity's best `k` facts, leaving out any that would read the same as an earlier one."""
    relations, values = facts.relation[ranking.order].tolist(), facts.value[ranking.order].tolist()
    scores = ranking.scores[ranking.order].tolist()
    starts, labels, value_label = facts.starts.tolist(), facts.relation_labels, facts.reading.value_label
    for start, end in itertools.pairwise(starts):
        lines: dict[tuple[str, str], Line] = {}
        for row in range(start, end):
            relation, term, node = (facts.relations[relations[row]], facts.terms[values[row]], facts.nodes[values[row]])
            wording = labels[relations[row]], node.label or value_label(term, node)
            if wording[1] and wording not in lines:
                lines[wording] = Line(
                    relation.predicate, relation.incoming, term, node.key or None, *wording, scores[row]
                )
                if len(lines) == k:
                    break
        yield list(lines.values())
