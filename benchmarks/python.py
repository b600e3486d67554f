"""The Python interface by the clock: opening, describing, and bulk calls beside the same commands."""

import random
import statistics
import tempfile
from contextlib import chdir
from pathlib import Path

import kgbrief
from benchmarks import processes
from benchmarks.common import arguments, print_table, require, timed
from benchmarks.workloads import Workload, make_workload

REPEATS = 5
DESCRIBED = 500
BULK = {
    "run": (("run", "--source", "graph.nt.gz"), lambda kg: kg.run("graph.nt.gz").done),
    "link": (("link", "-i", "texts.jsonl", "--format", "csv"), lambda kg: kg.link_documents("texts.jsonl")),
    "match": (("match", "a.nt", "b.nt", "--format", "csv"), lambda kg: kg.match("a.nt", "b.nt")),
    "export": (("export", "summaries"), lambda kg: kg.view("summaries")),
}


def measure_bulk() -> None:
    """Each side counts its own start, and has a database of its own."""
    rows = []
    for name, (words, call) in BULK.items():
        with timed() as by_command:
            processes.kgbrief(*words, "--db", "command.db")
        with timed() as by_call, kgbrief.open("python.db") as kg:
            require(call(kg), f"{name} gave nothing")
        rows.append(
            [name, f"{by_command.wall:.1f} s", f"{by_call.wall:.1f} s", f"{by_command.wall / by_call.wall:.0%}"]
        )
    print_table(["call", "command", "Python", "of the command's throughput"], rows)


def measure_latency(load: Workload) -> None:
    uris = random.Random(0).sample(load.uris, min(DESCRIBED, len(load.uris)))
    seconds: dict[str, list[float]] = {"open and a first card": [], "describe by IRI": [], "describe by name": []}
    for _ in range(REPEATS):
        with timed() as spent:
            kg = kgbrief.open("python.db")
            kg.entity(uris[0])
        kg.close()
        seconds["open and a first card"].append(spent.wall)
    with kgbrief.open("python.db") as kg:
        half = len(uris) // 2
        names = [card.label for card in kg.cards(uris[half:])]
        kg.describe(names.pop())
        for step, entities in (("describe by IRI", uris[:half]), ("describe by name", names)):
            for entity in entities:
                with timed() as spent:
                    kg.describe(entity)
                seconds[step].append(spent.wall)
    rows = [
        [step, f"{statistics.median(times) * 1000:.1f} ms", f"{max(times) * 1000:.1f} ms"]
        for step, times in seconds.items()
    ]
    print_table(["step", "median", "slowest"], rows)


def main() -> None:
    options = arguments(__doc__, size="large")
    with tempfile.TemporaryDirectory() as folder:
        load = make_workload(options.data.resolve(), Path(folder, "load"), options.size == "large")
        with chdir(load.folder):
            measure_bulk()
            measure_latency(load)


if __name__ == "__main__":
    main()
