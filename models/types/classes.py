"""The classes that can be predicted, how they nest, and which entities to learn them from."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, empty_field

MIN_EXAMPLES, MIN_ENTITIES, MAX_CLASSES, MAX_EXAMPLES = 3, 10, 500, 20_000
IMPLIED_FROM = 5
"""Members from which "all of A are also B" is taken for a hierarchy that the graph does not declare."""

Types = tuple[str, ...]


@dataclass(frozen=True)
class Classes:
    """The first `len(prior_shift)` are *labels*: some entities have them as their most specific class."""

    iris: list[str] = field(default_factory=list)
    above: list[list[int]] = field(default_factory=list)
    """For each class, all its superclasses."""
    prior_shift: Floats = empty_field(np.float64)
    """For each label, the log of how much rarer it is among the examples than in the graph."""

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {iri: number for number, iri in enumerate(self.iris)}

    @cached_property
    def depths(self) -> Ints:
        return np.array(list(map(len, self.above)), np.int64)

    @cached_property
    def _membership(self) -> sparse.csr_matrix:
        pairs = [(label, each) for label in range(len(self.prior_shift)) for each in (label, *self.above[label])]
        return sparse.csr_matrix(
            (np.ones(len(pairs)), tuple(zip(*pairs, strict=True))), (len(self.prior_shift), len(self.iris))
        )

    @cached_property
    def labels_above(self) -> sparse.csr_matrix:
        """For each label, which labels are its superclasses."""
        count = len(self.prior_shift)
        return self._membership[:, :count] - sparse.identity(count, format="csr")

    def roll_up(self, chances: Floats) -> Floats:
        """From labels to all classes: a class has its own chance and its subclasses'."""
        rolled: Floats = np.minimum(chances @ self._membership, 1)
        return rolled


def arrange(typed: Mapping[int, Types], declared: Mapping[str, Collection[str]]) -> tuple[Classes, dict[int, int]]:
    """The classes, and the label of each example, from entities' types and each type's superclasses.

    Examples are the lowest keys of each label, under a cap that only the largest labels reach.
    There are no classes where there is too little to learn from.
    """
    combinations = Counter(typed.values())
    closed = {types: set(types).union(*(declared[each] for each in types)) for types in combinations}
    members: Counter[str] = Counter()
    always_with: dict[str, set[str]] = {}
    for types, count in combinations.items():
        members.update(dict.fromkeys(closed[types], count))
        for each in closed[types]:
            always_with[each] = always_with.get(each, closed[types]) & closed[types]
    above = {
        iri: {each for each in others if each in declared.get(iri, ()) or members[each] > members[iri] >= IMPLIED_FROM}
        - {iri}
        for iri, others in always_with.items()
    }
    known = {
        iri
        for iri, count in sorted(members.items(), key=lambda pair: (-pair[1], pair[0]))[:MAX_CLASSES]
        if count >= MIN_EXAMPLES
    }
    label_of = {
        types: min(closure & known, key=lambda iri: (-len(above[iri]), members[iri], iri), default=None)
        for types, closure in closed.items()
    }
    examples: dict[str, list[int]] = {}
    for key in sorted(typed):
        if label := label_of[typed[key]]:
            examples.setdefault(label, []).append(key)
    labels = sorted(label for label, keys in examples.items() if len(keys) >= MIN_EXAMPLES)
    sizes = np.array([len(examples[label]) for label in labels], np.int64)
    if len(labels) < 2 or sizes.sum() < MIN_ENTITIES:
        return Classes(), {}
    cap = _cap(sizes.tolist())
    iris = labels + sorted(set().union(*(above[label] for label in labels)) - set(labels))
    numbers = {iri: number for number, iri in enumerate(iris)}
    nested = [sorted(numbers[each] for each in above[iri] if each in numbers) for iri in iris]
    chosen = {key: number for number, label in enumerate(labels) for key in examples[label][:cap]}
    return Classes(iris, nested, np.log(sizes / np.minimum(sizes, cap))), dict(sorted(chosen.items()))


def _cap(sizes: Sequence[int]) -> int:
    room = MAX_EXAMPLES
    for place, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - place) > room:
            return room // (len(sizes) - place)
        room -= size
    return max(sizes)
