"""A graph's nodes as records: their values, field by field, and the text by which each is searched for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Flags, Floats, Ints
from models.graph.memory import network_of_records
from models.graph.network import MAX_TEXT, Network
from models.graph.terms import parse_literal
from models.graph.vocabulary import Role
from models.matching.known import mapped_to
from models.matching.markers import with_digits
from models.text.vectors import count_words
from models.text.words import words

NAME = ""
"""The field of a node's labels and aliases. Every other field is called by its predicate."""

# Chosen on the sets of `benchmarks.matching --parts instances`.
HEAVIEST_VALUE = 4
"""A value weighs at most as much as this many words, or a long note would drown a title."""
MAX_PARTS = 30
"""A node with more links than this is a hub, and borrows only from the parts that it leads to."""
INCOMING_WEIGHT = 0.3
SECOND_HOP_WEIGHT = 0.7
MIN_CODE_LENGTH = 4
MAX_WORDS_OF_A_CODE = 4
MAX_WORDS_WITH_CODES = 40

_QUALIFIER = re.compile(r", | ?[(（]")


class Value(NamedTuple):
    node: int
    field: str
    words: list[str]
    distinctness: float
    """The share of distinct values in this field, among nodes of the same types: PARIS's inverse functionality."""


def as_records(network: Network) -> Network:
    """Return a graph under the conventions that it shows, with its helper nodes folded into their entities."""
    return network_of_records(network.outgoing, network.profile)


def members_of(network: Network, of_class: str | None) -> Flags:
    """Mark the members of a class and its subclasses; or, with no class, all entities. None is deprecated."""
    is_member = np.zeros(len(network.iris), bool)
    if of_class is None:
        is_member[network.entities()] = True
        is_member[[network.numbers[iri] for iri in mapped_to(network)]] = False
        return is_member
    subclass_edges, type_edges = _edges_with(network, Role.SUPERCLASS), _edges_with(network, Role.TYPE)
    classes = {network.numbers.get(of_class, -1)}
    while subclasses := set(_subjects_of(subclass_edges, classes).tolist()) - classes:
        classes |= subclasses
    is_deprecated = network.profile.vocabulary.is_deprecated
    members = _subjects_of(type_edges, classes).tolist()
    is_member[[node for node in members if not is_deprecated(network.outgoing[network.iris[node]])]] = True
    return is_member


class Records:
    """The literal values of a graph's nodes. Every matrix has a row for each node."""

    def __init__(self, network: Network, with_links: bool = False) -> None:
        """With `with_links`, a link counts as a value too: the name of the node that it leads to."""
        self.network = network
        self.values = _values_of(network, with_links)
        self.names: list[list[list[str]]] = [[] for _ in network.iris]
        """For each node, the words of each of its names."""
        for value in self.values:
            if value.field == NAME:
                self.names[value.node].append(value.words)
        self._nodes = np.array([value.node for value in self.values], np.int64)
        self._fields = np.array([value.field for value in self.values], object)
        self._counts = count_words((_with_whole_number(value.words) for value in self.values), grams=True)

    @cached_property
    def text(self) -> sparse.csr_matrix:
        """The weighted words and character 3-grams of each node and of its parts."""
        weights = [value.distinctness * min(1, HEAVIEST_VALUE / len(value.words)) for value in self.values]
        return _with_parts(self.network, self._by_node(self._counts, np.array(weights)))

    @cached_property
    def grams(self) -> sparse.csr_matrix:
        """Whether each node has each word or 3-gram, in any field."""
        return self._by_node(self._counts, np.ones(len(self.values))).sign()

    @cached_property
    def whole_names(self) -> sparse.csr_matrix:
        """Whether each node has each name, whatever the order of its words."""
        return _as_sets([[" ".join(sorted(name)) for name in names] for names in self.names])

    @cached_property
    def bare_names(self) -> sparse.csr_matrix:
        """As `whole_names`, for the names without their qualifiers: "Paris" for "Paris, Texas" or "Paris (band)"."""
        return _as_sets([[" ".join(sorted(name)) for name in names] for names in self._bare_names])

    @cached_property
    def name_words(self) -> sparse.csr_matrix:
        """Whether each node has each word in a name, outside the qualifier."""
        return _as_sets([[word for name in names for word in name] for names in self._bare_names])

    @cached_property
    def qualifiers(self) -> sparse.csr_matrix:
        """Whether each node has each word in the qualifier of a name, and only there."""
        every_word = _as_sets([[word for name in names for word in name] for names in self.names])
        return (every_word > self.name_words).astype(np.float32)

    @cached_property
    def _bare_names(self) -> list[list[list[str]]]:
        return [
            [with_digits(words(_QUALIFIER.split(name, 1)[0] or name)) for name in self.network.names(iri)]
            if names
            else []
            for iri, names in zip(self.network.iris, self.names, strict=True)
        ]

    @cached_property
    def codes(self) -> sparse.csr_matrix:
        """Whether each node has each code, such as a model or telephone number, anywhere in its shorter values."""
        codes = count_words((list(_codes_in(value.words)) for value in self.values), grams=False)
        return self._by_node(codes, np.ones(len(self.values))).sign()

    @cached_property
    def identifiers(self) -> sparse.csr_matrix:
        """The codes that are whole values, each weighted by the distinctness of its field."""
        whole = (_as_code(value.words) for value in self.values)
        return self._by_node(count_words(whole, grams=False), np.array([value.distinctness for value in self.values]))

    def commonest_fields(self, among: Flags, limit: int) -> list[str]:
        """Return the fields that most of these nodes have."""
        uses = Counter(self._fields[among[self._nodes]].tolist())
        return sorted(uses, key=lambda field: (-uses[field], field))[:limit]

    def field(self, name: str) -> sparse.csr_matrix:
        """Return the counts of the words and 3-grams in one field."""
        return self._by_node(self._counts, self._fields == name)

    def distinctness(self, name: str) -> float:
        return float(np.mean([value.distinctness for value in self.values if value.field == name]))

    def amounts(self, name: str) -> Floats:
        """Return each node's value of a field as a number, or NaN."""
        amounts = np.full(len(self.network.iris), np.nan)
        for node in np.unique(self._nodes[self._fields == name]).tolist():
            terms = self.network.outgoing.get(self.network.iris[node], {}).get(name, ())
            text = parse_literal(min(terms)).text if terms and min(terms)[0] == '"' else ""
            if len(text) < 20 and text.replace(".", "", 1).isdecimal():
                amounts[node] = float(text)
        return amounts

    def _by_node(self, by_value: sparse.csr_matrix, weights: Floats | Flags) -> sparse.csr_matrix:
        rows = np.flatnonzero(weights)
        shape = len(self.network.iris), len(self.values)
        return sparse.csr_matrix((weights[rows].astype(np.float32), (self._nodes[rows], rows)), shape) @ by_value


