"""The text by which an entity is matched: its own values, and those of its parts."""

from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Ints, starts_of
from models.graph.network import MAX_TEXT, Network
from models.graph.terms import parse_literal
from models.graph.vocabulary import Role
from models.text.vectors import count_words
from models.text.words import words

MAX_BORROWED_FROM, INWARD = 30, 0.3
HEAVIEST_VALUE = 4
"""In words. A long note would otherwise drown a title."""

Field = tuple[frozenset[str], str]
"""An entity's types, and a predicate: the `name` of a shop says more than the `name` of its trade."""


class Value(NamedTuple):
    words: list[str]
    weight: float


def values_of(network: Network) -> list[list[Value]]:
    """For each node. A field weighs by the share of its values that are distinct, as inverse functionality in PARIS."""
    literals = [_literals(network, iri) for iri in network.iris]
    uses, distinct = Counter[Field](), defaultdict[Field, set[str]](set)
    for field, term in chain.from_iterable(literals):
        uses[field] += 1
        distinct[field].add(term)
    values = []
    for iri, its in zip(network.iris, literals, strict=True):
        texts = [(name, 1.0) for name in network.names(iri)]
        texts += [(parse_literal(term).text[:MAX_TEXT], len(distinct[field]) / uses[field]) for field, term in its]
        values.append([_value(found, weight) for text, weight in texts if (found := words(text))])
    return values


def _literals(network: Network, iri: str) -> list[tuple[Field, str]]:
    """All but its names."""
    role, links = network.profile.vocabulary.role, network.outgoing.get(iri, {})
    types = frozenset(term for name, terms in links.items() if role(name) is Role.TYPE for term in terms)
    return sorted(
        ((types, name), term)
        for name, terms in links.items()
        for term in terms
        if term[0] == '"' and role(name) not in (Role.LABEL, Role.ALIAS)
    )


def _value(found: list[str], weight: float) -> Value:
    """Numbers also count whole, since a date or telephone number says more than its pieces."""
    if 1 < len(found) < 5 and found[-1].isdigit():
        found = [*found, "".join(found)]
    return Value(found, weight * min(1, HEAVIEST_VALUE / len(found)))


def count_values(values: list[list[Value]]) -> sparse.csr_matrix:
    flat = list(chain.from_iterable(values))
    weights = np.array([each.weight for each in flat], np.float32)
    starts = starts_of(np.array(list(map(len, values)), np.int64))
    owners = sparse.csr_matrix((weights, np.arange(len(flat)), starts), (len(values), len(flat)))
    return owners @ count_words((each.words for each in flat), grams=True)


def with_parts(network: Network, own: sparse.csr_matrix, is_named: Ints) -> sparse.csr_matrix:
    """A node with no label of its own is a record, and borrows the texts of its parts up to two hops away.

    Any node borrows from its blank nodes, which are never matched themselves.
    """
    outward = network.adjacency(network.with_role(Role.TYPE))
    degrees = outward.getnnz(axis=0) + outward.getnnz(axis=1)
    is_small = (1 - is_named) * (degrees <= MAX_BORROWED_FROM) * 1.0
    is_blank = np.array([iri[0] == "_" for iri in network.iris]) * 1.0
    step = sparse.diags(is_small) @ (outward + INWARD * outward.T @ sparse.diags(is_small))
    step += sparse.diags(1 - is_small) @ outward @ sparse.diags(is_blank)
    step = step @ sparse.diags(1 / np.sqrt(np.maximum(outward.getnnz(axis=0), 1)))
    near = step @ own
    return own + near + 0.7 * step @ near
