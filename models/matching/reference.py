"""Matching one entity at a time to a reference graph, and taking its type from there (Miao et al. 2016)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints, combine, empty_field, owners_of, positions_in, ranks_within
from models.graph.facts import Facts
from models.graph.network import Network
from models.graph.terms import key_of, local_name
from models.graph.vocabulary import Role
from models.graph.wording import name_from_iri
from models.text.vectors import count_words, dots, inverse_frequencies, search, unit_rows, weighted
from models.text.words import BUCKETS, bucket, words

CANDIDATES, SHARPNESS, ACCEPTED_FROM = 10, 14.0, 0.5
NO_MATCH_SCORE = 0.33
"""What a candidate must beat to be likelier than none."""
TAKEN = 0.6
"""What is left of a candidate's score when the source already links another of its entities to it."""
ROLE_SHARPNESS = 15.0
WRONG_LINKS = 0.05
"""The doubt that stays with even a stated link."""


class Found(NamedTuple):
    """Candidates of a batch's entities, as rows of the reference. Each entity's best comes first."""

    entity: Ints
    row: Ints
    chance: Floats


def _counts(names: Sequence[str], links: sparse.csr_matrix) -> list[sparse.csr_matrix]:
    return [count_words(map(words, names), grams=True), links]


def _roles(count: int, owners: Ints, relations: Ints, neighbours: Ints) -> list[sparse.csr_matrix]:
    """Each entity's relations, alone and with the row of the reference that they lead to, where that is known."""
    is_known = neighbours >= 0
    with_neighbour = combine(relations, neighbours, 0)[is_known] % BUCKETS
    return [
        sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (count, BUCKETS))
        for rows, columns in ((owners, relations), (owners[is_known], with_neighbour))
    ]


def _relation_bucket(predicate: str, incoming: bool) -> int:
    """By local name, which the same relation often keeps from one graph to another."""
    return bucket(f"{incoming} {local_name(predicate)}")


@dataclass(frozen=True)
class Vectors:
    """A row for each entity of the reference, and the weight of each column."""

    starts: Ints = empty_field(np.int32)
    columns: Ints = empty_field(np.int32)
    values: Floats = empty_field(np.float32)
    weights: Floats = empty_field(np.float32)

    @cached_property
    def matrix(self) -> sparse.csr_matrix:
        return sparse.csr_matrix((self.values, self.columns, self.starts), (len(self.starts) - 1, len(self.weights)))


