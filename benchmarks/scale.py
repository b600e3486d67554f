"""A million entities in one run beside 100,000, and two worker processes beside one. All from files, with defaults."""

import gzip
import random
import shutil
import tempfile
from pathlib import Path

from benchmarks.common import arguments, dbpedia_files, print_table, require
from benchmarks.processes import kgbrief, watched
from tests.support.product import job_states, sql

UNIT = 100_000


def write_copies(data: Path, folder: Path, copies: int) -> Path:
    """Renamed copies of the triples of `UNIT` random entities, so that every size is equally dense."""
    lines = [line for path in dbpedia_files(data) for line in gzip.decompress(path.read_bytes()).splitlines(True)]
    subjects = [line[: line.find(b" ")] for line in lines]
    entities = sorted({each for each in subjects if b"/resource/" in each})
    left_out = set(random.Random(0).sample(entities, len(entities) - UNIT))
    text = b"".join(line for line, subject in zip(lines, subjects, strict=True) if subject not in left_out)
    folder.mkdir()
    for copy in range(copies):
        (folder / f"{copy}.nt").write_bytes(text.replace(b"/resource/", b"/resource/%d_" % copy))
    return folder


def whole_run(data: Path, copies: int) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        graph, db = write_copies(data, Path(name, "graph"), copies), Path(name, "kg.db")
        with watched() as usage:
            kgbrief("run", "--source", graph, "--db", db)
        states = job_states(db)
        require(list(states) == ["done"], f"jobs ended as {states}")
        done, triples = states["done"], sql(db, "SELECT sum(triples) FROM sources")[0][0]
        return [
            f"{done:,}",
            f"{triples / done:.1f}",
            f"{usage.seconds:,.0f} s",
            f"{1e3 * usage.cpu / done:.2f} ms",
            f"{usage.largest:,} MB",
            f"{usage.together:,} MB",
            f"{db.stat().st_size / done / 1e3:.1f} kB",
        ]


def two_workers(data: Path, copies: int) -> list[list[str]]:
    """The graph is loaded and the model fitted beforehand, since one process does each of those."""
    with tempfile.TemporaryDirectory() as name:
        graph, fitted, db = (
            write_copies(data, Path(name, "graph"), copies),
            Path(name, "fitted.db"),
            Path(name, "kg.db"),
        )
        kgbrief("run", "dbr:0_France", "--source", graph, "--db", fitted)
        uris = sql(fitted, "SELECT DISTINCT iri FROM file_parts WHERE outgoing IS NOT NULL AND iri LIKE '%/resource/%'")
        kgbrief("submit", "-i", "-", "--db", fitted, input="\n".join(uri for (uri,) in uris))
        rates = []
        for processes in (1, 2):
            shutil.copy(fitted, db)
            with watched() as usage:
                kgbrief("recompute", "dbr:0_France", "--concurrency", processes, "--db", db)
            batches = sql(db, "SELECT ended_at, jobs FROM throughput ORDER BY ended_at")[1:]  # after the first run's
            steady = sum(jobs for _, jobs in batches[processes:]) / (batches[-1][0] - batches[processes - 1][0])
            rates.append((steady, job_states(db)["done"] / usage.seconds))
        return [
            [str(count), *(f"{rate:,.0f}, {rate / alone:.2f}×" for rate, alone in zip(its, rates[0], strict=True))]
            for count, its in enumerate(rates, 1)
        ]


def main() -> None:
    options = arguments(__doc__, parts="workers,sizes", copies="1,10")
    if "workers" in options.parts:
        print_table(["worker processes", "entities a second", "with start and end"], two_workers(options.data, 3))
    if "sizes" in options.parts:
        header = ["entities", "triples each", "time", "CPU each", "largest process", "all processes", "database each"]
        print_table(header, (whole_run(options.data, int(copies)) for copies in options.copies.split(",")))


if __name__ == "__main__":
    main()
