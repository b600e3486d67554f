"""Instance matching, ontology alignment and communities, against their gold standards."""

import csv
import gzip
from pathlib import Path

import networkx
import numpy as np
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from api_client.rdf import EXTENSIONS, read_triples
from benchmarks.common import arguments, dbpedia_files, print_table, timed
from models.communities.grouping import find_communities
from models.graph.network import Network
from models.graph.profile import GraphProfile
from models.graph.vocabulary import Vocabulary, expand
from models.matching.instances import match_instances
from models.matching.ontologies import align_ontologies
from models.matching.results import Match
from workers.graph.files import by_node
from workers.runtime import tune_process


def to_network(triples) -> Network:
    return Network(GraphProfile(Vocabulary(), "en"), by_node(triples)[0])


def triples_of(*paths: Path):
    for path in paths:
        with gzip.open(path) as stream:
            yield from read_triples(stream, EXTENSIONS[Path(path.stem).suffix], path.resolve().as_uri(), lambda _: None)


def table(path: Path) -> list[list[str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as stream:
        return list(csv.reader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def cases(folder: Path):
    gold = table(folder / "reference.tsv.gz")
    for name, *files in table(folder / "cases.tsv"):
        networks = tuple(to_network(triples_of(folder / each)) for each in files[:2])
        yield name, networks, files[2:], {(a, b) for case, a, b, relation in gold if case == name and relation == "="}


def counts(matches: list[Match], gold: set) -> np.ndarray:
    accepted = {each[:2] for each in matches if each.accepted}
    return np.array([len(accepted & gold), len(accepted), len(gold)])


def f1(tally: np.ndarray) -> str:
    return f"{2 * tally[0] / (tally[1] + tally[2]):.3f}"


def instances(data: Path, methods: list[str]):
    for name, networks, classes, gold in cases(data / "instance-matching"):
        wanted, many = tuple(None if each == "*" else each for each in classes), name == "person2"
        with timed() as spent:
            found = match_instances(networks, wanted, many=many)
        by_topics = [f1(counts(match_instances(networks, wanted, each), gold)) for each in methods[1:]]
        recall = len({each[:2] for each in found} & gold) / len(gold)
        yield [name + ", `--many`" * many, f1(counts(found, gold)), *by_topics, f"{recall:.3f}", f"{spent.cpu:.1f} s"]


def ontologies(data: Path, methods: list[str], wordnet: Path | None):
    for name, networks, _, gold in cases(data / "oaei-benchmark"):
        yield [f"OAEI {name}", *(f1(counts(align_ontologies(networks, each, wordnet), gold)) for each in methods)]
    conference = list(cases(data / "oaei-conference"))
    yield [
        "conference",
        *(
            f1(sum(counts(align_ontologies(pair, each, wordnet), gold) for _, pair, _, gold in conference))
            for each in methods
        ),
    ]


def communities(data: Path):
    for name in ("cora", "email"):
        network, gold = (
            to_network(triples_of(data / f"communities/{name}.nt.gz")),
            dict(table(data / f"communities/{name}.communities.tsv")),
        )
        graph = networkx.Graph((network.iris[a], network.iris[b]) for a, _, b in network.edges)
        found = {
            "smoothed, told the count": find_communities(network, len(set(gold.values())))[:2],
            "smoothed": find_communities(network)[:2],
            "topics, told the count": find_communities(network, len(set(gold.values())), "topics")[:2],
        }
        partitions = {method: dict(zip(*each, strict=True)) for method, each in found.items()}
        partitions["Louvain"] = {
            iri: n for n, group in enumerate(networkx.community.louvain_communities(graph, seed=0)) for iri in group
        }
        for method, groups in partitions.items():
            pair = list(gold.values()), [groups.get(iri, -1 - n) for n, iri in enumerate(gold)]
            yield [
                name,
                method,
                len(set(pair[1])),
                *(f"{score(*pair):.3f}" for score in (normalized_mutual_info_score, adjusted_rand_score)),
            ]


def tenth_of(networks: tuple[Network, Network], gold: set) -> tuple[Network, Network]:
    """Every tenth entity, with or without a partner, and with all its triples.

    A link to an entity that is left out goes to the kept one of its ten, the same in both graphs. Cutting such
    links would leave a sparser graph, which is less work for each entity.
    """
    parts = []
    for network, paired in zip(networks, zip(*sorted(gold), strict=True), strict=True):
        single = sorted({network.iris[each] for each in network.entities()} - set(paired))
        kept = {iri: group[n - n % 10] for group in (paired, single) for n, iri in enumerate(group)}
        outgoing = {
            iri: {name: [kept.get(term, term) for term in terms] for name, terms in links.items()}
            for iri, links in network.outgoing.items()
            if kept.get(iri) == iri
        }
        parts.append(Network(network.profile, outgoing))
    return parts[0], parts[1]


def matching_cost(networks: tuple[Network, Network]) -> tuple[str, float]:
    seconds = []
    for _ in range(3):
        with timed() as spent:
            match_instances(tuple(Network(each.profile, each.outgoing) for each in networks), (None, None))
        seconds.append(spent.cpu)
    entities, links = sum(len(each.entities()) for each in networks), sum(len(each.edges) for each in networks)
    return f"matching {entities:,} entities with {links / entities:.1f} links each", min(seconds)


def scale(data: Path):
    (_, (first, second), _, gold) = next(case for case in cases(data / "instance-matching") if case[0] == "dbp-fb")
    costs = [matching_cost(each) for each in (tenth_of((first, second), gold), (first, second))]
    yield from ([what, f"{seconds:.2f} s, {seconds / costs[0][1]:.1f}×"] for what, seconds in costs)
    names = sorted(first.label(iri) for iri in first.outgoing)[::9][:3000]
    trees = tuple(
        to_network(
            triple
            for n, name in enumerate(names)
            for triple in (
                (f"{space}C{n}", expand("rdfs:subClassOf"), f"{space}C{n // 4}"),
                (f"{space}C{n}", expand("rdfs:label"), f'"{name[cut:]}"'),
            )
        )
        for space, cut in (("http://a.example/", 0), ("http://b.example/", 2))
    )
    with timed() as spent:
        align_ontologies(trees)
    yield ["aligning two ontologies of 3,000 classes", f"{spent.cpu:.1f} s"]
    with timed() as spent:
        found = find_communities(to_network(triples_of(*dbpedia_files(data))))
    yield [f"{len(found.names)} communities of the {len(found.iris):,} entities of `dbpedia`", f"{spent.cpu:.0f} s"]


def main() -> None:
    options = arguments(__doc__, parts="instances,ontologies,communities,scale,topics", wordnet="")
    tune_process()
    methods = ["propagation", "topics"] if "topics" in options.parts else ["propagation"]
    columns = ["F1", "F1 by topics"][: len(methods)]
    if "instances" in options.parts:
        print_table(["set", *columns, "recall at 10", "CPU"], instances(options.data, methods))
    if "ontologies" in options.parts:
        print_table(
            ["set", *columns], ontologies(options.data, methods, (options.wordnet and Path(options.wordnet)) or None)
        )
    if "communities" in options.parts:
        print_table(["graph", "method", "groups", "NMI", "ARI"], communities(options.data))
    if "scale" in options.parts:
        print_table(["what", "CPU"], scale(options.data))


if __name__ == "__main__":
    main()
