"""From features to a matrix, and from the matrix to a score for each label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, empty_field, kernel, owners_of
from models.types.features import BLOCK_SLOTS, Features, block_of

_DIRECTORY_BITS = 20
LEAF = -1


@dataclass(frozen=True)
class Columns:
    """The features that a typer uses, in the order of their keys."""

    keys: Ints = empty_field(np.int64)
    weights: Floats = empty_field(np.float32)
    """The IDF of each column. It is empty if the features are binary."""
    block_weights: Floats = empty_field(np.float32)

    def matrix(self, features: Features) -> sparse.csr_matrix:
        """Return a row of TF-IDF for each entity.

        Each block has a length of its own, so that a long abstract does not drown a telling predicate.
        """
        columns = _find_columns(self.keys, self._directory, features.keys)
        is_used = columns >= 0
        counts = np.ones(is_used.sum(), np.float32)
        shape = features.entities, len(self.keys)
        matrix = sparse.csr_matrix((counts, (features.owners[is_used], columns[is_used])), shape)
        if not len(self.weights):
            return matrix.sign()
        return self.with_block_lengths(matrix, (1 + np.log(matrix.data)) * self.weights[matrix.indices])

    def with_block_lengths(self, matrix: sparse.csr_matrix, values: Floats) -> sparse.csr_matrix:
        """Give `matrix` these values, scaled so that the length of each block in each row is that block's weight."""
        blocks = block_of(self.keys)[matrix.indices]
        groups = owners_of(matrix.indptr) * BLOCK_SLOTS + blocks
        lengths = np.sqrt(np.bincount(groups, values**2))[groups]
        matrix.data = (values * self.block_weights[blocks] / lengths).astype(np.float32)
        return matrix

    @cached_property
    def _directory(self) -> Ints:
        """Where the keys of each slot start. Keys are spread evenly, so their top bits say where to look."""
        slots = (self.keys >> (64 - _DIRECTORY_BITS)) + (1 << (_DIRECTORY_BITS - 1))
        return np.searchsorted(slots, np.arange((1 << _DIRECTORY_BITS) + 1)).astype(np.int32)


def row_lengths(matrix: sparse.csr_matrix) -> Floats:
    return np.sqrt(np.bincount(owners_of(matrix.indptr), matrix.data**2, matrix.shape[0]))


@kernel
def _find_columns(keys: Ints, directory: Ints, wanted: Ints) -> Ints:
    """The place of each wanted key among `keys`, or -1."""
    found = np.full(len(wanted), -1, np.int32)
    for item, key in enumerate(wanted):
        slot = (key >> (64 - _DIRECTORY_BITS)) + (1 << (_DIRECTORY_BITS - 1))
        for place in range(directory[slot], directory[slot + 1]):
            if keys[place] == key:
                found[item] = place
    return found


@dataclass(frozen=True)
class Scorer:
    """A linear classifier or a random forest.

    `values`, `labels` and `starts` are the linear weights in CSR form, with a row for each column.
    A forest has the first node of each tree in `roots`. Each row of `nodes` is a column, the child for entities
    without it and the child for those with it; or `LEAF` and a label.
    """

    values: Floats = empty_field(np.float32)
    labels: Ints = empty_field(np.int32)
    starts: Ints = empty_field(np.int32)
    bias: Floats = empty_field(np.float32)
    roots: Ints = empty_field(np.int32)
    nodes: Ints = empty_field(np.int32)

    def scores(self, matrix: sparse.csr_matrix) -> Floats:
        """Return the score of each label (columns) for each entity (rows)."""
        if len(self.roots):
            return _forest_votes(matrix.indptr, matrix.indices, self.roots, self.nodes, len(self.bias))
        weights = sparse.csr_matrix((self.values, self.labels, self.starts), (matrix.shape[1], len(self.bias)))
        scores: Floats = (matrix @ weights).toarray() + self.bias
        return scores


def linear_scorer(weights: sparse.spmatrix | Floats, bias: Floats) -> Scorer:
    """Make a scorer from weights with a row for each column and a column for each label."""
    matrix = sparse.csr_matrix(weights, dtype=np.float32)
    return Scorer(values=matrix.data, labels=matrix.indices, starts=matrix.indptr, bias=bias.astype(np.float32))


@kernel
def _forest_votes(starts: Ints, columns: Ints, roots: Ints, nodes: Ints, label_count: int) -> Floats:
    """The share of the trees that vote for each label, for each row of a CSR matrix."""
    votes = np.zeros((len(starts) - 1, label_count))
    for row in range(len(votes)):
        present = columns[starts[row] : starts[row + 1]]
        for node in roots:
            while nodes[node, 0] != LEAF:
                place = np.searchsorted(present, nodes[node, 0])
                has_column = place < len(present) and present[place] == nodes[node, 0]
                node = nodes[node, 2] if has_column else nodes[node, 1]
            votes[row, nodes[node, 1]] += 1 / len(roots)
    return votes
