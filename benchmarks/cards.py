"""Cards of graphs that are not shaped like DBpedia, and the choice of one value among several."""

import gzip
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from api_client.rdf import read_triples
from benchmarks.common import arguments, print_table, records, require
from benchmarks.graphs import MemoryGraph, triples_in
from models.arrays import ranks_within
from models.eslda.documents import to_documents
from models.eslda.fold_in import fold_in
from models.eslda.model import SHARE, Model, learn
from models.graph.facts import Facts, tabulate
from models.graph.frequencies import count_frequencies
from models.graph.vocabulary import RDF_TYPE, Role, Vocabulary
from models.summaries import heading, ranked, weights
from models.summaries.features import extract
from models.summaries.selection import choose, to_lines
from models.summaries.summarizer import Evidence
from models.summaries.values import describe_values
from tests.support import servers

GRAPHS = {
    "museum": ("museum.ttl.gz", "turtle"),
    "library": ("library.jsonld.gz", "json-ld"),
    "stw": ("stw.ttl.gz", "turtle"),
    "unesco": ("unesco.ttl.gz", "turtle"),
    "diseases": ("diseases.rdf.gz", "xml"),
}
GENERAL_STANDARDS = ("core", "common")
"""RDFS, OWL, Dublin Core and FOAF: what is left with the profiles of these graphs' own standards turned off."""
MEAN_FLOOR, FLOOR, NAMED_FLOOR, FLOOR_WITHOUT_STANDARDS, MAX_MUSEUM_CARDS = 0.93, 0.85, 0.99, 0.70, 3000
CHOICE_FLOOR = 0.55
CHOICE_SAMPLE = 10_000
FREQUENCY_SAMPLE = 5000


@dataclass
class Card:
    label: str
    description: str | None
    facts: list[tuple[str, str]] = field(default_factory=list)
    """The predicate and the value's label of each."""


def plain(text: str) -> str:
    return " ".join(text.lower().split())


def judge(card: Card | None, gold: dict) -> tuple[bool, bool]:
    """Whether a card is named, and whether it is good, by the data set's metric."""
    if card is None:
        return False, False
    label, values = plain(card.label), [plain(value) for _, value in card.facts]
    texts = [text[:200] for text in (plain(card.description or ""), *values)]
    is_named = any(plain(name)[:40] in label for name in gold["names"])
    shown = {
        name
        for name, wanted in gold["fields"].items()
        if any(plain(one)[:40] in text for one in wanted for text in texts)
    }
    is_full = len(shown) >= min(3, len(gold["fields"])) and (gold["main"] is None or gold["main"] in shown)
    repeats_heading = label in values or any(predicate == RDF_TYPE for predicate, _ in card.facts)
    return is_named, is_named and is_full and not repeats_heading


def shares(cards: Mapping[str, Card], gold_file: Path) -> tuple[float, float]:
    named, good = np.mean([judge(cards.get(gold["uri"]), gold) for gold in records(gold_file)], axis=0)
    return named, good


