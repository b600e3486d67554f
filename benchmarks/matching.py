"""Instance matching, duplicates, thesauri, ontology alignment and communities, against their gold standards."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import networkx
import numpy as np
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from benchmarks import matching_sets as sets
from benchmarks.common import arguments, calibration_error, dbpedia_files, print_table, require, timed
from benchmarks.matching_sets import Case, accepted_pairs
from models import matching
from models.communities.grouping import find_communities
from models.graph.network import Network
from models.graph.terms import parse_literal
from models.graph.vocabulary import expand
from models.matching import NO_DECISIONS, Scope
from models.matching.duplicates import find_duplicates
from models.matching.records import members_of
from models.matching.results import Match
from workers.runtime import tune_process

FLOORS = {
    "restaurants": 0.98,
    "person1": 0.99,
    "person2": 0.92,
    "doremus-4ht": 0.95,
    "dbp-fb": 0.97,
    "dbp-fb, half of the pairs broken": 0.91,
    "dbp-fb, two thirds broken": 0.85,
    "amazon-google": 0.72,
    "dblp-acm": 0.985,
    "dblp-acm-sparse": 0.95,
    "walmart-amazon": 0.79,
    "restaurants, no partners": 0.88,
    "person1, no partners": 0.98,
    "dbp-fb, no partners": 0.88,
    "dblp-acm, no partners": 0.9,
    "sites": 0.93,
    "citations": 0.85,
    "restaurants as one table": 0.91,
    "person1 as one table": 0.99,
    "person2 as one table": 0.01,
    "dblp-acm as one table": 0.8,
    "equal labels": 0.98,
    **{f"OAEI {test}": 0.985 for test in (103, 201, 204, 205, 206, 208)},
    **{f"OAEI {test}": 0.89 for test in (202, 209, 248, 301, 304)},
    "OAEI 249": 0.85,
    "conference": 0.685,
    "diseases": 0.89,
    "cora, smoothed": 0.4,
    "cora, smoothed, told the count": 0.44,
    "email, smoothed": 0.47,
    "email, smoothed, told the count": 0.44,
}
"""The figure below which the default method fails this benchmark: a point or two under what was measured."""
SMALL_SETS = "restaurants", "person1", "person2", "doremus-4ht"
"""The sets on which the paper's method is run too."""


class Score(NamedTuple):
    f1: float
    precision: float
    calibration_error: float
    """Among the accepted pairs."""
    candidate_recall: float


def score(results: Iterable[tuple[Case, list[Match]]]) -> Score:
    """Score the matches of one or more cases together."""
    is_right, confidences, listed, gold = [], [], 0, 0
    for case, matches in results:
        accepted = [match for match in matches if match.accepted]
        is_right += [(match.uri, match.match) in case.gold for match in accepted]
        confidences += [match.confidence for match in accepted]
        listed += len(case.gold & {(match.uri, match.match) for match in matches})
        gold += len(case.gold)
    if not is_right:
        return Score(0, 0, 0, listed / gold)
    error = calibration_error(np.array(is_right), np.array(confidences))
    return Score(2 * sum(is_right) / (len(is_right) + gold), float(np.mean(is_right)), error, listed / gold)


def checked(name: str, figure: float) -> str:
    require(figure >= FLOORS[name], f"{name} has {figure:.3f}")
    return f"{figure:.3f}"


def instance_cases(data: Path, only: list[str]) -> Iterator[Case]:
    for case in sets.instance_cases(data, only):
        yield case
        if case.name == "dbp-fb":
            yield sets.with_fewer_partners(case, 1 / 2, "half of the pairs broken")
            yield sets.with_fewer_partners(case, 1 / 3, "two thirds broken")


def find_matches(case: Case, method: matching.Method = "propagation") -> list[Match]:
    return matching.load(method).match(case.networks, Scope(case.classes, many=has_many(case)), NO_DECISIONS)


def has_many(case: Case) -> bool:
    return len({ours for ours, _ in case.gold}) < len(case.gold)


def instances(data: Path, only: list[str], by_topics: bool) -> Iterator[list[object]]:
    for case in instance_cases(data, only):
        with timed() as spent:
            matches = find_matches(case)
        found = score([(case, matches)])
        runs_topics = by_topics and case.name in SMALL_SETS
        yield [
            f"{case.name}, `--many`" if has_many(case) else case.name,
            checked(case.name, found.f1),
            f"{found.precision:.3f}",
            f"{found.calibration_error:.3f}",
            f"{found.candidate_recall:.1%}",
            f"{spent.cpu:.1f} s",
            f"{score([(case, find_matches(case, 'topics'))]).f1:.3f}" if runs_topics else "",
        ]


