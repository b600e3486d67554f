"""A whole graph in memory, as numbered nodes and edges, for the methods that need all of it at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from models.arrays import Ints
from models.graph.description import Links
from models.graph.profile import GraphProfile
from models.graph.terms import is_iri, local_name, parse_literal
from models.graph.vocabulary import Role, is_noise
from models.graph.wording import name_from_iri

MAX_TEXT = 2000


@dataclass
class Network:
    """The triples of a graph by subject, and its links as arrays of node numbers."""

    profile: GraphProfile
    outgoing: dict[str, Links]
    numbers: dict[str, int] = field(default_factory=dict)
    """Subjects, objects and predicates, in sorted order, so that nothing depends on the order of a file."""

    def __post_init__(self) -> None:
        nodes = {
            term for links in self.outgoing.values() for terms in links.values() for term in terms if term[0] != '"'
        }
        self.iris = sorted(nodes.union(self.outgoing, *self.outgoing.values()))
        self.numbers = {iri: number for number, iri in enumerate(self.iris)}

    @cached_property
    def edges(self) -> Ints:
        """Rows of subject, predicate and object."""
        numbers = self.numbers
        triples = [
            (numbers[subject], numbers[predicate], numbers[term])
            for subject, links in self.outgoing.items()
            for predicate, terms in links.items()
            for term in terms
            if term[0] != '"'
        ]
        rows = np.array(triples, np.int64).reshape(-1, 3)
        rows = rows[np.lexsort(rows.T[::-1])]  # several times as fast as np.unique over rows
        distinct: Ints = rows[np.diff(rows, axis=0, prepend=-1).any(axis=1)]
        return distinct

    def with_role(self, *roles: Role) -> list[int]:
        """Return the numbers of the linking predicates that have one of these roles."""
        predicates = np.unique(self.edges[:, 1]).tolist()
        return [number for number in predicates if self.profile.vocabulary.role(self.iris[number]) in roles]

    def adjacency(self, without: Sequence[int] = ()) -> sparse.csr_matrix:
        """Return the matrix of links from subjects to objects, over all predicates but these."""
        is_kept = ~np.isin(self.edges[:, 1], without) & (self.edges[:, 0] != self.edges[:, 2])
        subjects, _, objects = self.edges[is_kept].T
        size = len(self.iris)
        return sparse.csr_matrix((np.ones(len(subjects), np.float32), (subjects, objects)), (size, size)).sign()

    def entities(self) -> Ints:
        """Return the numbers of the entities, including those that only occur as ordinary objects."""
        vocabulary = self.profile.vocabulary
        plain = ~np.isin(self.edges[:, 1], self.with_role(Role.TYPE, Role.SUPERCLASS, Role.CATEGORY, Role.BOOKKEEPING))
        mentioned = set(self.edges[plain, 2].tolist())
        return np.array(
            [
                number
                for number, iri in enumerate(self.iris)
                if (
                    vocabulary.is_entity(iri, self.outgoing[iri])
                    if iri in self.outgoing
                    else number in mentioned and is_iri(iri) and not is_noise(iri)
                )
            ],
            np.int64,
        )

    def literals(self, iri: str, roles: Iterable[Role], wanted: bool = True) -> list[str]:
        """Return a node's texts under the predicates that have these roles or, unless `wanted`, under all others."""
        role = self.profile.vocabulary.role
        links = sorted(self.outgoing.get(iri, {}).items())
        return [
            parse_literal(term).text[:MAX_TEXT]
            for name, terms in links
            if (role(name) in roles) == wanted
            for term in terms
            if term[0] == '"'
        ]

    def label(self, iri: str) -> str:
        """Return what a reader sees of a node."""
        return self.profile.node(iri, self.outgoing.get(iri, {})).label or name_from_iri(iri)

    def names(self, iri: str) -> list[str]:
        """Return a node's labels and aliases, or else the end of its IRI unless that is a mere identifier."""
        name = local_name(iri)
        is_readable = is_iri(iri) and 5 * sum(map(str.isdigit, name)) < len(name)
        return self.literals(iri, (Role.LABEL, Role.ALIAS)) or ([name_from_iri(iri)] if is_readable else [])
