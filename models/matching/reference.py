"""Matching one entity at a time to a reference graph, and taking its type from there (Miao et al. 2016)."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Flags, Floats, Ints, combine, empty_field, owners_of, positions_in, ranks_within
from models.graph.facts import Facts
from models.graph.network import Network
from models.graph.terms import key_of, local_name
from models.graph.vocabulary import Role, expand
from models.graph.wording import name_from_iri
from models.matching import NO_DECISIONS, Decisions, IriPair
from models.matching.markers import contradict, with_digits
from models.text.vectors import count_words, dots, inverse_frequencies, search, unit_rows, weighted
from models.text.words import BUCKETS, bucket, words

SAME_AS = expand("owl:sameAs")
CANDIDATES = 10
ACCEPTED_FROM = 0.5
CHECKED_FROM = 0.2
"""The names of less likely candidates are not worth comparing word by word."""

# Chosen on the dev split of the Chinese DBpedia, with the English one as its reference.
SHARPNESS = 14.0
ROLE_SHARPNESS = 15.0
NO_MATCH_SCORE = 0.33
"""The cosine that a candidate must beat to be likelier than none."""
TAKEN_DISCOUNT = 0.6
"""The factor on a candidate's cosine when the source already links another of its entities to it."""
WRONG_LINKS = 0.05
"""The doubt that stays with even a stated link."""


class Candidates(NamedTuple):
    """The possible matches of a batch's entities, as rows of the reference. Each entity's best comes first."""

    entity: Ints
    row: Ints
    probability: Floats


@dataclass(frozen=True)
class Vectors:
    """A CSR matrix with a row for each entity of the reference, and the IDF of each column."""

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
    labels: list[str] = field(default_factory=list)
    """What each entity is called. Models of format 1 have none."""
    profiles: Vectors = field(default_factory=Vectors)
    """Each entity's name and neighbours."""
    roles: Vectors = field(default_factory=Vectors)
    """Each entity's relations, alone and with the neighbour that they lead to."""
    anchor_keys: Ints = empty_field(np.int64)
    """The keys of the source's nodes that are known to be an entity of the reference."""
    anchor_rows: Ints = empty_field(np.int64)
    """The row of the reference for each of `anchor_keys`."""
    kinds: Ints = empty_field(np.int32)
    """For each entity, its most specific type as a position in `classes`, or -1."""
    classes: list[str] = field(default_factory=list)
    table: Floats = empty_field(np.float32)
    """For each of `classes`, the probability of each of the typer's labels."""

    def find(self, facts: Facts, decisions: Decisions = NO_DECISIONS) -> Candidates:
        """Find the candidates of each entity. An entity with a stated or accepted link has only that one."""
        neighbours = self._anchored(facts.node_keys)[facts.value]
        queries = self._profiles_of(facts, neighbours)
        entity, row = search(queries, self._index, CANDIDATES)
        odds = np.exp(SHARPNESS * (dots(queries, self.profiles.matrix, entity, row) - NO_MATCH_SCORE))
        total_odds = np.bincount(entity, odds)[entity]
        # Any two entities of a class share roles, so roles say which candidate it is, but not whether it is any.
        shares = odds * np.exp(ROLE_SHARPNESS * dots(self._roles_of(facts, neighbours), self.roles.matrix, entity, row))
        probability = shares / np.bincount(entity, shares)[entity] * total_odds / (1 + total_odds)

        probability[self._are_contradicted(facts, entity, row, probability)] = 0

        stated = self._stated_rows(facts)
        for place, partner in self._decided(facts, decisions.accepted):
            stated[place] = partner
        is_open, linked = stated[entity] < 0, np.flatnonzero(stated >= 0)
        entity = np.append(entity[is_open], linked)
        row = np.append(row[is_open], stated[linked])
        probability = np.append(probability[is_open], np.ones(len(linked)))
        for place, partner in self._decided(facts, decisions.rejected):
            probability[(entity == place) & (row == partner)] = 0
        order = np.lexsort((-probability, entity))
        return Candidates(entity[order], row[order], probability[order])

    def best(self, candidates: Candidates) -> dict[int, tuple[str, float, str | None]]:
        """Return the accepted match, its probability and its label, for each entity that has one."""
        entity, row, probability = candidates
        accepted = np.flatnonzero((ranks_within(entity, -probability) == 0) & (probability >= ACCEPTED_FROM))
        return {
            int(entity[place]): (
                self.iris[match],
                float(probability[place]),
                self.labels[match] if self.labels else None,
            )
            for place, match in zip(accepted, row[accepted], strict=True)
        }

    def votes(self, candidates: Candidates, entities: int) -> Floats:
        """Return the votes of each entity's candidates for the typer's labels.

        A row sums to the probability that the entity's match is a typed entity of the reference.
        """
        kinds = self.kinds[candidates.row]
        is_typed = kinds >= 0
        cells = candidates.entity[is_typed], kinds[is_typed]
        by_class = sparse.csr_matrix((candidates.probability[is_typed], cells), (entities, len(self.classes)))
        votes: Floats = by_class @ self.table
        return votes

    @cached_property
    def _index(self) -> sparse.csc_matrix:
        return self.profiles.matrix.tocsc()

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {iri: row for row, iri in enumerate(self.iris)}

    def _anchored(self, keys: Ints) -> Ints:
        """The row of the reference for each key, or -1."""
        return np.append(self.anchor_rows, -1)[positions_in(self.anchor_keys, keys)]

    def _are_contradicted(self, facts: Facts, entity: Ints, row: Ints, probability: Floats) -> Flags:
        """Mark the likely candidates whose name differs in a number, a direction or a negation."""
        is_contradicted = np.zeros(len(entity), bool)
        for place in np.flatnonzero(probability >= CHECKED_FROM) if self.labels else ():
            names = facts.names[entity[place]], self.labels[row[place]]
            is_contradicted[place] = contradict(*(with_digits(words(name)) for name in names))
        return is_contradicted

    def _decided(self, facts: Facts, pairs: Collection[IriPair]) -> list[tuple[int, int]]:
        """Those of `pairs` that join an entity of the batch to the reference, as its place and the reference's row."""
        places = {description.iri: place for place, description in enumerate(facts.descriptions)} if pairs else {}
        both_ways = sorted(ordered for pair in pairs for ordered in (pair, pair[::-1]))
        return [
            (places[ours], self._rows[theirs]) for ours, theirs in both_ways if ours in places and theirs in self._rows
        ]

    def _stated_rows(self, facts: Facts) -> Ints:
        stated = self._anchored(facts.entity_keys)
        for entity, description in enumerate(facts.descriptions):
            for iri in description.outgoing.get(SAME_AS, ()):
                stated[entity] = max(stated[entity], self._rows.get(iri, -1))
        return stated

    def _profiles_of(self, facts: Facts, neighbours: Ints) -> sparse.csr_matrix:
        is_known = (neighbours >= 0) & ~facts.has_role(Role.TYPE)
        cells = facts.entity[is_known], neighbours[is_known]
        links = sparse.csr_matrix((np.ones(is_known.sum()), cells), (len(facts.descriptions), len(self.iris))).sign()
        names = _name_counts(
            [
                facts.profile.value_label(description.iri, node)
                for description, node in zip(facts.descriptions, facts.own_nodes, strict=True)
            ]
        )
        # A name in a script that the reference lacks would only dilute the links.
        is_indexed = np.diff(self._index.indptr)[names.indices] > 0
        is_comparable = np.bincount(owners_of(names.indptr), is_indexed, names.shape[0]) > 1
        return _vectors(sparse.diags(is_comparable.astype(np.float32)) @ names, links, self.profiles.weights)

    def _roles_of(self, facts: Facts, neighbours: Ints) -> sparse.csr_matrix:
        rows = np.flatnonzero((facts.node_keys[facts.value] != 0) & ~facts.has_role(Role.TYPE))
        buckets = np.array(
            [_relation_bucket(relation.predicate, relation.incoming) for relation in facts.relations], np.int64
        )
        alone, with_neighbour = _role_counts(
            len(facts.descriptions), facts.entity[rows], buckets[facts.relation[rows]], neighbours[rows]
        )
        return _vectors(alone, with_neighbour, self.roles.weights)