@dataclass(frozen=True)
class Reference:
    """The reference's entities by their names and neighbours, and the links to it that are known."""

    iris: list[str] = field(default_factory=list)
    profiles: Vectors = field(default_factory=Vectors)
    roles: Vectors = field(default_factory=Vectors)
    anchor_keys: Ints = empty_field(np.int64)
    anchor_rows: Ints = empty_field(np.int64)
    """For nodes of the source that are the same as an entity of the reference: which."""
    kinds: Ints = empty_field(np.int32)
    """For each entity, its most specific type as a position in `classes`, or -1."""
    classes: list[str] = field(default_factory=list)
    table: Floats = empty_field(np.float32)
    """For each of `classes`, the chance of each of the typer's labels."""

    @cached_property
    def _index(self) -> sparse.csc_matrix:
        return self.profiles.matrix.tocsc()

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {iri: row for row, iri in enumerate(self.iris)}

    def _anchored(self, keys: Ints) -> Ints:
        return np.append(self.anchor_rows, -1)[positions_in(self.anchor_keys, keys)]

    def find(self, facts: Facts) -> Found:
        neighbours = self._anchored(facts.node_keys)[facts.value]
        is_known = (neighbours >= 0) & ~facts.has_role(Role.TYPE)
        shape = len(facts.descriptions), len(self.iris)
        links = sparse.csr_matrix(
            (np.ones(is_known.sum()), (facts.entity[is_known], neighbours[is_known])), shape
        ).sign()
        names = [
            facts.profile.value_label(each.iri, node)
            for each, node in zip(facts.descriptions, facts.own_nodes, strict=True)
        ]
        queries = _vectors(_counts(names, links), self.profiles.weights, self._index)
        entity, row = search(queries, self._index, CANDIDATES)
        odds = np.exp(SHARPNESS * (dots(queries, self.profiles.matrix, entity, row) - NO_MATCH_SCORE))
        # Any two entities of a kind share roles, so roles say which candidate it is, but not whether it is any.
        shares = odds * np.exp(ROLE_SHARPNESS * dots(self._roles_of(facts, neighbours), self.roles.matrix, entity, row))
        odds = shares * np.bincount(entity, odds)[entity] / np.bincount(entity, shares)[entity]
        stated = self._anchored(facts.entity_keys)
        for place, each in enumerate(facts.descriptions):
            same = (self._rows.get(iri, -1) for iri in each.outgoing.get(SAME_AS, ()))
            stated[place] = max(stated[place], max(same, default=-1))
        is_open, certain = stated[entity] < 0, np.flatnonzero(stated >= 0)
        chance = np.append((odds / (1 + np.bincount(entity, odds)[entity]))[is_open], np.ones(len(certain)))
        entity, row = np.append(entity[is_open], certain), np.append(row[is_open], stated[certain])
        order = np.lexsort((-chance, entity))
        return Found(entity[order], row[order], chance[order])

    def _roles_of(self, facts: Facts, neighbours: Ints) -> sparse.csr_matrix:
        rows = np.flatnonzero((facts.node_keys[facts.value] != 0) & ~facts.has_role(Role.TYPE))
        relations = np.array([_relation_bucket(each.predicate, each.incoming) for each in facts.relations], np.int64)
        blocks = _roles(len(facts.descriptions), facts.entity[rows], relations[facts.relation[rows]], neighbours[rows])
        return _vectors(blocks, self.roles.weights)

    def best(self, found: Found) -> dict[int, tuple[str, float]]:
        """The accepted match of each entity that has one."""
        rows = np.flatnonzero((ranks_within(found.entity, -found.chance) == 0) & (found.chance >= ACCEPTED_FROM))
        return {int(found.entity[each]): (self.iris[found.row[each]], float(found.chance[each])) for each in rows}

    def votes(self, found: Found, entities: int) -> Floats:
        """For each entity and label. A row sums to the chance that a typed entity of the reference is its match."""
        kinds = self.kinds[found.row]
        typed = kinds >= 0
        by_class = sparse.csr_matrix(
            (found.chance[typed], (found.entity[typed], kinds[typed])), (entities, len(self.classes))
        )
        votes: Floats = by_class @ self.table
        return votes


SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"


def _vectors(
    blocks: list[sparse.csr_matrix], weights: Floats, index: sparse.csc_matrix | None = None
) -> sparse.csr_matrix:
    """Both blocks count alike. A name in a script that the reference lacks does not count at all."""
    parts = [weighted(blocks[0], weights[:BUCKETS]), weighted(blocks[1], weights[BUCKETS:])]
    if index is not None:
        known = np.diff(index.indptr)[parts[0].indices] > 0
        parts[0] = (
            sparse.diags(
                (sparse.csr_matrix((known * 1.0, parts[0].indices, parts[0].indptr), parts[0].shape).sum(axis=1).A1 > 1)
                * 1.0
            )
            @ parts[0]
        )
    return unit_rows(sparse.hstack(parts, "csr"))


def index_reference(network: Network, stated: Mapping[str, Sequence[str]]) -> Reference:
    """`stated` has what nodes of the source say they are the same as."""
    members = network.entities()
    iris = [network.iris[each] for each in members]
    rows = {iri: row for row, iri in enumerate(iris)}
    anchors = {key_of(iri): row for iri, row in rows.items()}
    for iri, links in network.outgoing.items():
        target = rows.get(network.profile.vocabulary.redirect(iri, links) or iri, -1)
        anchors.update(
            {key_of(other): target for other in (iri, *links.get(SAME_AS, ())) if target >= 0 and other not in rows}
        )
    foreign = {
        key_of(iri): row
        for iri, others in stated.items()
        for other in others
        if (row := anchors.get(key_of(other), -1)) >= 0
    }
    anchors |= foreign
    adjacency = network.adjacency(network.with_role(Role.TYPE))[members][:, members]
    profiles = _index_blocks(_counts(list(map(network.label, iris)), (adjacency + adjacency.T).sign()))
    profiles.values[np.isin(owners_of(profiles.starts), list(foreign.values()))] *= TAKEN
    roles = _index_blocks(_roles_in(network, members))
    kinds, classes = _kinds(network, iris)
    keys = np.array(sorted(anchors), np.int64)
    anchor_rows = np.array([anchors[key] for key in keys.tolist()], np.int64)
    return Reference(iris, profiles, roles, keys, anchor_rows, kinds, classes)


