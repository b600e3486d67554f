"""The data sets for matching, and the harder or easier cases that are made from them."""

import csv
import gzip
import json
import random
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, compress
from pathlib import Path

from api_client.rdf import EXTENSIONS, read_triples
from models.graph.network import Network
from models.graph.profile import GraphProfile
from models.graph.terms import local_name
from models.graph.vocabulary import Role, Vocabulary, expand
from models.matching.records import members_of
from models.matching.results import Match

Pairs = set[tuple[str, str]]


@dataclass(frozen=True)
class Case:
    name: str
    networks: tuple[Network, Network]
    gold: Pairs
    classes: tuple[str | None, str | None] = None, None


def to_network(triples: Iterable[tuple[str, str, str]]) -> Network:
    outgoing = {}
    for subject, predicate, value in dict.fromkeys(triples):
        outgoing.setdefault(subject, {}).setdefault(predicate, []).append(value)
    return Network(GraphProfile(Vocabulary(), "en"), outgoing)


def read_network(*paths: Path) -> Network:
    def triples() -> Iterator[tuple[str, str, str]]:
        for path in paths:
            with gzip.open(path) as stream:
                yield from read_triples(
                    stream, EXTENSIONS[Path(path.stem).suffix], path.resolve().as_uri(), lambda _: None
                )

    return to_network(triples())


