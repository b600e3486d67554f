"""Duplicates and matches in tables, beside Splink and pyJedAI. `--peers-python` has those two installed.

Each time is CPU, from reading the tables to having the pairs, and so without imports.
"""

import csv
import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import matching_sets as sets
from benchmarks.common import arguments, print_table, require, timed
from benchmarks.matching_sets import Pairs
from models import matching
from models.graph.network import Network
from models.graph.terms import local_name, parse_literal
from models.matching.duplicates import find_duplicates
from workers.runtime import tune_process

PEERS = {"splink": "Splink", "pyjedai": "pyJedAI", "pyjedai-tuned": "pyJedAI, tuned on the gold"}


def f1(found: Pairs, gold: Pairs) -> float:
    return 2 * len(found & gold) / (len(found) + len(gold))


def run_peer(python: str, peer: str, tables: list[Path]) -> tuple[list[list[str]], float]:
    output = tables[0].with_suffix(".json")
    command = [python, "-P", Path(__file__).with_name("peer_matchers.py"), peer, output, *tables]
    finished = subprocess.run(command, capture_output=True, text=True)
    require(finished.returncode == 0, f"{peer} failed: {finished.stderr[-1500:]}")
    result = json.loads(output.read_text())
    return result["groups"], result["seconds"]


def write_table(network: Network, path: Path) -> Path:
    rows = [
        {"id": iri}
        | {local_name(name): parse_literal(terms[0]).text for name, terms in links.items() if terms[0][0] == '"'}
        for iri, links in network.outgoing.items()
    ]
    with path.open("w") as stream:
        writer = csv.DictWriter(stream, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def our_duplicates(table: Path) -> Pairs:
    return sets.grouped_pairs(find_duplicates(sets.table_as_network(table)))


def our_matches(first: Path, second: Path) -> Pairs:
    networks = sets.table_as_network(first), sets.table_as_network(second)
    return sets.accepted_pairs(matching.load("propagation").match(networks, matching.Scope(), matching.NO_DECISIONS))


def compare(
    name: str, tables: list[Path], gold: Pairs, find: Callable[..., Pairs], python: str
) -> Iterator[list[object]]:
    with timed() as spent:
        found = find(*tables)
    yield [name, "kgbrief", f"{f1(found, gold):.3f}", f"{spent.cpu:.2f} s", ""]
    for peer in PEERS if len(tables) == 1 else ["pyjedai"]:
        groups, seconds = run_peer(python, peer, tables)
        if len(tables) == 1:
            found = sets.pairs_within((member, number) for number, group in enumerate(groups) for member in group)
        else:
            found = {(group[0], group[1]) for group in groups}
        yield [name, PEERS[peer], f"{f1(found, gold):.3f}", f"{seconds:.2f} s", f"{seconds / spent.cpu:.1f}×"]


def rows(data: Path, scratch: Path, names: list[str], python: str) -> Iterator[list[object]]:
    warm_up = write_table(sets.duplicates(data, "citations")[0], scratch / "warm-up.csv")
    our_duplicates(warm_up)  # loads the compiled kernels
    for name in sorted({"citations", "sites"}.intersection(names)):
        table = scratch / f"{name}.csv"
        table.write_bytes(gzip.decompress((data / f"duplicates/{name}.csv.gz").read_bytes()))
        yield from compare(name, [table], sets.duplicates(data, name)[1], our_duplicates, python)
    for case in sets.cases(data / "catalogues", names):
        tables = [write_table(network, scratch / f"{side}.csv") for side, network in enumerate(case.networks)]
        yield from compare(case.name, tables, case.gold, our_matches, python)


def main() -> None:
    options = arguments(__doc__, peers_python=sys.executable, sets="sites,citations,dblp-acm,amazon-google")
    tune_process()
    with tempfile.TemporaryDirectory() as scratch:
        measured = rows(options.data, Path(scratch), options.sets.split(","), options.peers_python)
        print_table(["set", "system", "F1", "CPU", "kgbrief is faster by"], measured)


if __name__ == "__main__":
    main()
