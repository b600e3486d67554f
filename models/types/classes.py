"""The classes that can be predicted, how they nest, and which entities to learn them from."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, empty_field

# These bound the time and memory of a fit, or mark what is too little to learn from. No data set chose them.
MIN_EXAMPLES_OF_A_CLASS = 3
MIN_EXAMPLES = 10
MAX_CLASSES = 500
MAX_EXAMPLES = 20_000
MIN_MEMBERS_TO_IMPLY = 5
"""With this many members, "every A is also a B" is taken for a hierarchy that the graph does not declare."""

Types = tuple[str, ...]


@dataclass(frozen=True)
class Classes:
    """The classes that a typer knows. The first are its *labels*: the most specific class of some examples."""

    iris: list[str] = field(default_factory=list)
    above: list[list[int]] = field(default_factory=list)
    """For each class, all its superclasses."""
    prior_shift: Floats = empty_field(np.float64)
    """For each label, the log of how much rarer it is among the examples than in the graph."""
    overlapping: list[list[int]] = field(default_factory=list)
    """For each class, those that share a member with it. Models of format 1 have none."""

    @property
    def label_count(self) -> int:
        return len(self.prior_shift)

    @property
    def label_iris(self) -> list[str]:
        return self.iris[: self.label_count]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {iri: number for number, iri in enumerate(self.iris)}

    @cached_property
    def depths(self) -> Ints:
        return np.array([len(superclasses) for superclasses in self.above], np.int64)

    @cached_property
    def membership(self) -> sparse.csr_matrix:
        """For each label (rows), the classes that it implies: itself and its superclasses."""
        pairs = [(label, implied) for label in range(self.label_count) for implied in (label, *self.above[label])]
        rows, columns = zip(*pairs, strict=True)
        return sparse.csr_matrix((np.ones(len(pairs)), (rows, columns)), (self.label_count, len(self.iris)))

    @cached_property
    def labels_above(self) -> sparse.csr_matrix:
        """For each label (rows), the labels that are its superclasses."""
        return self.membership[:, : self.label_count] - sparse.identity(self.label_count, format="csr")

    @cached_property
    def breadths(self) -> Floats:
        """For each class, the probability that an unknown class which resembles its labels lies under it too.

        The more labels a class spans, the likelier it spans another. A class with only one label does not.
        """
        spanned: Floats = self.membership.sum(axis=0).A1
        return (spanned - 1) / spanned

    def labels_under(self, number: int) -> Ints:
        """Return the labels that are this class or one of its subclasses."""
        labels: Ints = self.membership[:, number].nonzero()[0]
        return labels

    def roll_up(self, probabilities: Floats) -> Floats:
        """Extend probabilities from the labels to all classes. A class has its own and those of its subclasses."""
        rolled: Floats = np.minimum(probabilities @ self.membership, 1)
        return rolled


def choose_examples(
    typed: Mapping[int, Types], declared: Mapping[str, Collection[str]]
) -> tuple[Classes, dict[int, int]]:
    """Choose the classes to learn, and return them with the label of each example, by entity key.

    `typed` has the asserted types of entities, and `declared` the superclasses that the graph gives each type.
    The examples of a label are its lowest keys, under a cap that only the largest labels reach.
    Where there is too little to learn from, there are no classes and no examples.
    """
    combinations = Counter(typed.values())
    closures = {types: set(types).union(*(declared[iri] for iri in types)) for types in combinations}
    sizes: Counter[str] = Counter()
    for types, count in combinations.items():
        sizes.update(dict.fromkeys(closures[types], count))
    above = _superclasses(closures.values(), sizes, declared)
    commonest = sorted(sizes, key=lambda iri: (-sizes[iri], iri))[:MAX_CLASSES]
    learnable = {iri for iri in commonest if sizes[iri] >= MIN_EXAMPLES_OF_A_CLASS}
    most_specific = {
        types: min(closure & learnable, key=lambda iri: (-len(above[iri]), sizes[iri], iri), default=None)
        for types, closure in closures.items()
    }
    members = defaultdict[str, list[int]](list)
    for key in sorted(typed):
        if label := most_specific[typed[key]]:
            members[label].append(key)
    labels = sorted(label for label, keys in members.items() if len(keys) >= MIN_EXAMPLES_OF_A_CLASS)
    label_sizes = np.array([len(members[label]) for label in labels], np.int64)
    if len(labels) < 2 or label_sizes.sum() < MIN_EXAMPLES:
        return Classes(), {}

    cap = _cap(label_sizes.tolist())
    iris = labels + sorted(set().union(*(above[label] for label in labels)) - set(labels))
    numbers = {iri: number for number, iri in enumerate(iris)}
    classes = Classes(
        iris=iris,
        above=[sorted(numbers[superclass] for superclass in above[iri] if superclass in numbers) for iri in iris],
        prior_shift=np.log(label_sizes / np.minimum(label_sizes, cap)),
        overlapping=_overlapping(closures.values(), numbers),
    )
    examples = {key: number for number, label in enumerate(labels) for key in members[label][:cap]}
    return classes, dict(sorted(examples.items()))


def _superclasses(
    closures: Collection[set[str]], sizes: Mapping[str, int], declared: Mapping[str, Collection[str]]
) -> dict[str, set[str]]:
    """Each class's declared superclasses, and the larger classes that all its members also have."""
    always_with: dict[str, set[str]] = {}
    for closure in closures:
        for iri in closure:
            always_with[iri] = always_with.get(iri, closure) & closure
    return {
        iri: {
            other
            for other in companions - {iri}
            if other in declared.get(iri, ()) or sizes[other] > sizes[iri] >= MIN_MEMBERS_TO_IMPLY
        }
        for iri, companions in always_with.items()
    }


def _overlapping(closures: Collection[set[str]], numbers: Mapping[str, int]) -> list[list[int]]:
    overlapping: list[set[int]] = [set() for _ in numbers]
    for closure in closures:
        together = [numbers[iri] for iri in closure if iri in numbers]
        for number in together:
            overlapping[number].update(together)
    return list(map(sorted, overlapping))


def _cap(sizes: Sequence[int]) -> int:
    """The most examples that one label may have, so that all labels together have at most `MAX_EXAMPLES`."""
    room = MAX_EXAMPLES
    for place, size in enumerate(sorted(sizes)):
        labels_left = len(sizes) - place
        if size * labels_left > room:
            return room // labels_left
        room -= size
    return max(sizes)