def index_reference(network: Network, stated: Mapping[str, Sequence[str]]) -> Reference:
    """Index a reference graph. `stated` has the `owl:sameAs` values of the source's nodes."""
    members = network.entities()
    iris = [network.iris[member] for member in members]
    anchors = _own_anchors(network, iris)
    taken = {
        key_of(iri): anchors[key_of(other)]
        for iri, others in stated.items()
        for other in others
        if key_of(other) in anchors
    }
    anchors |= taken
    adjacency = network.adjacency(network.with_role(Role.TYPE))[members][:, members]
    labels = [network.label(iri) for iri in iris]
    profiles = _index_blocks(_name_counts(labels), (adjacency + adjacency.T).sign())
    profiles.values[np.isin(owners_of(profiles.starts), list(taken.values()))] *= TAKEN_DISCOUNT
    kinds, classes = _most_specific_types(network, iris)
    anchor_keys = sorted(anchors)
    return Reference(
        iris=iris,
        labels=labels,
        profiles=profiles,
        roles=_index_blocks(*_role_counts_in(network, members)),
        anchor_keys=np.array(anchor_keys, np.int64),
        anchor_rows=np.array([anchors[key] for key in anchor_keys], np.int64),
        kinds=kinds,
        classes=classes,
    )


def learn_table(reference: Reference, candidates: Candidates, labels: Ints, label_iris: Sequence[str]) -> Floats:
    """Learn how the reference's classes map to the typer's labels, from the examples that have candidates."""
    kinds = reference.kinds[candidates.row]
    is_typed = kinds >= 0
    counts = np.zeros((len(reference.classes), len(label_iris)), np.float32)
    np.add.at(counts, (kinds[is_typed], labels[candidates.entity[is_typed]]), candidates.probability[is_typed] ** 2)
    label_numbers = {iri: number for number, iri in enumerate(label_iris)}
    for kind, iri in enumerate(reference.classes):
        if iri in label_numbers:  # a class that both graphs use starts with two examples of meaning itself
            counts[kind, label_numbers[iri]] += 2
    # A class that few examples reached says little: its row then sums to less than 1.
    shares: Floats = counts / (counts.sum(axis=1, keepdims=True) + 0.5)
    return shares