def strangers(data: Path) -> Iterator[list[object]]:
    """How many entities are left alone when none has a partner."""
    for whole in sets.instance_cases(data, ("restaurants", "person1", "dbp-fb", "dblp-acm")):
        case = sets.with_fewer_partners(whole, 0, "no partners")
        smaller = min(members_of(*side).sum() for side in zip(case.networks, case.classes, strict=True))
        yield [whole.name, f"{smaller:,}", checked(case.name, 1 - len(accepted_pairs(find_matches(case))) / smaller)]


def duplicates(data: Path) -> Iterator[list[object]]:
    tables = {name: sets.duplicates(data, name) for name in ("sites", "citations")}
    for case in sets.instance_cases(data, ("restaurants", "person1", "person2", "dblp-acm")):
        tables[f"{case.name} as one table"] = sets.as_one_table(case)
    for name, (network, gold) in tables.items():
        with timed() as spent:
            matches = find_duplicates(network)
        found = sets.grouped_pairs(matches)
        is_right = np.array([tuple(sorted((match.uri, match.match))) in gold for match in matches])
        error = calibration_error(is_right, np.array([match.confidence for match in matches]))
        f1 = 2 * len(found & gold) / (len(found) + len(gold))
        yield [name, checked(name, f1), f"{len(found & gold) / len(found):.3f}", f"{error:.3f}", f"{spent.cpu:.1f} s"]


def unique_english_labels(network: Network) -> dict[str, str]:
    """The concepts by their English preferred label, in lower case, where no other concept has it."""
    labels = [
        (parse_literal(term).text.lower(), iri)
        for iri, links in network.outgoing.items()
        if expand("skos:Concept") in links.get(expand("rdf:type"), ())
        for term in links.get(expand("skos:prefLabel"), ())
        if term.endswith("@en")
    ]
    uses = Counter(label for label, _ in labels)
    return {label: iri for label, iri in labels if uses[label] == 1}


def thesauri(data: Path) -> None:
    """Pair STW with UNESCO. The pairs whose labels differ have no gold standard, so 100 are printed to be read."""
    first, second = (sets.read_network(data / f"cards/{name}.ttl.gz") for name in ("stw", "unesco"))
    ours, theirs = unique_english_labels(first), unique_english_labels(second)
    equal = {(ours[label], theirs[label]) for label in ours.keys() & theirs.keys()}
    with timed() as spent:
        matches = matching.load("propagation").match((first, second), Scope(), NO_DECISIONS)
    others = sorted(accepted_pairs(matches) - equal)
    share = checked("equal labels", len(accepted_pairs(matches) & equal) / len(equal))
    print_table(
        ["equal labels", "paired", "other pairs", "CPU"], [[len(equal), share, len(others), f"{spent.cpu:.1f} s"]]
    )
    print_table(["STW", "UNESCO"], ([first.label(a), second.label(b)] for a, b in random.Random(0).sample(others, 100)))


def ontologies(data: Path, wordnet: Path | None, by_topics: bool) -> Iterator[list[object]]:
    groups = {f"OAEI {case.name}": [case] for case in sets.cases(data / "oaei-benchmark")}
    groups |= {"conference": list(sets.cases(data / "oaei-conference")), "diseases": [sets.diseases(data)]}
    for name, cases in groups.items():

        def measure(method: matching.Method, folder: Path | None, cases: list[Case] = cases) -> Score:
            return score((case, matching.load(method).align(case.networks, folder, NO_DECISIONS)) for case in cases)

        found = measure("propagation", None)
        yield [
            name,
            checked(name, found.f1),
            f"{found.calibration_error:.3f}",
            f"{measure('propagation', wordnet).f1:.3f}" if wordnet else "",
            f"{measure('topics', wordnet).f1:.3f}" if by_topics else "",
        ]