def _edges_with(network: Network, role: Role) -> Ints:
    edges: Ints = network.edges[np.isin(network.edges[:, 1], network.with_role(role))]
    return edges


def _subjects_of(edges: Ints, objects: set[int]) -> Ints:
    subjects: Ints = edges[np.isin(edges[:, 2], list(objects)), 0]
    return subjects


def _as_sets(items: list[list[str]]) -> sparse.csr_matrix:
    return count_words(items, grams=False).sign()


def _values_of(network: Network, with_links: bool) -> list[Value]:
    role = network.profile.vocabulary.role
    literals = []
    for node, iri in enumerate(network.iris):
        links = network.outgoing.get(iri, {})
        # The `name` of a shop says more than the `name` of its trade, so distinctness is counted for each class.
        types = frozenset(network.profile.types(links))
        for predicate in sorted(links):
            if role(predicate) in (Role.LABEL, Role.ALIAS):
                continue
            counts_links = with_links and role(predicate) not in (Role.TYPE, Role.BOOKKEEPING)
            terms = sorted(term for term in links[predicate] if counts_links or term[0] == '"')
            literals += [(node, (types, predicate), term) for term in terms]
    uses = Counter(column for _, column, _ in literals)
    distinct = defaultdict[tuple[frozenset[str], str], set[str]](set)
    for _, column, term in literals:
        distinct[column].add(term)

    values = [
        Value(node, NAME, with_digits(words(name)), 1.0)
        for node, iri in enumerate(network.iris)
        for name in sorted(network.names(iri))
    ]
    for node, column, term in literals:
        text = parse_literal(term).text[:MAX_TEXT] if term[0] == '"' else min(network.names(term), default="")
        values.append(Value(node, column[1], with_digits(words(text)), len(distinct[column]) / uses[column]))
    return [value for value in values if value.words]


def _with_whole_number(value: list[str]) -> list[str]:
    """A date or a telephone number says more than its pieces, so it also counts as one word."""
    if 1 < len(value) <= MAX_WORDS_OF_A_CODE and value[-1].isdigit():
        return [*value, "".join(value)]
    return value


def _as_code(value: list[str]) -> list[str]:
    """A whole value as one code, if it is one. "CDX-P680" and "cdx p 680" are the same code."""
    code = "".join(value)
    return [code] if len(value) <= MAX_WORDS_OF_A_CODE and len(code) >= MIN_CODE_LENGTH and not code.isalpha() else []


def _codes_in(value: list[str]) -> Iterator[str]:
    if len(value) > MAX_WORDS_WITH_CODES or all(map(str.isalpha, value)):
        return
    for start in range(len(value)):
        code = ""
        for word in value[start : start + MAX_WORDS_OF_A_CODE]:
            code += word
            if len(code) >= MIN_CODE_LENGTH and not code.isalpha():
                yield code
            if len(word) > MIN_CODE_LENGTH and word.isalpha():
                break


def _with_parts(network: Network, own: sparse.csr_matrix) -> sparse.csr_matrix:
    """Add to each node the texts that it borrows.

    A node with no label borrows those of its neighbours, up to two hops away. Any node borrows those of its
    neighbours that have no label. A part that many share lends each of them less.
    """
    outward = network.adjacency(network.with_role(Role.TYPE))
    if not outward.nnz:
        return own
    degrees = outward.getnnz(axis=0) + outward.getnnz(axis=1)
    has_label = np.array([bool(network.literals(iri, (Role.LABEL,))) for iri in network.iris])
    borrows = ~has_label & (degrees <= MAX_PARTS)
    is_blank = np.array([iri[0] == "_" for iri in network.iris])
    step = _only(borrows) @ outward + _only(~borrows) @ outward @ _only(is_blank | borrows)
    step += INCOMING_WEIGHT * _only(degrees <= MAX_PARTS) @ outward.T @ _only(borrows)
    step = step @ sparse.diags(1 / np.sqrt(np.maximum(outward.getnnz(axis=0), 1)))
    first_hop = step @ own
    return own + first_hop + SECOND_HOP_WEIGHT * step @ first_hop


def _only(is_kept: Flags) -> sparse.dia_matrix:
    return sparse.diags(is_kept.astype(np.float32))