def combine_votes(probabilities: Floats, votes: Floats, link_wins: bool) -> Floats:
    """Combine a typer's probabilities with the votes of linked entities.

    The paper lets a link overrule the classifier. The default multiplies the two as independent evidence.
    """
    unlinked = 1 - votes.sum(axis=1, keepdims=True)
    if link_wins:
        return np.where(unlinked < 1 - ACCEPTED_FROM, votes + unlinked * probabilities, probabilities)
    combined: Floats = probabilities * (votes + (unlinked + WRONG_LINKS) / votes.shape[1])
    combined /= combined.sum(axis=1, keepdims=True)
    return combined


def _name_counts(names: Sequence[str]) -> sparse.csr_matrix:
    return count_words(map(words, names), grams=True)


def _relation_bucket(predicate: str, incoming: bool) -> int:
    """A relation's column. It goes by the local name, which the same relation often keeps in another graph."""
    return bucket(f"{incoming} {local_name(predicate)}")


def _role_counts(
    entities: int, owners: Ints, relations: Ints, neighbours: Ints
) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Each entity's relations alone, and with the row of the reference that they lead to, where that is known."""

    def counts(rows: Ints, columns: Ints) -> sparse.csr_matrix:
        return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (entities, BUCKETS))

    is_known = neighbours >= 0
    with_neighbour = combine(relations, neighbours, 0)[is_known] % BUCKETS
    return counts(owners, relations), counts(owners[is_known], with_neighbour)


def _role_counts_in(network: Network, members: Ints) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    edges = network.edges[~np.isin(network.edges[:, 1], network.with_role(Role.TYPE, Role.BOOKKEEPING))]
    predicates, places = np.unique(edges[:, 1], return_inverse=True)
    outgoing, incoming = (
        np.array([_relation_bucket(network.iris[predicate], direction) for predicate in predicates], np.int64)
        for direction in (False, True)
    )
    relations = np.append(outgoing[places], incoming[places])
    subjects, objects = positions_in(members, edges[:, 0]), positions_in(members, edges[:, 2])
    owners, neighbours = np.append(subjects, objects), np.append(objects, subjects)
    is_member = owners >= 0
    return _role_counts(len(members), owners[is_member], relations[is_member], neighbours[is_member])


def _vectors(first: sparse.csr_matrix, second: sparse.csr_matrix, weights: Floats) -> sparse.csr_matrix:
    """Two blocks of counts as unit rows of TF-IDF, in which both blocks count alike."""
    blocks = [weighted(first, weights[:BUCKETS]), weighted(second, weights[BUCKETS:])]
    return unit_rows(sparse.hstack(blocks, "csr"))


def _index_blocks(first: sparse.csr_matrix, second: sparse.csr_matrix) -> Vectors:
    weights = np.append(inverse_frequencies(first), inverse_frequencies(second))
    matrix = _vectors(first, second, weights)
    return Vectors(starts=matrix.indptr, columns=matrix.indices, values=matrix.data, weights=weights)


def _own_anchors(network: Network, iris: Sequence[str]) -> dict[int, int]:
    """The row of each entity, under its own key and under those of its redirects and `owl:sameAs` values."""
    rows = {iri: row for row, iri in enumerate(iris)}
    anchors = {key_of(iri): row for iri, row in rows.items()}
    for iri, links in network.outgoing.items():
        target = network.profile.vocabulary.redirect(iri, links) or iri
        if target in rows:
            anchors.update(
                {key_of(other): rows[target] for other in (iri, *links.get(SAME_AS, ())) if other not in rows}
            )
    return anchors


def _most_specific_types(network: Network, iris: Sequence[str]) -> tuple[Ints, list[str]]:
    """Each entity's rarest type: its own, else that of what it is the same as, else one that its categories name."""
    profile = network.profile
    sizes = Counter(iri for links in network.outgoing.values() for iri in profile.types(links))
    classes = sorted(sizes, key=lambda iri: (sizes[iri], iri))
    numbers = {iri: number for number, iri in enumerate(classes)}
    by_name = {local_name(iri).lower() + ending: iri for iri in classes for ending in ("", "s")}
    if "person" in by_name:
        by_name["people"] = by_name["person"]

    def types_of(iri: str) -> Sequence[str]:
        links = network.outgoing.get(iri, {})
        if own := profile.types(links):
            return own
        twins = [network.outgoing.get(other, {}) for other in links.get(SAME_AS, ())]
        if borrowed := [type_iri for twin in twins for type_iri in profile.types(twin)]:
            return borrowed
        categories = profile.node(iri, links).categories
        return [by_name[word] for category in categories for word in words(name_from_iri(category)) if word in by_name]

    rarest = [min((numbers[type_iri] for type_iri in types_of(iri)), default=-1) for iri in iris]
    return np.array(rarest, np.int32), classes