def groupings(data: Path) -> Iterator[list[object]]:
    for name in ("cora", "email"):
        network = sets.read_network(data / f"communities/{name}.nt.gz")
        gold = dict(sets.read_table(data / f"communities/{name}.communities.tsv"))
        count, partitions = len(set(gold.values())), {}
        for method in ("smoothed", "topics"):
            for told in (None, count):
                found = find_communities(network, told, method)
                partitions[f"{method}, told the count" if told else method] = dict(
                    zip(found.iris, found.groups, strict=True)
                )
        graph = networkx.Graph((network.iris[subject], network.iris[value]) for subject, _, value in network.edges)
        louvain = networkx.community.louvain_communities(graph, seed=0)
        partitions["Louvain"] = {iri: number for number, group in enumerate(louvain) for iri in group}
        for method, groups in partitions.items():
            labels = list(gold.values()), [groups.get(iri, -1 - place) for place, iri in enumerate(gold)]
            nmi, ari = normalized_mutual_info_score(*labels), adjusted_rand_score(*labels)
            shown = checked(f"{name}, {method}", ari) if method.startswith("smoothed") else f"{ari:.3f}"
            yield [name, method, len(set(labels[1])), f"{nmi:.3f}", shown]


def tenth_of(case: Case) -> tuple[Network, Network]:
    """Every tenth entity, with or without a partner, and with all its triples.

    A link to an entity that is left out goes to the kept one of its ten, the same in both graphs. Cutting such
    links would leave a sparser graph, which is less work for each entity.
    """
    parts = []
    for network, paired in zip(case.networks, zip(*sorted(case.gold), strict=True), strict=True):
        single = sorted({network.iris[node] for node in network.entities()} - set(paired))
        kept = {iri: group[place - place % 10] for group in (paired, single) for place, iri in enumerate(group)}
        outgoing = {
            iri: {predicate: [kept.get(term, term) for term in terms] for predicate, terms in links.items()}
            for iri, links in network.outgoing.items()
            if kept.get(iri) == iri
        }
        parts.append(Network(network.profile, outgoing))
    return parts[0], parts[1]


def tree_of(namespace: str, names: list[str]) -> Network:
    triples = []
    for number, name in enumerate(names):
        triples.append((f"{namespace}C{number}", expand("rdfs:subClassOf"), f"{namespace}C{number // 4}"))
        triples.append((f"{namespace}C{number}", expand("rdfs:label"), f'"{name}"'))
    return sets.to_network(triples)


def scale(data: Path) -> Iterator[list[object]]:
    case = next(case for case in sets.cases(data / "instance-matching") if case.name == "dbp-fb")
    method = matching.load("propagation")
    for networks in (tenth_of(case), case.networks):
        seconds = []
        for _ in range(3):
            first, second = (Network(network.profile, network.outgoing) for network in networks)
            with timed() as spent:
                method.match((first, second), Scope(), NO_DECISIONS)
            seconds.append(spent.cpu)
        yield [f"matching {sum(len(network.entities()) for network in networks):,} entities", f"{min(seconds):.1f} s"]
    names = sorted(map(case.networks[0].label, case.networks[0].outgoing))[::9][:3000]
    trees = tree_of("http://a.example/", names), tree_of("http://b.example/", [name[2:] for name in names])
    with timed() as spent:
        method.align(trees, None, NO_DECISIONS)
    yield ["aligning two ontologies of 3,000 classes", f"{spent.cpu:.1f} s"]
    network = sets.read_network(*dbpedia_files(data))
    with timed() as spent:
        found = find_communities(network, None, "smoothed")
    yield [f"{len(found.names)} communities of the {len(found.iris):,} entities of `dbpedia`", f"{spent.cpu:.0f} s"]


def main() -> None:
    options = arguments(
        __doc__,
        parts="instances,strangers,duplicates,thesauri,ontologies,communities,scale,topics",
        wordnet="",
        sets="",
    )
    tune_process()
    data, parts = options.data, options.parts.split(",")
    if "instances" in parts:
        header = ["set", "F1", "precision", "calibration error", "true partners listed", "CPU", "F1 by topics"]
        print_table(header, instances(data, options.sets.split(",") if options.sets else [], "topics" in parts))
    if "strangers" in parts:
        print_table(["set, with no partners", "entities of the smaller graph", "left alone"], strangers(data))
    if "duplicates" in parts:
        print_table(["table", "F1", "precision", "calibration error", "CPU"], duplicates(data))
    if "thesauri" in parts:
        thesauri(data)
    if "ontologies" in parts:
        header = ["set", "F1", "calibration error", "F1 with WordNet", "F1 by topics"]
        print_table(header, ontologies(data, Path(options.wordnet) if options.wordnet else None, "topics" in parts))
    if "communities" in parts:
        print_table(["graph", "method", "groups", "NMI", "ARI"], groupings(data))
    if "scale" in parts:
        print_table(["what", "CPU"], scale(data))


if __name__ == "__main__":
    main()