def read_table(path: Path, header: bool = True) -> list[list[str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt") as stream:
        rows = list(csv.reader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    return rows[1:] if header else rows


def cases(folder: Path, only: Collection[str] = ()) -> Iterator[Case]:
    """Yield the pairs of graphs that a folder's `cases.tsv` lists: all, or `only` those named."""
    reference = read_table(folder / "reference.tsv.gz")
    for name, first, second, *classes in read_table(folder / "cases.tsv"):
        if only and name not in only:
            continue
        gold = {(ours, theirs) for case, ours, theirs, relation in reference if case == name and relation == "="}
        wanted = [None if iri == "*" else iri for iri in classes] or [None, None]
        yield Case(name, (read_network(folder / first), read_network(folder / second)), gold, (wanted[0], wanted[1]))


def instance_cases(data: Path, only: Collection[str] = ()) -> Iterator[Case]:
    yield from cases(data / "instance-matching", only)
    yield from cases(data / "catalogues", only)


def without(network: Network, removed: set[str]) -> Network:
    outgoing = {
        iri: {
            predicate: kept
            for predicate, terms in links.items()
            if (kept := [term for term in terms if term not in removed])
        }
        for iri, links in network.outgoing.items()
        if iri not in removed
    }
    return Network(network.profile, outgoing)


def with_fewer_partners(case: Case, kept: float, name: str, seed: int = 0) -> Case:
    """Keep that share of the gold pairs whole. Each other pair loses one of its two entities, on alternate sides."""
    pairs = sorted(case.gold)
    random.Random(seed).shuffle(pairs)
    whole, broken = pairs[: round(kept * len(pairs))], pairs[round(kept * len(pairs)) :]
    first = without(case.networks[0], {ours for ours, _ in broken[::2]})
    second = without(case.networks[1], {theirs for _, theirs in broken[1::2]})
    return replace(case, name=f"{case.name}, {name}", networks=(first, second), gold=set(whole))


def excerpt(case: Case, size: int, seed: int) -> Case:
    """Keep only `size` gold pairs, and what their entities link to."""
    pairs = random.Random(seed).sample(sorted(case.gold), size)
    networks = []
    for network, entities in zip(case.networks, zip(*pairs, strict=True), strict=True):
        networks.append(Network(network.profile, {iri: network.outgoing[iri] for iri in entities}))
    return replace(case, networks=(networks[0], networks[1]), gold=set(pairs))


def misspelt_names(case: Case, size: int, seed: int) -> Case:
    """Only the labels of `size` gold pairs. A quarter of those of the second graph have a letter too many or few."""
    generator, label = random.Random(seed), expand("rdfs:label")

    def misspelt(term: str) -> str:
        places = [found.end() for found in re.finditer("(?<=[a-zA-Z]{2})[a-z](?=[a-z])", term)]
        if not places or generator.random() > 0.25:
            return term
        place = generator.choice(places)
        return term[:place] + generator.choice(["", term[place] * 2]) + term[place + 1 :]

    pairs = generator.sample(sorted(case.gold), size)
    first, second = (network.outgoing for network in case.networks)
    ours = to_network((iri, label, first[iri][label][0]) for iri, _ in pairs)
    theirs = to_network((iri, label, misspelt(second[iri][label][0])) for _, iri in pairs)
    return replace(case, name="names", networks=(ours, theirs), gold=set(pairs))


def diseases(data: Path, seed: int = 0) -> Case:
    """The Disease Ontology against a copy in which each term has only one of its synonyms, and no hierarchy.

    The original loses that synonym in every other term, and a third of the terms on each side have no partner.
    """
    source, generator = read_network(data / "cards/diseases.rdf.gz"), random.Random(seed)
    label, subclass, is_a = expand("rdfs:label"), expand("rdfs:subClassOf"), expand("rdf:type")
    ours, theirs, gold = [], [], set()
    for iri in source.iris:
        if "DOID_" not in iri or not source.literals(iri, (Role.LABEL,)):
            continue
        names, synonyms = source.literals(iri, (Role.LABEL,)), sorted(source.literals(iri, (Role.ALIAS,)))
        twin, twin_name = f"http://copy.example/{len(gold)}", generator.choice(names + synonyms)
        if generator.random() < 0.5:
            synonyms = [synonym for synonym in synonyms if synonym != twin_name]
        ours += [(iri, is_a, expand("owl:Class")), (iri, label, json.dumps(names[0]))]
        ours += [(iri, expand("skos:altLabel"), json.dumps(synonym)) for synonym in synonyms]
        ours += [(iri, subclass, parent) for parent in source.outgoing[iri].get(subclass, ()) if parent[0] != "_"]
        theirs += [(twin, is_a, expand("owl:Class")), (twin, label, json.dumps(twin_name))]
        gold.add((iri, twin))
    return with_fewer_partners(Case("diseases", (to_network(ours), to_network(theirs)), gold), 0.5, "by synonyms")


def table_as_network(path: Path) -> Network:
    """Read a CSV table whose column `id` has IRIs."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as stream:
        return to_network(
            (row["id"], f"http://table.example/{column}", json.dumps(value, ensure_ascii=False))
            for row in csv.DictReader(stream)
            for column, value in row.items()
            if value and column != "id"
        )


def duplicates(data: Path, name: str) -> tuple[Network, Pairs]:
    """A table as a graph, and the pairs of its rows that are the same."""
    groups = read_table(data / f"duplicates/{name}.groups.tsv.gz", header=False)
    return table_as_network(data / f"duplicates/{name}.csv.gz"), pairs_within(groups)


def as_one_table(case: Case) -> tuple[Network, Pairs]:
    """The entities of both graphs as rows of one table, with the values of what they link to, and the same pairs."""

    def cells(network: Network, node: str, column: str = "") -> Iterator[tuple[str, str]]:
        for predicate, terms in network.outgoing.get(node, {}).items():
            name = re.sub("^(has|is_in)_", "", local_name(predicate))
            if terms[0][0] == '"':
                yield column if column and name == "name" else name, terms[0]
            elif predicate != expand("rdf:type"):
                yield from cells(network, terms[0], name)

    table = to_network(
        (iri, f"http://table.example/{column}", value)
        for network, of_class in zip(case.networks, case.classes, strict=True)
        for iri in compress(network.iris, members_of(network, of_class))
        for column, value in cells(network, iri)
    )
    return table, pairs_within((iri, pair[0]) for pair in case.gold for iri in pair)


def grouped_pairs(matches: Iterable[Match]) -> Pairs:
    """All pairs within each group of duplicates."""
    return pairs_within((iri, match.match) for match in matches for iri in (match.uri, match.match))


def pairs_within(memberships: Iterable[Iterable[str]]) -> Pairs:
    """All pairs within each group, from rows of a member and its group."""
    groups = defaultdict(set)
    for member, group in memberships:
        groups[group].add(member)
    return {pair for members in groups.values() for pair in combinations(sorted(members), 2)}


def accepted_pairs(matches: Iterable[Match]) -> Pairs:
    return {(match.uri, match.match) for match in matches if match.accepted}