def cards_of_product(*arguments: str) -> dict[str, Card]:
    """The cards that `kgbrief run` stores, given these arguments and otherwise the defaults."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(Path(sys.executable).with_name("kgbrief")), "run", *arguments]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        database = sqlite3.connect(Path(folder, "kgbrief.db"))
        rows = database.execute("SELECT uri, label, description FROM report_entities")
        cards = {uri: Card(*heading) for uri, *heading in rows}
        for uri, *fact in database.execute("SELECT uri, predicate, value_label FROM report_summaries ORDER BY rank"):
            cards[uri].facts.append(tuple(fact))
        database.close()
        return cards


def evidence_for(graph: MemoryGraph, facts: Facts) -> Evidence:
    entities = graph.entities()
    model, _ = learn(Model(), to_documents(graph.facts(entities, False), "repeat"), np.zeros(0, SHARE))
    theta, phi = fold_in(model, to_documents(facts, "repeat")).on_rows(len(facts.value))
    frequencies = count_frequencies(graph.facts(entities[:FREQUENCY_SAMPLE], False))
    return Evidence(theta, phi, frequencies, describe_values(facts))


def cards_in_memory(graph: MemoryGraph, facts: Facts, evidence: Evidence) -> dict[str, Card]:
    ranking = ranked.SUMMARIZER.rank(facts, evidence)
    summaries = to_lines(facts, evidence.values, ranking, choose(facts, evidence.values, ranking, 5))
    return {
        record.iri: Card(
            name,
            heading.describe(graph.profile, record.outgoing, name),
            facts=[(line.predicate, line.value_label) for line in lines],
        )
        for record, name, lines in zip(facts.descriptions, facts.names, summaries, strict=True)
    }


def measure_cards(folder: Path) -> None:
    rows, results = [], []
    for name, (file, syntax) in GRAPHS.items():
        gold = folder / f"{name}.gold.jsonl.gz"
        cards = cards_of_product("--source", str((folder / file).resolve()))
        require(name != "museum" or len(cards) <= MAX_MUSEUM_CARDS, f"the museum has {len(cards):,} cards")
        with gzip.open(folder / file) as stream:
            triples = read_triples(stream, syntax, (folder / file).resolve().as_uri())
            graph = MemoryGraph(triples, vocabulary=Vocabulary(standard_names=GENERAL_STANDARDS))
        facts = graph.facts(graph.entities())
        evidence = evidence_for(graph, facts)
        no_topics = replace(evidence, theta=np.zeros_like(evidence.theta), phi=np.zeros_like(evidence.phi))
        unaided = [shares(cards_in_memory(graph, facts, given), gold)[1] for given in (evidence, no_topics)]
        results.append([*shares(cards, gold), *unaided])
        rows.append([name, f"{len(cards):,}", *(f"{share:.3f}" for share in results[-1])])
    named, good, without_standards, _ = np.array(results).T
    rows.append(["mean", "", *(f"{share:.3f}" for share in np.mean(results, axis=0))])
    print_table(["graph", "cards", "named", "good", "good without the standards", "and without θ and φ"], rows)
    require(good.mean() >= MEAN_FLOOR and good.min() >= FLOOR and named.min() >= NAMED_FLOOR, "too few cards are good")
    require(without_standards.mean() >= FLOOR_WITHOUT_STANDARDS, "too few cards are good without the standards")


def measure_endpoint(folder: Path) -> None:
    """The museum's entities from Oxigraph, beside those of its file."""
    file = (folder / GRAPHS["museum"][0]).resolve()
    of_file = cards_of_product("--source", str(file))
    with servers.oxigraph([file]) as endpoint, tempfile.NamedTemporaryFile("w", suffix=".txt") as uris:
        print(*of_file, sep="\n", file=uris, flush=True)
        of_endpoint = cards_of_product("--source", endpoint.url, "-i", uris.name)
    different = [uri for uri, card in of_file.items() if of_endpoint.get(uri) != card]
    print_table(["cards of the museum", "the same from Oxigraph"], [[len(of_file), len(of_file) - len(different)]])
    require(not different, f"an endpoint gives other cards than the file: {different[:5]}")


def choice_scores(graph: MemoryGraph) -> Iterator[tuple[str, float]]:
    """How often each method picks, among a predicate's values, one that the entity's description mentions.

    The methods do not see the descriptions. Only predicates with both mentioned and other values count.
    """
    described = graph.facts(graph.entities()[:CHOICE_SAMPLE])
    is_text = described.has_role(Role.ABSTRACT)
    is_mentioned = (describe_values(described).mentions >= 0)[~is_text]
    role = graph.profile.vocabulary.role
    for record in described.descriptions:
        record.outgoing = {path: terms for path, terms in record.outgoing.items() if role(path) is not Role.ABSTRACT}
    facts = tabulate(described.descriptions, graph.profile, graph.nodes)
    evidence, runs = evidence_for(graph, facts), facts.run_numbers
    mentioned = np.bincount(runs, is_mentioned)[runs]
    is_tested = (mentioned > 0) & (mentioned < facts.run_sizes) & (evidence.theta > 0)
    no_topics = replace(evidence, theta=np.zeros_like(evidence.theta), phi=np.zeros_like(evidence.phi))
    methods = {
        "a random value": np.random.default_rng(0).random(len(runs)),
        "the ranker alone": weights.shipped().score(facts, extract(facts, evidence)),
        "φ alone": evidence.phi,
        "`ranked`": ranked.SUMMARIZER.rank(facts, evidence).scores,
        "`ranked` without θ and φ": ranked.SUMMARIZER.rank(facts, no_topics).scores,
    }
    for name, scores in methods.items():
        yield name, is_mentioned[is_tested & (ranks_within(runs, -scores) == 0)].mean()


def measure_choice(data: Path) -> None:
    names = ("wikidata", "dbpedia")
    columns = [dict(choice_scores(MemoryGraph(triples_in(sorted((data / name).glob("*.nt.gz")))))) for name in names]
    print_table(
        ["method", *names], ([method, *(f"{column[method]:.3f}" for column in columns)] for method in columns[0])
    )
    require(min(column["`ranked`"] for column in columns) >= CHOICE_FLOOR, "the choice among values has got worse")


def main() -> None:
    options = arguments(__doc__, parts="cards,endpoint,choice")
    if "cards" in options.parts:
        measure_cards(options.data / "cards")
    if "endpoint" in options.parts:
        measure_endpoint(options.data / "cards")
    if "choice" in options.parts:
        measure_choice(options.data)


if __name__ == "__main__":
    main()