def _index_blocks(blocks: list[sparse.csr_matrix]) -> Vectors:
    weights = np.concatenate([inverse_frequencies(each) for each in blocks])
    matrix = _vectors(blocks, weights)
    return Vectors(matrix.indptr, matrix.indices, matrix.data, weights)


def _roles_in(network: Network, members: Ints) -> list[sparse.csr_matrix]:
    edges = network.edges[~np.isin(network.edges[:, 1], network.with_role(Role.TYPE, Role.BOOKKEEPING))]
    predicates, numbers = np.unique(edges[:, 1], return_inverse=True)
    relations = np.concatenate(
        [
            np.array([_relation_bucket(network.iris[each], incoming) for each in predicates], np.int64)[numbers]
            for incoming in (False, True)
        ]
    )
    subjects, objects = positions_in(members, edges[:, 0]), positions_in(members, edges[:, 2])
    owners, neighbours = np.append(subjects, objects), np.append(objects, subjects)
    return _roles(len(members), owners[owners >= 0], relations[owners >= 0], neighbours[owners >= 0])


def _kinds(network: Network, iris: list[str]) -> tuple[Ints, list[str]]:
    """Each entity's rarest type: its own, else that of what it is the same as, else one that its categories name."""
    profile = network.profile
    sizes: dict[str, int] = {}
    for links in network.outgoing.values():
        for each in profile.types(links):
            sizes[each] = sizes.get(each, 0) + 1
    classes = sorted(sizes, key=lambda each: (sizes[each], each))
    numbers = {iri: number for number, iri in enumerate(classes)}
    by_name = {local_name(iri).lower() + ending: iri for iri in classes for ending in ("", "s")}
    by_name |= {"people": by_name["person"]} if "person" in by_name else {}

    def kind(iri: str) -> int:
        links = network.outgoing.get(iri, {})
        types = profile.types(links) or [
            each for other in links.get(SAME_AS, ()) for each in profile.types(network.outgoing.get(other, {}))
        ]
        named = (
            by_name.get(word) for each in profile.node(iri, links).categories for word in words(name_from_iri(each))
        )
        return min((numbers[each] for each in types or filter(None, named)), default=-1)

    return np.array(list(map(kind, iris)), np.int32), classes


def learn_table(reference: Reference, found: Found, labels: Ints, label_iris: Sequence[str]) -> Floats:
    """How the reference's classes map to the typer's labels, counted over examples that are linked."""
    kinds = reference.kinds[found.row]
    table = np.zeros((len(reference.classes), len(label_iris)), np.float32)
    np.add.at(table, (kinds[kinds >= 0], labels[found.entity[kinds >= 0]]), (found.chance**2)[kinds >= 0])
    numbers = {iri: number for number, iri in enumerate(label_iris)}
    for kind, iri in enumerate(reference.classes):
        if iri in numbers:
            table[kind, numbers[iri]] += 2
    # A class that few examples reached says little: its row then sums to less than 1.
    shares: Floats = table / (table.sum(axis=1, keepdims=True) + 0.5)
    return shares


def combine_votes(chances: Floats, votes: Floats, link_wins: bool) -> Floats:
    """The paper lets a link overrule the classifier. The default multiplies the two as independent evidence."""
    unsure = 1 - votes.sum(axis=1, keepdims=True)
    if link_wins:
        return np.where(unsure < 1 - ACCEPTED_FROM, votes + unsure * chances, chances)
    mixed: Floats = chances * (votes + (unsure + WRONG_LINKS) / votes.shape[1])
    mixed /= mixed.sum(axis=1, keepdims=True)
    return mixed
