"""Comparing pairs of records, field by field. The two graphs need not use the same predicates."""

from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Flags, Floats, Ints
from models.matching.markers import contradict
from models.matching.pairs import NodePairs
from models.matching.records import NAME, Records
from models.matching.spelling import near_spellings
from models.text.vectors import dots, inverse_frequencies, weighted

MAX_FIELDS = 12
EQUAL_FROM = 0.98
MAX_NAMES = 6

# Chosen on the sets of `benchmarks.matching --parts instances`.
ALIGNED_FROM = 0.02
"""Two fields hold the same thing only if their mean cosine over the clearest pairs reaches this."""
CONTRADICTION_FROM = 0.3
"""Names with a lower cosine differ in too much for a number or a direction to be what parts them."""


class Comparison(NamedTuple):
    """How each pair compares."""

    summary: dict[str, Floats]
    """Features that mean the same in any graph."""
    details: Floats
    """A column for each finding about a field. What these are worth is learned from the graphs at hand."""
    is_contradicted: Flags
    """Whether the names differ in a number, a direction or a negation, and in little else."""


class _Field(NamedTuple):
    vectors: sparse.csr_matrix
    is_present: Flags
    amounts: Floats
    distinctness: float


class Comparer:
    """Compares records of one graph with those of another, or of the same one."""

    def __init__(self, records: tuple[Records, Records], wanted: tuple[Flags, Flags], clear: NodePairs) -> None:
        """`wanted` marks the nodes that will be compared. The `clear` pairs show which fields hold the same thing."""
        self._records = first, second = records
        self._idf = inverse_frequencies(first.grams, second.grams)
        ours = self._fields_of(first, wanted[0])
        if first is second:
            self._fields = ours, ours
            self._aligned = [(name, name) for name in ours]
        else:
            self._fields = ours, self._fields_of(second, wanted[1])
            self._aligned = self._align_fields(clear)

    def compare(self, pairs: NodePairs) -> Comparison:
        left, right = pairs
        first, second = self._records
        details = []
        agreement, weight, name_cosine = np.zeros((3, len(left)))
        for our_name, their_name in self._aligned:
            ours, theirs = self._fields[0][our_name], self._fields[1][their_name]
            cosine = pair_dots(ours.vectors, theirs.vectors, left, right)
            both_have = ours.is_present[left] & theirs.is_present[right]
            ratio = _ratio(ours.amounts[left], theirs.amounts[right])
            details += [cosine, cosine > EQUAL_FROM, both_have, np.nan_to_num(ratio - 0.5)]
            importance = both_have * min(ours.distinctness, theirs.distinctness)
            agreement += importance * cosine
            weight += importance
            if our_name == their_name == NAME:
                name_cosine[:] = cosine

        # What one graph keeps in a field of its own, the other may have inside a title.
        found, missing, contained = [], [], []
        for fields, own, other, nodes, partners in (
            (self._fields[0], first, second, left, right),
            (self._fields[1], second, first, right, left),
        ):
            shares = [pair_dots(field.vectors.power(2), other.grams, nodes, partners) for field in fields.values()]
            details += shares
            importances = [field.is_present[nodes] * field.distinctness for field in fields.values()]
            contained.append(np.sum(np.multiply(shares, importances), axis=0) / (np.sum(importances, axis=0) + 1e-9))
            found.append(pair_dots(own.identifiers, other.codes, nodes, partners))
            missing.append(own.identifiers.sum(axis=1).A1[nodes] - found[-1])
        shared_codes = pair_dots(self._rare_codes, second.codes, left, right)

        has_equal_name = pair_dots(first.whole_names, second.whole_names, left, right) > 0
        names = self._compare_names(left, right, has_equal_name)
        summary = names | {
            "field_agreement": (agreement + 0.05) / (weight + 0.1),
            "fields_compared": np.log1p(weight),
            "contained_most": np.maximum(*contained) + np.zeros(len(left)),
            "contained_least": np.minimum(*contained) + np.zeros(len(left)),
            "identifiers_found": np.minimum(np.maximum(*found), 1),
            "identifiers_missing": np.clip(np.minimum(*missing), 0, 1),
            "shared_codes": np.log1p(shared_codes),
        }
        details += [*found, *missing, summary["shared_codes"], *names.values()]
        is_contradicted = self._contradicted(left, right, ~has_equal_name & (name_cosine > CONTRADICTION_FROM))
        return Comparison(summary, np.column_stack(details).astype(np.float32), is_contradicted)

    def _compare_names(self, left: Ints, right: Ints, is_equal: Flags) -> dict[str, Floats]:
        first, second = self._records
        one_is_bare = pair_dots(first.bare_names, second.whole_names, left, right) + pair_dots(
            first.whole_names, second.bare_names, left, right
        )
        is_qualified = (one_is_bare > 0) & ~is_equal
        ours, theirs = self._weighted_name_words
        shared = pair_dots(ours, second.name_words, left, right)
        totals = np.array([ours.sum(axis=1).A1[left], theirs.sum(axis=1).A1[right]])
        our_spellings, their_spellings = self._near_name_words
        nearly_shared = [pair_dots(ours, their_spellings, left, right), pair_dots(our_spellings, theirs, left, right)]
        is_compared = ~is_equal & (totals.min(axis=0) > 0)
        unshared = is_compared * np.maximum(1 - nearly_shared / np.maximum(totals, 1e-9), 0)
        misspelt = is_compared * np.min((nearly_shared - shared) / np.maximum(totals, 1e-9), axis=0)
        is_respelt = (misspelt > 1e-4) & (unshared.max(axis=0) < 1e-4)
        return {
            "equal_name": (is_equal | is_respelt).astype(np.float64),
            "qualified_name": is_qualified.astype(np.float64),
            "name_rarity": np.log1p(shared / np.log1p(len(first.names) + len(second.names))),
            "words_misspelt": misspelt,
            "words_replaced": unshared.min(axis=0),
            "words_added": unshared.max(axis=0),
        }

    def _fields_of(self, records: Records, wanted: Flags) -> dict[str, _Field]:
        fields = {}
        for name in records.commonest_fields(wanted, MAX_FIELDS):
            vectors = weighted(records.field(name), self._idf)
            is_present = vectors.getnnz(axis=1) > 0
            fields[name] = _Field(vectors, is_present, records.amounts(name), records.distinctness(name))
        return fields

    def _align_fields(self, clear: NodePairs) -> list[tuple[str, str]]:
        """Pair the fields one to one: first those with one name, then those that agree most on the clear pairs."""
        ours, theirs = self._fields
        aligned = [(name, name) for name in ours if name in theirs]
        agreements = {
            (our_name, their_name): dots(our_field.vectors, their_field.vectors, *clear).sum() / max(len(clear.left), 1)
            for our_name, our_field in ours.items()
            for their_name, their_field in theirs.items()
        }
        for our_name, their_name in sorted(agreements, key=lambda names: -agreements[names]):
            is_free = all(our_name != taken[0] and their_name != taken[1] for taken in aligned)
            if is_free and agreements[our_name, their_name] >= ALIGNED_FROM:
                aligned.append((our_name, their_name))
        return aligned

    @cached_property
    def _weighted_name_words(self) -> list[sparse.csr_matrix]:
        matrices = [records.name_words for records in self._records]
        idf = inverse_frequencies(*matrices)
        return [scale_columns(matrix, idf) for matrix in matrices]

    @cached_property
    def _near_name_words(self) -> list[sparse.csr_matrix]:
        """The words of each node's names, and those that are spelt nearly the same."""
        names = (name for records in self._records for names in records.names for name in names)
        near = near_spellings(chain.from_iterable(names))
        return [(records.name_words + records.name_words @ near).sign() for records in self._records]

    @cached_property
    def _rare_codes(self) -> sparse.csr_matrix:
        """The first graph's codes: 1 for a code that only one pair of nodes has, and less for commoner ones."""
        first, second = self._records
        uses = first.codes.getnnz(axis=0) + (0 if first is second else second.codes.getnnz(axis=0))
        return scale_columns(first.codes, 2 / np.maximum(uses, 2))

    def _contradicted(self, left: Ints, right: Ints, is_checked: Flags) -> Flags:
        first, second = self._records
        is_contradicted = np.zeros(len(left), bool)
        is_contradicted[is_checked] = [
            any(
                contradict(ours, theirs)
                for ours in first.names[a][:MAX_NAMES]
                for theirs in second.names[b][:MAX_NAMES]
            )
            for a, b in zip(left[is_checked].tolist(), right[is_checked].tolist(), strict=True)
        ]
        return is_contradicted


def pair_dots(first: sparse.csr_matrix, second: sparse.csr_matrix, left: Ints, right: Ints) -> Floats:
    """Return the product of each pair of rows, for pairs in any order."""
    order = np.argsort(left, kind="stable")
    products = np.empty(len(left))
    products[order] = dots(first, second, left[order], right[order])
    return products


def scale_columns(matrix: sparse.csr_matrix, factors: Floats) -> sparse.csr_matrix:
    values = (matrix.data * factors[matrix.indices]).astype(np.float32)
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)


def _ratio(ours: Floats, theirs: Floats) -> Floats:
    """The smaller amount over the larger, or NaN unless both are positive."""
    smaller = np.minimum(ours, theirs)
    return np.where(smaller > 0, smaller, np.nan) / np.maximum(ours, theirs)
